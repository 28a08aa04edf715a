package command

import (
	"context"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/bot/internal/transport"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// pauseClicks serves the buttons that end or replace the pauses of one Operation.
type pauseClicks struct {
	changer changer
	buttons *hold.Buttons
	journal *journal.Journal
	// turns has the clicks on one message wait for each other, so that the second of a double click finds the first done.
	turns *parallel.Locks
}

// clickOf is for a button, or for the form that it has opened.
func clickOf(c *call, action view.Action) hold.Click {
	return hold.Click{Operation: action.Record, Shown: action.Showed(), TS: ptr.Deref(c.delivery.Click, transport.Click{}).TS}
}

func (p pauseClicks) resume(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	return p.change(ctx, c, action, hold.Selection.Lift)
}

func (p pauseClicks) warmUp(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	return p.change(ctx, c, action, hold.Selection.WarmUp)
}

func (p pauseClicks) changeHold(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	return p.change(ctx, c, action, func(selection hold.Selection) (intent.Intent, error) {
		return selection.ChangeHold(action.Verb == view.AtPeak)
	})
}

func (p pauseClicks) change(ctx context.Context, c *call, action view.Action, intentOf func(hold.Selection) (intent.Intent, error)) (
	view.Message, error,
) {
	selection, err := p.buttons.Select(ctx, c.Origin, clickOf(c, action))
	if err != nil {
		return view.Message{}, err
	}
	wanted, err := intentOf(selection)
	if err != nil {
		return view.Message{}, err
	}
	return p.changer.submit(ctx, c, selection.Origin, wanted)
}

func (p pauseClicks) holdAgain(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	from, wanted, err := p.buttons.HoldAgain(ctx, c.Origin, clickOf(c, action))
	if err != nil {
		return view.Message{}, err
	}
	return p.changer.submit(ctx, c, from, wanted)
}

func (p pauseClicks) undo(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	from, wanted, err := p.buttons.Undo(ctx, c.Origin, action.Record)
	if err != nil {
		return view.Message{}, err
	}
	return p.changer.submit(ctx, c, from, wanted)
}

// page shows more of a batch, to its author or in a channel that has its message.
func (p pauseClicks) page(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	c.onlyReads = true
	postedHere := func(message api.Message) bool { return message.Channel == c.delivery.Channel }
	switch op, err := p.journal.Get(ctx, action.Record); {
	case err != nil:
		return view.Message{}, err
	case op == nil || !intent.Of(op).Batch:
	case journal.Open(op) && op.Spec.By.User == c.Caller.User:
		return view.Preview(op, action.Number), nil
	case slices.ContainsFunc(op.Status.Messages, postedHere):
		return view.Batch(op, action.Number), nil
	}
	return view.Message{}, refusal.New("That list is no longer here. `/keda list` shows how things are now.")
}

func (p pauseClicks) inTurn(run actionRunner) button {
	return button{click: func(ctx context.Context, c *call, action view.Action) (view.Message, error) {
		unlock, err := p.turns.Lock(ctx, action.Record)
		if err != nil {
			return view.Message{}, err
		}
		defer unlock()
		return run(ctx, c, action)
	}}
}
