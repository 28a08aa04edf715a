package command

import (
	"context"
	"slices"

	"github.com/kedabot/kedabot/bot/internal/transport"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/duration"
	"github.com/kedabot/kedabot/internal/pause"
)

const unknownButton = "I do not know that button, so I changed nothing. Type the command instead."

func (c *call) click(ctx context.Context) (view.Message, error) {
	switch action, _ := view.ParseAction(c.request.Click.Value); action.Verb {
	case view.Resume:
		return c.resumeClicked(ctx, action)
	case view.Undo:
		return c.undo(ctx, action.Record)
	case view.Page:
		return c.page(ctx, action)
	case view.AtPeak, view.OnlyScaleIn:
		return c.rehold(ctx, action)
	case view.Pause:
		return c.openPauseForm(ctx)
	case view.Extend:
		return c.extendClicked(ctx, action)
	case view.TakeOver:
		return c.takeOverClicked(ctx, action)
	case view.HoldAgain:
		return c.holdAgain(ctx, action.Record)
	case view.Adopt:
		return c.adoptClicked(ctx, action.Record)
	case view.Silence:
		return c.silenceClicked(ctx, action)
	case view.Unsilence:
		return c.unsilenceClicked(ctx, action.Record)
	case view.Recheck:
		return c.recheck(ctx, action.Record)
	case view.RemoveHPA:
		return c.askRemoval(ctx, action.Record)
	case view.Confirm, view.Cancel, view.Choose:
		return c.answer(ctx, action)
	}
	return view.Message{}, refuse(unknownButton)
}

// answer serves the buttons on a question.
func (c *call) answer(ctx context.Context, action view.Action) (view.Message, error) {
	op, err := c.Pauses.Operation(ctx, action.Record)
	switch {
	case err != nil:
		return view.Message{}, err
	case op == nil || op.Spec.By.User != c.request.User:
		return view.Message{}, refuse("Only whoever made a request can answer for it, so I changed nothing.")
	case op.Status.StartedAt != nil:
		return view.Note("You have confirmed that already."), nil
	case !pause.Open(op):
		return view.Message{}, refuse("That question was answered, or was left for over " + duration.Format(pause.AnswerWithin) + ". Send the command again.")
	case action.Verb == view.Cancel:
		return view.Note("Cancelled. Nothing was changed."), c.Pauses.Close(ctx, op)
	}
	if err := c.actIn(ctx, op.Spec.By.Channel); err != nil {
		return view.Message{}, err
	}
	switch {
	case action.Verb == view.Confirm && len(op.Spec.Targets) > 0:
		message, err := c.confirm(ctx, op)
		return message, byHandIfSingle(err, op.Spec)
	case action.Verb == view.Confirm && op.Spec.Edit != nil && op.Spec.Edit.HPA != nil:
		return c.removeHPA(ctx, op)
	case action.Verb == view.Choose && action.Number < len(op.Spec.Choices):
		if err := c.Pauses.Close(ctx, op); err != nil {
			return view.Message{}, err
		}
		return c.run(ctx, op.Spec.Choices[action.Number].Command)
	}
	return view.Message{}, refuse(unknownButton)
}

// confirm starts a request if what was agreed to is still what would happen, and asks again if it is not.
func (c *call) confirm(ctx context.Context, asked *api.Operation) (view.Message, error) {
	fresh, err := c.plan(ctx, asked.Spec)
	if err != nil {
		return view.Message{}, err
	}
	skips := make([]*api.Skip, len(fresh.Spec.Targets))
	for i, target := range fresh.Spec.Targets {
		if !pause.Covers(asked.Spec.Targets[asked.IndexOf(target.Object)], target) {
			skips[i] = &api.Skip{Why: api.SkipOther, Detail: "it has changed since the preview"}
		}
	}
	if slices.Contains(skips, nil) {
		pause.Leave(&fresh.Spec, skips)
		asked.Spec = fresh.Spec
		return view.Message{}, c.start(ctx, asked)
	}
	if err := c.Pauses.Close(ctx, asked); err != nil {
		return view.Message{}, err
	}
	return view.Questions(fresh).Remark("It has changed since I asked, so I am asking again."), c.Pauses.Ask(ctx, fresh)
}

// replaces reports whether the answer to a click takes the place of its message. A failure keeps its advice, which
// whoever may not remove the HPA still needs.
func replaces(click *transport.Click) bool {
	if click == nil || !click.Private {
		return false
	}
	action, _ := view.ParseAction(click.Value)
	return action.Verb != view.RemoveHPA
}
