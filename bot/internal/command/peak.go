package command

import (
	"cmp"
	"context"

	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
)

// atPeak returns nil if there is no peak to hold at: nothing goes to zero unless someone has typed zero.
func (c *call) atPeak(ctx context.Context, object api.ObjectRef) (*api.Hold, error) {
	status, err := c.Pauses.Status(ctx, object)
	if err != nil {
		return nil, c.planError(err, object)
	}
	if status.Peak == nil || status.Peak.Replicas == 0 {
		return nil, nil
	}
	return &api.Hold{Mode: api.ModeReplicas, Replicas: &status.Peak.Replicas}, nil
}

// rehold serves the buttons that turn a freeze which came too late into a hold at the peak, or into one that lets it grow.
func (c *call) rehold(ctx context.Context, action view.Action) (view.Message, error) {
	pauses, err := c.clickedPauses(ctx, action.Record)
	if err != nil {
		return view.Message{}, err
	}
	op, err := c.Pauses.Operation(ctx, action.Record)
	if op == nil {
		return view.Message{}, cmp.Or(err, refuse(pauseIsOver))
	}
	terms := pauses[0].Spec.Terms
	c.renew(&terms)
	spec := api.OperationSpec{Action: api.ActionPause, Undoes: op.Name, Terms: terms}
	for _, object := range objectsOf(pauses) {
		i := op.IndexOf(object)
		if i < 0 || !op.Spec.Targets[i].FrozenBelowPeak() {
			continue
		}
		hold := &api.Hold{Mode: api.ModeScaleIn}
		if action.Verb == view.AtPeak {
			hold = &api.Hold{Mode: api.ModeReplicas, Replicas: &op.Spec.Targets[i].Peak.Replicas}
		}
		spec.Targets = append(spec.Targets, api.Target{Object: object, Hold: hold})
	}
	if len(spec.Targets) == 0 {
		return view.Message{}, refuse(pauseIsOver)
	}
	return c.change(ctx, spec, false)
}
