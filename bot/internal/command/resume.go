package command

import (
	"cmp"
	"context"
	"slices"

	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
)

func (c *call) resume(ctx context.Context, args grammar.Args) (view.Message, error) {
	return c.changeNamed(ctx, args, api.OperationSpec{Action: api.ActionResume, Terms: api.Terms{Reason: args.Reason}}, nil)
}

const pauseIsOver = "That pause is already over, so I changed nothing. `/keda list` shows what is paused now."

// clickedPauses returns what one Operation paused, and never a newer pause of the same object.
func (c *call) clickedPauses(ctx context.Context, operation string) ([]api.Pause, error) {
	pauses, err := c.Pauses.Pauses(ctx, operation)
	if err != nil {
		return nil, err
	}
	if len(pauses) == 0 {
		return nil, refuse(pauseIsOver)
	}
	return pauses, c.actFor(ctx, operation, pauses[0].Spec.Owner.Channel)
}

// clickedMembers is clickedPauses for a button that may stand for one object of a batch.
func (c *call) clickedMembers(ctx context.Context, action view.Action) ([]api.Pause, error) {
	pauses, err := c.clickedPauses(ctx, action.Record)
	if err != nil || action.Number == 0 {
		return pauses, err
	}
	op, err := c.Pauses.Operation(ctx, action.Record)
	if pauses = slices.DeleteFunc(pauses, func(p api.Pause) bool { return op == nil || op.IndexOf(p.Spec.Object)+1 != action.Number }); len(pauses) == 0 {
		return nil, cmp.Or(err, refuse(pauseIsOver))
	}
	return pauses, nil
}

func (c *call) resumeClicked(ctx context.Context, action view.Action) (view.Message, error) {
	pauses, err := c.clickedMembers(ctx, action)
	if err != nil {
		return view.Message{}, err
	}
	spec := api.OperationSpec{Action: api.ActionResume, Undoes: action.Record}
	for _, object := range objectsOf(pauses) {
		spec.Targets = append(spec.Targets, api.Target{Object: object})
	}
	return c.change(ctx, spec, false)
}
