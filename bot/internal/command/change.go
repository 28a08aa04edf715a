package command

import (
	"context"
	"errors"

	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/request"
	"github.com/kedabot/kedabot/internal/hold"
)

// changer hands every change of pause annotations over, typed or clicked, and shows how far it got.
type changer struct{ requests *hold.Requests }

func (r changer) submit(ctx context.Context, c *call, from request.Origin, wanted intent.Intent) (view.Message, error) {
	noteByHand(c, wanted.Targets)
	outcome, err := r.requests.Using(c.ahead).Submit(ctx, from, wanted)
	return show(c, outcome, err)
}

func (r changer) try(ctx context.Context, c *call, wanted intent.Intent) (view.Message, error) {
	noteByHand(c, wanted.Targets)
	outcome, err := r.requests.Using(c.ahead).Try(ctx, c.Origin, wanted)
	return show(c, outcome, err)
}

func (r changer) confirm(ctx context.Context, c *call, asked *api.Operation) (view.Message, error) {
	noteByHand(c, asked.Spec.Targets)
	outcome, err := r.requests.Confirm(ctx, c.Origin, asked)
	return show(c, outcome, err)
}

func noteByHand(c *call, targets []api.Target) {
	if len(targets) == 1 {
		c.byHand = hold.Kubectl(c.fleet, targets[0].Object, targets[0].Hold)
	}
}

// show has nothing to say of a change that has started: the outbox posts that.
func show(c *call, outcome hold.Outcome, err error) (view.Message, error) {
	if unfinished, is := errors.AsType[*hold.UnfinishedError](err); is {
		return view.Stored(outcome.Operation, unfinished), nil
	}
	if err != nil {
		return view.Message{}, err
	}
	switch op := outcome.Operation; outcome.Step {
	case hold.Asked:
		return view.Questions(op), nil
	case hold.AskedAgain:
		return view.Questions(op).Remark("It has changed since I asked, so I am asking again."), nil
	case hold.Tried:
		return view.DryRun(op), nil
	case hold.AllSkipped:
		return view.Message{}, refuseWith(errors.New("every object was skipped"), view.NothingLeft(op))
	case hold.Started:
		if op.Has(api.StageFailed) {
			c.outcome = "blocked"
		}
	}
	return view.Message{}, nil
}
