package command

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/parallel"
)

// history goes by names, so that it covers objects that have been deleted or re-created.
func (c *call) history(ctx context.Context, args grammar.Args) (view.Message, error) {
	wanted, err := c.byName(ctx, args)
	if err != nil {
		return view.Message{}, err
	}
	type deed struct {
		view.Deed
		object api.ObjectRef
	}
	var deeds []deed
	for _, op := range c.Pauses.History() {
		if op.Status.StartedAt == nil || len(op.Status.Results) != len(op.Spec.Targets) {
			continue
		}
		add := func(object api.ObjectRef, at time.Time, target int, ending *api.Ending) {
			if wanted(object) {
				deeds = append(deeds, deed{view.Deed{At: at, Operation: op, Target: target, Ending: ending}, object.Named()})
			}
		}
		if edit := op.Spec.Edit; edit != nil {
			object := edit.Scope.Ref()
			if i := slices.IndexFunc(edit.Objects, wanted); i >= 0 {
				object = edit.Objects[i]
			}
			add(object, op.Started(), 0, nil)
		}
		for i, result := range op.Status.Results {
			target := op.Spec.Targets[i]
			add(target.Object, op.Started(), i, nil)
			if ending := result.Ending; ending != nil && ending.By == nil && target.Hold != nil && !target.HandsBack {
				// Its time has lost its fraction of a second, and must not come before the start.
				add(target.Object, slices.MaxFunc([]time.Time{ending.At.Time, op.Started().Add(1)}, time.Time.Compare), i, ending)
			}
		}
	}
	if args.Target.Name == "" {
		deeds, err = readable(ctx, c, deeds, func(d deed) api.ObjectRef { return d.object })
	} else {
		deeds, err = parallel.Filter(ctx, deeds, func(ctx context.Context, d deed) (bool, error) { return c.mayInSearch(ctx, authz.Read, d.object) })
	}
	if err != nil {
		return view.Message{}, err
	}
	if len(deeds) == 0 && args.Target.Name != "" {
		if _, err := c.findOne(ctx, args, authz.Read); err != nil {
			return view.Message{}, err
		}
	}
	var shown []view.Deed
	batches := map[*api.Operation]int{}
	for _, d := range deeds {
		if i, listed := batches[d.Operation]; listed && d.Ending == nil {
			shown[i].More++
			continue
		} else if d.Ending == nil {
			batches[d.Operation] = len(shown)
		}
		shown = append(shown, d.Deed)
	}
	slices.SortStableFunc(shown, func(a, b view.Deed) int { return b.At.Compare(a.At) })
	return view.History(shown), nil
}

// byName tells the objects that a command names, whether or not they still exist.
func (c *call) byName(ctx context.Context, args grammar.Args) (func(api.ObjectRef) bool, error) {
	clusters, err := c.clusters(args)
	if err != nil {
		return nil, err
	}
	meant := named(args)
	current, err := c.cached(ctx, args, meant)
	return func(object api.ObjectRef) bool {
		gone := &keda.Scaler{TypeMeta: metav1.TypeMeta{Kind: object.Kind}, ObjectMeta: metav1.ObjectMeta{Namespace: object.Namespace, Name: object.Name}}
		switch {
		case !slices.Contains(clusters, object.Cluster) || !inNamespace(args.Namespace)(gone):
			return false
		case args.Target.Name == "":
			return true
		}
		return meant(gone) || slices.ContainsFunc(current, func(e entry) bool { return e.Named() == object.Named() })
	}, err
}
