// Package lookup goes from a name, a glob or a selector to the objects that a caller may see.
// What it says depends only on what they may see, so it cannot be used to learn what else exists.
package lookup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
)

// Query is how a request names objects.
type Query struct {
	// A Target with no name means every object. More are further targets.
	Target Target
	More   []Target
	// Selector has been checked.
	Selector  string
	Namespace string
	// Cluster is an ID, config.AllClusters, or empty for the channel's default.
	Cluster string
	// Everywhere ignores the channel's default namespace.
	Everywhere bool
}

// Entry is one cached object. Its Scaler is shared: do not change it.
type Entry struct {
	api.ObjectRef
	Scaler *keda.Scaler
}

// Qualified names the object so that it can mean no other.
func (e Entry) Qualified() string { return e.Namespace + "/" + strings.ToLower(e.Kind) + "/" + e.Name }

// Search holds the lookups of one request. A cluster that is down does not stop a search of several.
type Search struct {
	fleet  fleet.Fleet
	caller *access.Caller

	mutex sync.Mutex
	// several is true if more than one cluster is searched.
	several   bool
	unreached []string
}

// NewSearch makes no request.
func NewSearch(clusters fleet.Fleet, caller *access.Caller) *Search {
	return &Search{fleet: clusters, caller: caller}
}

// Unreached lists the clusters that had to be left out so far.
func (s *Search) Unreached() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.unreached
}

// LeaveOut notes a cluster that has not answered.
func (s *Search) LeaveOut(cluster string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.unreached = slices.Compact(slices.Sorted(slices.Values(append(slices.Clone(s.unreached), cluster))))
}

// Clusters lists those that a query means.
func (s *Search) Clusters(query Query) ([]string, error) {
	id := cmp.Or(query.Cluster, string(s.caller.Settings.Cluster), config.AllClusters)
	if id == config.AllClusters {
		s.several = len(s.fleet) > 1
		return s.fleet.IDs(), nil
	}
	if _, known := s.fleet[id]; !known {
		return nil, refusal.New("There is no cluster `" + id + "`. I know `" + strings.Join(s.fleet.IDs(), "`, `") + "`.")
	}
	return []string{id}, nil
}

// Loaded returns the clusters that a query means, once their caches are filled. A search of several waits only for the local one.
func (s *Search) Loaded(ctx context.Context, query Query) ([]*fleet.Cluster, error) {
	ids, err := s.Clusters(query)
	if err != nil {
		return nil, err
	}
	var loaded []*fleet.Cluster
	for _, id := range ids {
		cluster := s.fleet[id]
		switch {
		case cluster.Inventory.Synced():
		case s.several && id != api.LocalCluster:
			s.LeaveOut(id)
			continue
		case !cluster.StaleSince().IsZero():
			return nil, fmt.Errorf("%w of the cluster %s", kube.ErrUnreachable, id)
		default:
			if err := cluster.Inventory.AwaitSync(ctx); err != nil {
				return nil, err
			}
		}
		loaded = append(loaded, cluster)
	}
	return loaded, nil
}

// Unchecked returns the objects that pass a filter in the clusters that a query means, in order. No rights have been checked.
func (s *Search) Unchecked(ctx context.Context, query Query, filter func(*keda.Scaler) bool) ([]Entry, error) {
	clusters, err := s.Loaded(ctx, query)
	var entries []Entry
	for _, cluster := range clusters {
		for _, scaler := range cluster.Inventory.Scalers() {
			if filter(scaler) {
				entries = append(entries, Entry{cluster.Inventory.RefOf(scaler), scaler})
			}
		}
	}
	slices.SortFunc(entries, inOrder)
	return entries, err
}

// inOrder compares no more than it must, since it sorts thousands for each list.
func inOrder(a, b Entry) int {
	switch {
	case a.Cluster != b.Cluster:
		return strings.Compare(a.Cluster, b.Cluster)
	case a.Namespace != b.Namespace:
		return strings.Compare(a.Namespace, b.Namespace)
	case a.Name != b.Name:
		return strings.Compare(a.Name, b.Name)
	}
	return strings.Compare(a.Kind, b.Kind)
}

// ByPauseName finds the object that a button names, in any cluster. No rights have been checked.
func (s *Search) ByPauseName(ctx context.Context, name string) (Entry, error) {
	entries, err := s.Unchecked(ctx, Query{Cluster: config.AllClusters}, func(scaler *keda.Scaler) bool {
		return strings.HasSuffix(name, string(scaler.UID))
	})
	if i := slices.IndexFunc(entries, func(e Entry) bool { return api.PauseName(e.ObjectRef) == name }); i >= 0 {
		return entries[i], nil
	}
	return Entry{}, cmp.Or(err, refusal.New("That autoscaler has been deleted or re-created since. "+
		refusal.Command("list")+" shows what there is."))
}

// List is Unchecked, but only in the namespaces that the caller may read.
func (s *Search) List(ctx context.Context, query Query, filter func(*keda.Scaler) bool) ([]Entry, error) {
	entries, err := s.Unchecked(ctx, query, filter)
	if err != nil {
		return nil, err
	}
	return Readable(ctx, s, entries, func(e Entry) api.ObjectRef { return e.ObjectRef })
}

// May asks RBAC. One of several clusters that cannot answer is left out.
func (s *Search) May(ctx context.Context, verb authz.Verb, object api.ObjectRef) (bool, error) {
	allowed, err := s.caller.May(ctx, verb, object)
	if err != nil && s.several && object.Cluster != api.LocalCluster {
		s.LeaveOut(object.Cluster)
		return false, nil
	}
	return allowed, err
}

// MayKnowOf lets someone who may act on an object find it, even if they may not read it.
func (s *Search) MayKnowOf(ctx context.Context, verb authz.Verb, object api.ObjectRef) (bool, error) {
	allowed, err := s.May(ctx, verb, object)
	if allowed || verb == authz.Read || err != nil && !errors.Is(err, kube.ErrUnreachable) {
		return allowed, err
	}
	return s.May(ctx, authz.Read, object)
}

// Readable keeps the items that are about an object in a namespace that the caller may read.
func Readable[T any](ctx context.Context, s *Search, items []T, about func(T) api.ObjectRef) ([]T, error) {
	scopes := sets.New[api.ObjectRef]()
	for _, item := range items {
		scopes.Insert(scopeOf(about(item)))
	}
	granted, err := s.granted(ctx, scopes.UnsortedList(), func(ctx context.Context, scope api.ObjectRef) (bool, error) {
		return s.May(ctx, authz.Read, scope)
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(items, func(item T) bool { return !granted.Has(scopeOf(about(item))) }), nil
}

// Scopes returns one reference, with no name, to each kind in each namespace that the entries are in.
func Scopes(entries []Entry) []api.ObjectRef {
	var all []api.ObjectRef
	seen := map[api.ObjectRef]bool{}
	for _, e := range entries {
		if scope := scopeOf(e.ObjectRef); !seen[scope] {
			seen[scope] = true
			all = append(all, scope)
		}
	}
	return all
}

func scopeOf(object api.ObjectRef) api.ObjectRef {
	return api.ObjectRef{Cluster: object.Cluster, Kind: object.Kind, Namespace: object.Namespace}
}
