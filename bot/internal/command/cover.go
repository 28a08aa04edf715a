package command

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/parallel"
)

// covered returns, once each, at least one object that the caller may know of.
func (c *call) covered(ctx context.Context, args grammar.Args, hold *api.Hold) ([]entry, error) {
	verb := func(kind string) authz.Verb { return verbFor(kind, hold) }
	selector, _ := labels.Parse(args.Selector) // the grammar has checked it
	var all []entry
	for _, target := range append([]grammar.Target{args.Target}, args.More...) {
		one := args
		one.Target = target
		find := c.findNamed
		if target.Name == "" || target.Glob() {
			find = func(ctx context.Context, args grammar.Args, verb func(string) authz.Verb) ([]entry, error) {
				return c.findMatching(ctx, args, verb, func(s *keda.Scaler) bool {
					return selector.Matches(labels.Set(s.Labels)) && (hold != nil || s.Paused())
				})
			}
		}
		found, err := find(ctx, one, verb)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 && len(args.More) > 0 && hold != nil {
			return nil, refuse("`" + target.Name + "` matches nothing that you may see, so I changed nothing.")
		}
		earlier := all
		all = append(all, slices.DeleteFunc(found, func(e entry) bool {
			return !selector.Matches(labels.Set(e.scaler.Labels)) || slices.ContainsFunc(earlier, func(other entry) bool { return other.ObjectRef == e.ObjectRef })
		})...)
	}
	switch {
	case len(all) > 0:
		return all, nil
	case args.Namespace != "" && !c.reach.several:
		scope := api.ObjectRef{Cluster: c.oneCluster(args), Kind: keda.ScaledObject, Namespace: args.Namespace}
		if err := c.require(ctx, verb(scope.Kind), scope, ""); err != nil {
			return nil, err
		}
	}
	if hold == nil {
		return nil, refuse("Nothing that you may see there is paused. `/keda list --paused` shows what is.")
	}
	return nil, refuse("That matches nothing that you may see, so I changed nothing. `-A` looks in every namespace, and `/keda whoami` shows your rights.")
}

// findNamed is find for one of several names. Only -A lets it mean more than one object in a cluster.
func (c *call) findNamed(ctx context.Context, args grammar.Args, verb func(string) authz.Verb) ([]entry, error) {
	found, err := c.find(ctx, args, verb)
	if refused, ok := errors.AsType[*refusal](err); ok && len(args.More) > 0 {
		refused.message = refused.message.Remark("I read each word as a name, and changed nothing. A reason goes after `because`.")
	}
	for i := 1; i < len(found) && !args.Everywhere; i++ {
		if found[i].Cluster == found[i-1].Cluster {
			return nil, refuse("More than one autoscaler goes by `" + args.Target.Name + "`. Write `" + found[i-1].qualified() + "` or `" + found[i].qualified() + "`.")
		}
	}
	return found, err
}

// findMatching looks in the channel's namespace, if it has one and no other is named.
func (c *call) findMatching(ctx context.Context, args grammar.Args, verb func(string) authz.Verb, wanted func(*keda.Scaler) bool) ([]entry, error) {
	if qualifier := args.Target.Qualifier; !args.Everywhere && (qualifier == "" || grammar.KnownKind(qualifier) != "") {
		args.Namespace = cmp.Or(args.Namespace, string(c.caller.settings.Namespace))
	}
	args.Target.Name = cmp.Or(args.Target.Name, "*")
	meant := named(args)
	entries, err := c.cached(ctx, args, func(scaler *keda.Scaler) bool { return wanted(scaler) && meant(scaler) })
	if err != nil {
		return nil, err
	}
	open, err := parallel.Filter(ctx, scopes(entries), func(ctx context.Context, scope api.ObjectRef) (bool, error) {
		return c.mayKnowOf(ctx, scope, verb(scope.Kind))
	})
	if err != nil {
		return nil, err
	}
	// A Role can also name single objects, which is worth asking about if there are few.
	few := len(entries) <= api.MaxTargets
	return parallel.Filter(ctx, entries, func(ctx context.Context, e entry) (bool, error) {
		if inScope := slices.Contains(open, scopeOf(e.ObjectRef)); inScope || !few {
			return inScope, nil
		}
		return c.mayKnowOf(ctx, e.ObjectRef, verb(e.Kind))
	})
}
