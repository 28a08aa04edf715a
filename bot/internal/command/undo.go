package command

import (
	"cmp"
	"context"

	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/pause"
)

// undo reverses what one batch changed, where nobody has changed it since.
func (c *call) undo(ctx context.Context, operation string) (view.Message, error) {
	op, err := c.Pauses.Operation(ctx, operation)
	switch {
	case err != nil:
		return view.Message{}, err
	case op == nil || len(op.Status.Results) != len(op.Spec.Targets):
		return view.Message{}, refuse(pauseIsOver)
	case op.Spec.Action == api.ActionResume:
		return c.pauseAgain(ctx, op)
	}
	spec := api.OperationSpec{Action: api.ActionResume, Undoes: operation, AlsoUndoes: c.Pauses.Heirs(operation), Bulk: true}
	origin := ""
	for _, maker := range append([]string{operation}, spec.AlsoUndoes...) {
		pauses, err := c.Pauses.Pauses(ctx, maker)
		if err != nil {
			return view.Message{}, err
		}
		for i := range pauses {
			record := &pauses[i].Spec
			target := api.Target{Object: record.Object}
			// What was there before this batch comes back, and not what an heir has replaced.
			if own := op.IndexOf(record.Object); own >= 0 {
				if earlier := pause.StillDue(op.Spec.Targets[own].Earlier); len(earlier) > 0 && earlier[0].Terms != nil {
					target.Hold, target.Terms = &earlier[0].Hold, earlier[0].Terms
				}
			}
			spec.Targets, origin = append(spec.Targets, target), cmp.Or(origin, record.Owner.Channel)
		}
	}
	if len(spec.Targets) == 0 {
		return view.Message{}, refuse(pauseIsOver)
	}
	if err := c.actFor(ctx, operation, origin); err != nil {
		return view.Message{}, err
	}
	return c.change(ctx, spec, false)
}

// pauseAgain puts back the pauses that a resume ended, with their owners and deadlines.
func (c *call) pauseAgain(ctx context.Context, op *api.Operation) (view.Message, error) {
	if err := c.actFor(ctx, op.Name, op.Spec.By.Channel); err != nil {
		return view.Message{}, err
	}
	spec := api.OperationSpec{Action: api.ActionPause, Bulk: true}
	for i, target := range op.Spec.Targets {
		ends := target.Ends
		if ends == nil || !ends.Owned() || target.Hold != nil || !op.Status.Results[i].Written() || c.Pauses.ChangedSince(target.Object, op.Started()) {
			continue
		}
		terms := ends.Terms.DeepCopy()
		c.renew(terms)
		spec.Targets = append(spec.Targets, api.Target{Object: target.Object, Hold: &ends.Hold, Terms: terms})
	}
	if len(spec.Targets) == 0 {
		return view.Message{}, refuse("They have all been changed since, so there is nothing to undo.")
	}
	return c.change(ctx, spec, false)
}
