package lookup

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// review asks RBAC about a kind in one namespace, or in all if the namespace is empty.
type review func(context.Context, api.ObjectRef) (bool, error)

// granted returns the scopes that pass a review, using as few reviews as it can.
func (s *Search) granted(ctx context.Context, scopes []api.ObjectRef, passes review) (sets.Set[api.ObjectRef], error) {
	// One review of a whole cluster can answer for hundreds of namespaces.
	wide := func(scope api.ObjectRef) api.ObjectRef {
		return api.ObjectRef{Cluster: scope.Cluster, Kind: scope.Kind}
	}
	clusters := sets.New[api.ObjectRef]()
	for _, scope := range scopes {
		clusters.Insert(wide(scope))
	}
	everywhere, err := parallel.Filter(ctx, clusters.UnsortedList(), passes)
	if err != nil {
		return nil, err
	}
	granted := sets.New[api.ObjectRef]()
	var rest []api.ObjectRef
	for _, scope := range scopes {
		if slices.Contains(everywhere, wide(scope)) {
			granted.Insert(scope)
		} else {
			rest = append(rest, scope)
		}
	}
	passed, err := parallel.Filter(ctx, s.WorthAsking(rest), passes)
	return granted.Insert(passed...), err
}

// WorthAsking shortens a long list of scopes by dropping those where no RoleBinding could add to the caller's cluster-wide rights.
func (s *Search) WorthAsking(scopes []api.ObjectRef) []api.ObjectRef {
	if len(scopes) <= fewEnough {
		return scopes
	}
	mayBeBound := map[string]func(string) bool{}
	for id, cluster := range s.fleet {
		mayBeBound[id] = cluster.Inventory.MayBeBound(s.caller.Subject)
	}
	return slices.DeleteFunc(slices.Clone(scopes), func(scope api.ObjectRef) bool {
		return mayBeBound[scope.Cluster] != nil && !mayBeBound[scope.Cluster](scope.Namespace)
	})
}
