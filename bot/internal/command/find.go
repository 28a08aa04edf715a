package command

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/fleet"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/parallel"
	"github.com/kedabot/kedabot/internal/rules"
)

// entry is one cached object.
type entry struct {
	api.ObjectRef
	scaler *keda.Scaler
}

// qualified names the object so that it can mean no other.
func (e entry) qualified() string {
	return e.Namespace + "/" + strings.ToLower(e.Kind) + "/" + e.Name
}

// cached returns the objects that pass filter in the clusters asked for, in order. No rights have been checked.
func (c *call) cached(ctx context.Context, args grammar.Args, filter func(*keda.Scaler) bool) ([]entry, error) {
	ids, err := c.clusters(args)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for _, id := range ids {
		cluster := c.Fleet[id]
		if loaded, err := c.loaded(ctx, cluster); err != nil {
			return nil, err
		} else if !loaded {
			continue
		}
		for _, scaler := range cluster.Scalers() {
			if filter(scaler) {
				entries = append(entries, entry{cluster.RefOf(scaler), scaler})
			}
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return entries, nil
}

func inNamespace(namespace string) func(*keda.Scaler) bool {
	return func(scaler *keda.Scaler) bool { return namespace == "" || scaler.Namespace == namespace }
}

// named tells whether the command's target is an object or its workload. It is asked about every cached object, so it must be cheap.
func named(args grammar.Args) func(*keda.Scaler) bool {
	target, glob, within := args.Target, args.Target.Glob(), inNamespace(args.Namespace)
	spells := func(name string) bool {
		if !glob {
			return name == target.Name
		}
		matches, _ := path.Match(target.Name, name) // the grammar admits no other special character than *
		return matches
	}
	return func(scaler *keda.Scaler) bool {
		is := func(kind, name string) bool {
			return spells(name) && name != "" &&
				(target.Kind == "" || grammar.SpellsKind(target.Kind, kind)) &&
				(target.Qualifier == "" || target.Qualifier == scaler.Namespace || grammar.SpellsKind(target.Qualifier, kind))
		}
		byHPA := func() bool {
			return scaler.Kind == keda.ScaledObject && !glob && scaler.HPAName() == target.Name && is(rules.KindHPA, target.Name)
		}
		workload := scaler.Target()
		return within(scaler) && (is(scaler.Kind, scaler.Name) || is(workload.Kind, workload.Name) || byHPA())
	}
}

// find returns at least one object that the command may mean, and that the caller may read or do verbFor to.
func (c *call) find(ctx context.Context, args grammar.Args, verbFor func(kind string) authz.Verb) ([]entry, error) {
	candidates, err := c.cached(ctx, args, named(args))
	if err != nil {
		return nil, err
	}
	found, err := parallel.Filter(ctx, candidates, func(ctx context.Context, candidate entry) (bool, error) {
		return c.mayKnowOf(ctx, candidate.ObjectRef, verbFor(candidate.Kind))
	})
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, c.notFound(ctx, args, verbFor)
	}
	c.inDoubt = c.inDoubt || slices.ContainsFunc(candidates, func(e entry) bool { return slices.Contains(c.reach.missed(), e.Cluster) })

	// The channel's namespace settles a name within one cluster, but not a target that names a namespace and could also be a kind.
	if args.Everywhere || slices.ContainsFunc(found, func(e entry) bool { return e.Namespace == args.Target.Qualifier }) {
		return found, nil
	}
	atHome := map[string]bool{}
	for _, e := range found {
		atHome[e.Cluster] = atHome[e.Cluster] || e.Namespace == string(c.caller.settings.Namespace)
	}
	return slices.DeleteFunc(found, func(e entry) bool { return atHome[e.Cluster] && e.Namespace != string(c.caller.settings.Namespace) }), nil
}

// mayKnowOf lets someone who may act on an object find it, even if they may not read it.
func (c *call) mayKnowOf(ctx context.Context, object api.ObjectRef, verb authz.Verb) (bool, error) {
	allowed, err := c.mayInSearch(ctx, verb, object)
	if allowed || verb == authz.Read || err != nil && !errors.Is(err, fleet.ErrUnreachable) {
		return allowed, err
	}
	return c.mayInSearch(ctx, authz.Read, object)
}

// scopes returns one reference, with no name, to each kind in each namespace that the entries are in.
func scopes(entries []entry) []api.ObjectRef {
	var all []api.ObjectRef
	seen := map[api.ObjectRef]bool{}
	for _, e := range entries {
		if scope := scopeOf(e.ObjectRef); !seen[scope] {
			seen[scope], all = true, append(all, scope)
		}
	}
	return all
}

func scopeOf(object api.ObjectRef) api.ObjectRef {
	return api.ObjectRef{Cluster: object.Cluster, Kind: object.Kind, Namespace: object.Namespace}
}

// readable keeps the entries in namespaces that the caller may read.
func (c *call) readable(ctx context.Context, entries []entry) ([]entry, error) {
	return readable(ctx, c, entries, func(e entry) api.ObjectRef { return e.ObjectRef })
}

// readable keeps the items that are about an object in a namespace that the caller may read.
func readable[T any](ctx context.Context, c *call, items []T, about func(T) api.ObjectRef) ([]T, error) {
	open := map[api.ObjectRef]bool{}
	// One review of a whole cluster can answer for hundreds of namespaces.
	wide := func(object api.ObjectRef) api.ObjectRef {
		return api.ObjectRef{Cluster: object.Cluster, Kind: object.Kind}
	}
	for _, scope := range []func(api.ObjectRef) api.ObjectRef{wide, scopeOf} {
		asked := map[api.ObjectRef]bool{}
		for _, item := range items {
			if object := about(item); !open[wide(object)] {
				asked[scope(object)] = true
			}
		}
		granted, err := parallel.Filter(ctx, slices.Collect(maps.Keys(asked)), func(ctx context.Context, scope api.ObjectRef) (bool, error) {
			return c.mayInSearch(ctx, authz.Read, scope)
		})
		if err != nil {
			return nil, err
		}
		for _, scope := range granted {
			open[scope] = true
		}
	}
	return slices.DeleteFunc(items, func(item T) bool { return !open[wide(about(item))] && !open[scopeOf(about(item))] }), nil
}

// findOne is find for a command with no buttons to offer. An ambiguous name ends the request with the commands to choose from.
func (c *call) findOne(ctx context.Context, args grammar.Args, verb authz.Verb) (entry, error) {
	found, err := c.find(ctx, args, func(string) authz.Verb { return verb })
	if err != nil {
		return entry{}, err
	}
	if len(found) > 1 || c.inDoubt && verb != authz.Read {
		return entry{}, typeOneOf(c.whichTarget(args, found))
	}
	return found[0], nil
}
