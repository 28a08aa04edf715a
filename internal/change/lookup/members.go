package lookup

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
)

// Pattern is what one of a query's targets stands for, in any cluster. home is the namespace to take if the query names none.
func (q Query) Pattern(target Target, home string) api.Scope {
	pattern := api.Scope{Namespace: q.Namespace, Kind: target.Kind, Name: cmp.Or(target.Name, "*")}
	switch qualifier := target.Qualifier; {
	case qualifier == "":
	case target.Kind == "" && (KnownKind(qualifier) != "" || q.Namespace != "" && q.Namespace != qualifier):
		pattern.Kind = qualifier
	default:
		pattern.Namespace = qualifier
	}
	if !q.Everywhere {
		pattern.Namespace = cmp.Or(pattern.Namespace, home)
	}
	return pattern
}

// Many reports whether a query is about many objects, or may be.
func (q Query) Many() bool {
	return q.Selector != "" || len(q.More) > 0 || q.Target.Glob() || q.Everywhere || q.Cluster == config.AllClusters
}

// Targets lists them all. A query that names none has one with no name.
func (q Query) Targets() []Target { return append([]Target{q.Target}, q.More...) }

// Patterns is a query in a form that can be stored. found is what it has found, which settles what a plain name means.
func (s *Search) Patterns(query Query, found []Entry) api.Members {
	members := api.Members{Selector: query.Selector}
	for _, target := range query.Targets() {
		if target.Name == "" || target.Glob() {
			pattern := query.Pattern(target, string(s.caller.Settings.Namespace))
			for _, e := range found {
				pattern.Cluster = e.Cluster
				members.Patterns = append(members.Patterns, pattern)
			}
			continue
		}
		matches := Query{Target: target}.Matcher()
		for _, e := range found {
			if matches(e.Scaler) {
				pattern := e.Scope()
				pattern.Kind = strings.ToLower(pattern.Kind)
				members.Patterns = append(members.Patterns, pattern)
			}
		}
	}
	slices.SortFunc(members.Patterns, func(a, b api.Scope) int {
		return cmp.Or(strings.Compare(a.Cluster, b.Cluster), strings.Compare(a.Ref().Path(), b.Ref().Path()), strings.Compare(a.Kind, b.Kind))
	})
	members.Patterns = slices.Compact(members.Patterns)
	return members
}

func matcherOf(pattern api.Scope) func(*keda.Scaler) bool {
	return Query{Namespace: pattern.Namespace, Target: Target{Kind: pattern.Kind, Name: pattern.Name}}.Matcher()
}

// MemberTest returns a test for whether an object in a cluster is one of the members.
func MemberTest(members api.Members, cluster string) func(*keda.Scaler) bool {
	selector, err := labels.Parse(members.Selector)
	var matchers []func(*keda.Scaler) bool
	for _, pattern := range members.Patterns {
		if pattern.Cluster == cluster && err == nil { // a damaged selector selects nothing
			matchers = append(matchers, matcherOf(pattern))
		}
	}
	return func(scaler *keda.Scaler) bool {
		return slices.ContainsFunc(matchers, func(matches func(*keda.Scaler) bool) bool { return matches(scaler) }) &&
			selector.Matches(labels.Set(scaler.Labels))
	}
}

// LeftOut lists the plain HPAs among some members, so that nobody takes a change of them all to have covered those.
func (s *Search) LeftOut(ctx context.Context, members api.Members) (skips []api.Skip, _ error) {
	for _, id := range s.fleet.IDs() {
		for _, hpa := range PlainAmong(s.fleet[id], members) {
			switch may, err := s.caller.MayReadHPA(ctx, hpa); {
			case err != nil:
				return nil, err
			case may:
				skips = append(skips, api.Skip{Object: hpa, Why: api.SkipPlain, Detail: "I steer only KEDA, so this plain HPA goes on scaling"})
			}
		}
	}
	return skips, nil
}

// PlainAmong lists the plain HPAs that some members would cover in a cluster. No rights have been checked.
func PlainAmong(cluster *fleet.Cluster, members api.Members) (found []api.ObjectRef) {
	isMember := MemberTest(members, cluster.ID)
	for _, hpa := range cluster.Inventory.PlainHPAs() {
		if isMember(hpa) {
			found = append(found, cluster.Inventory.RefOf(hpa))
		}
	}
	slices.SortFunc(found, func(a, b api.ObjectRef) int { return strings.Compare(a.Path(), b.Path()) })
	return found
}
