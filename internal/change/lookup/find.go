package lookup

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// VerbFor gives the verb that a request takes on an object of a kind.
type VerbFor func(kind string) authz.Verb

// Always is a VerbFor that is the same for every kind.
func Always(verb authz.Verb) VerbFor { return func(string) authz.Verb { return verb } }

// ToHold is the VerbFor of setting a hold, or of a resume if the hold is nil.
func ToHold(hold *api.Hold) VerbFor {
	return func(kind string) authz.Verb { return intent.VerbFor(kind, hold) }
}

// Ambiguous is a name that can mean more than one object. If it has only one candidate, another may be in a cluster that is down.
type Ambiguous struct{ Candidates []Entry }

func (*Ambiguous) Error() string { return "the name is ambiguous" }

// One finds the object that a query names, if the caller may read it or has the verb on it. The error may be *Ambiguous.
func (s *Search) One(ctx context.Context, query Query, verbFor VerbFor) (Entry, error) {
	found, inDoubt, err := s.named(ctx, query, verbFor)
	if err != nil {
		return Entry{}, err
	}
	if len(found) > 1 || inDoubt && verbFor(found[0].Kind) != authz.Read {
		return Entry{}, &Ambiguous{found}
	}
	return found[0], nil
}

// named returns at least one object. inDoubt is true if the name is also known in a cluster that was left out.
func (s *Search) named(ctx context.Context, query Query, verbFor VerbFor) (found []Entry, inDoubt bool, _ error) {
	candidates, err := s.Unchecked(ctx, query, query.Matcher())
	if err != nil {
		return nil, false, err
	}
	found, err = parallel.Filter(ctx, candidates, func(ctx context.Context, candidate Entry) (bool, error) {
		return s.MayKnowOf(ctx, verbFor(candidate.Kind), candidate.ObjectRef)
	})
	switch {
	case err != nil:
		return nil, false, err
	case len(found) == 0:
		return nil, false, s.notFound(ctx, query, verbFor)
	}
	inDoubt = slices.ContainsFunc(candidates, func(e Entry) bool { return slices.Contains(s.Unreached(), e.Cluster) })
	// The channel's namespace breaks a tie within one cluster, but not for "a/b" where a is both a namespace and a kind.
	if query.Everywhere || slices.ContainsFunc(found, func(e Entry) bool { return e.Namespace == query.Target.Qualifier }) {
		return found, inDoubt, nil
	}
	home, atHome := string(s.caller.Settings.Namespace), map[string]bool{}
	for _, e := range found {
		atHome[e.Cluster] = atHome[e.Cluster] || e.Namespace == home
	}
	return slices.DeleteFunc(found, func(e Entry) bool { return atHome[e.Cluster] && e.Namespace != home }), inDoubt, nil
}

// Many finds at least one object, and no duplicates. With held, a glob or a selector means only those that are paused or limited.
func (s *Search) Many(ctx context.Context, query Query, verbFor VerbFor, held bool) ([]Entry, error) {
	selector, err := labels.Parse(query.Selector)
	if err != nil {
		return nil, err
	}
	selected := func(scaler *keda.Scaler) bool { return selector.Matches(labels.Set(scaler.Labels)) }
	var all []Entry
	listed := map[api.ObjectRef]bool{}
	for _, target := range query.Targets() {
		one := query
		one.Target = target
		var found []Entry
		if target.Name == "" || target.Glob() {
			found, err = s.matching(ctx, one, verbFor, func(scaler *keda.Scaler) bool { return selected(scaler) && (!held || scaler.Held()) })
		} else {
			found, err = s.oneOfSeveral(ctx, one, verbFor)
		}
		if err != nil {
			return nil, err
		}
		if len(found) == 0 && len(query.More) > 0 && !held {
			return nil, refusal.New("`" + target.Name + "` matches nothing that you may see, so I changed nothing.")
		}
		for _, e := range found {
			if selected(e.Scaler) && !listed[e.ObjectRef] {
				listed[e.ObjectRef] = true
				all = append(all, e)
			}
		}
	}
	if len(all) == 0 {
		return nil, s.nothingMatches(ctx, query, verbFor, held)
	}
	return all, nil
}

func (s *Search) nothingMatches(ctx context.Context, query Query, verbFor VerbFor, held bool) error {
	if query.Namespace != "" && !s.several {
		scope := api.ObjectRef{Cluster: s.AsTyped(query).Cluster, Kind: keda.ScaledObject, Namespace: query.Namespace}
		if err := s.caller.Require(ctx, scope, intent.Need{Verb: verbFor(scope.Kind)}); err != nil {
			return err
		}
	}
	if held {
		return refusal.New("Nothing that you may see there is paused or limited. " + refusal.Command("list --paused") + " shows what is.")
	}
	return refusal.New("That matches nothing that you may see, so I changed nothing. " +
		"`-A` looks in every namespace, and " + refusal.Command("whoami") + " shows your rights.")
}

// oneOfSeveral finds one name of a list. Only Everywhere lets it mean more than one object in a cluster.
func (s *Search) oneOfSeveral(ctx context.Context, query Query, verbFor VerbFor) ([]Entry, error) {
	found, _, err := s.named(ctx, query, verbFor)
	if len(query.More) > 0 {
		const hint = "I read each word as a name, and changed nothing. A reason goes after `because`."
		if refused, is := errors.AsType[*refusal.Error](err); is {
			refused.Text += " " + hint
		} else if forbidden, is := errors.AsType[*access.Forbidden](err); is {
			forbidden.Hints = append(forbidden.Hints, hint)
		}
	}
	for i := 1; i < len(found) && !query.Everywhere; i++ {
		if found[i].Cluster == found[i-1].Cluster {
			return nil, refusal.New("More than one autoscaler goes by `" + query.Target.Name + "`. Write `" +
				found[i-1].Qualified() + "` or `" + found[i].Qualified() + "`.")
		}
	}
	return found, err
}

// matching looks in the channel's namespace, if it has one and no other is named.
func (s *Search) matching(ctx context.Context, query Query, verbFor VerbFor, wanted func(*keda.Scaler) bool) ([]Entry, error) {
	matches := matcherOf(query.Pattern(query.Target, string(s.caller.Settings.Namespace)))
	entries, err := s.Unchecked(ctx, query, func(scaler *keda.Scaler) bool { return wanted(scaler) && matches(scaler) })
	if err != nil {
		return nil, err
	}
	return s.Known(ctx, entries, verbFor)
}

// Known keeps the entries that the caller may read, or has the verb on.
func (s *Search) Known(ctx context.Context, entries []Entry, verbFor VerbFor) ([]Entry, error) {
	open, err := s.granted(ctx, Scopes(entries), func(ctx context.Context, scope api.ObjectRef) (bool, error) {
		return s.MayKnowOf(ctx, verbFor(scope.Kind), scope)
	})
	if err != nil {
		return nil, err
	}
	// A Role can also name single objects, which is worth asking about if there are few.
	few := len(entries) <= api.MaxTargets
	return parallel.Filter(ctx, entries, func(ctx context.Context, e Entry) (bool, error) {
		if inScope := open.Has(scopeOf(e.ObjectRef)); inScope || !few {
			return inScope, nil
		}
		return s.MayKnowOf(ctx, verbFor(e.Kind), e.ObjectRef)
	})
}

// Names returns a test for the objects that a query names, even deleted ones. No rights have been checked.
func (s *Search) Names(ctx context.Context, query Query) (func(api.ObjectRef) bool, error) {
	clusters, err := s.Clusters(query)
	if err != nil {
		return nil, err
	}
	matches := query.Matcher()
	current, err := s.Unchecked(ctx, query, matches)
	return func(object api.ObjectRef) bool {
		gone := &keda.Scaler{
			TypeMeta: metav1.TypeMeta{Kind: object.Kind}, ObjectMeta: metav1.ObjectMeta{Namespace: object.Namespace, Name: object.Name},
		}
		switch {
		case !slices.Contains(clusters, object.Cluster) || !InNamespace(query.Namespace)(gone):
			return false
		case query.Target.Name == "":
			return true
		}
		return matches(gone) || slices.ContainsFunc(current, func(e Entry) bool { return e.Named() == object.Named() })
	}, err
}
