package lookup

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/spelling"
)

// AsTyped is the object that a query names, going by its words and the channel's defaults alone.
func (s *Search) AsTyped(query Query) api.ObjectRef {
	target := query.Target
	object := api.ObjectRef{Cluster: cmp.Or(query.Cluster, string(s.caller.Settings.Cluster)), Kind: keda.ScaledObject, Name: target.Name}
	if s.fleet[object.Cluster] == nil {
		object.Cluster = api.LocalCluster
	}
	if KnownKind(cmp.Or(target.Kind, target.Qualifier)) == keda.ScaledJob {
		object.Kind = keda.ScaledJob
	}
	if KnownKind(target.Qualifier) == "" {
		object.Namespace = target.Qualifier
	}
	object.Namespace = cmp.Or(query.Namespace, object.Namespace, string(s.caller.Settings.Namespace))
	return object
}

// notFound explains why nothing matched.
func (s *Search) notFound(ctx context.Context, query Query, verbFor VerbFor) error {
	if err := s.plainHPA(ctx, query); err != nil {
		return err
	}
	readable, err := s.List(ctx, query, InNamespace(""))
	if err != nil {
		return err
	}
	err = s.noSuchName(ctx, query, verbFor, readable)
	if meaning := MeaningOf(query, readable); meaning.Pod || meaning.Namespace != "" {
		return &Misnamed{meaning, err}
	}
	return err
}

func (s *Search) noSuchName(ctx context.Context, query Query, verbFor VerbFor, readable []Entry) error {
	typed := s.AsTyped(query)
	verb := verbFor(typed.Kind)
	var hints []string
	if similar := suggestions(typed, readable); len(similar) > 0 {
		if misspelt(typed, readable) {
			return refusal.New("I found no autoscaler for `" + typed.Path() + "` that you may see. Did you mean `" + similar[0] + "`?")
		}
		hints = append(hints, "Did you mean `"+strings.Join(similar, "` or `")+"`?")
	}

	explicit := query.Namespace != "" || typed.Namespace != "" && typed.Namespace == query.Target.Qualifier
	if explicit || len(readable) == 0 {
		known, err := s.MayKnowOf(ctx, verb, typed)
		known = known || slices.ContainsFunc(readable, func(e Entry) bool { return e.Cluster != typed.Cluster && e.Namespace == typed.Namespace })
		if err != nil {
			return err
		}
		if !known {
			return &access.Forbidden{Need: intent.Need{Verb: verb}, Caller: s.caller, Object: typed, Hints: hints}
		}
	}
	where := "among those that you may see"
	if explicit {
		where = "in `" + typed.Namespace + "`"
	} else if len(hints) == 0 {
		hints = append(hints, "If it is somewhere else, name it as `namespace/"+typed.Name+"` to see which right you need.")
	}
	if len(s.fleet) > 1 && !s.several {
		where += " in the cluster `" + typed.Cluster + "`"
	}
	what := typed.Name
	if kind := cmp.Or(query.Target.Kind, query.Target.Qualifier); kind != "" && kind != typed.Namespace {
		what = kind + "/" + what
	}
	if explicit && len(hints) == 0 {
		hints = append(hints, refusal.Command("list -n "+typed.Namespace)+" shows what there is.")
	}
	missing := "I found no autoscaler for `" + what + "` " + where + "."
	return refusal.New(strings.Join(slices.Concat([]string{missing}, hints, s.caller.Remarks), " "))
}

func suggestions(typed api.ObjectRef, readable []Entry) []string {
	const most = 3
	byName := map[string][]Entry{}
	var names []string
	for _, e := range readable {
		for _, name := range slices.Compact([]string{e.Name, e.Scaler.Target().Name}) {
			if name != "" {
				names = append(names, name)
				byName[name] = append(byName[name], e)
			}
		}
	}
	var inNamespace, elsewhere []string
	for _, name := range spelling.Near(typed.Name, names) {
		for _, e := range byName[name] {
			list, path := &elsewhere, e.Path()
			if e.Namespace == typed.Namespace {
				list = &inNamespace
			}
			if !slices.Contains(*list, path) && len(*list) < most {
				*list = append(*list, path)
			}
		}
	}
	similar := slices.Concat(inNamespace, elsewhere)
	return similar[:min(most, len(similar))]
}

// misspelt reports whether the name is right, and the part before the slash is a typo for a readable namespace or for a kind.
func misspelt(typed api.ObjectRef, readable []Entry) bool {
	return slices.ContainsFunc(readable, func(e Entry) bool {
		target := e.Scaler.Target()
		meant := []string{e.Namespace, strings.ToLower(e.Kind), strings.ToLower(target.Kind)}
		return (e.Name == typed.Name || target.Name == typed.Name) && e.Namespace != typed.Namespace && len(typed.Namespace) > 3 &&
			slices.ContainsFunc(spelling.Near(typed.Namespace, meant), func(near string) bool {
				return !strings.HasPrefix(typed.Namespace, near) && !strings.HasPrefix(near, typed.Namespace)
			})
	})
}
