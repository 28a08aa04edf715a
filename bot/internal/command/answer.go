package command

import (
	"context"

	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/request"
)

// questions serves the buttons on a question.
type questions struct {
	changer changer
	journal *journal.Journal
	editor  *request.Editor
	// run serves the command that a choice stands for.
	run func(context.Context, *call, string) (view.Message, error)
}

// open reads the question, and gives the click the rights of the channel where it was asked.
func (q questions) open(ctx context.Context, c *call, action view.Action) (*api.Operation, error) {
	asked, err := request.OpenQuestion(ctx, q.journal, action.Record, c.Caller.User)
	if err != nil {
		return nil, err
	}
	caller, err := c.Caller.In(ctx, asked.Spec.By.Channel)
	if err != nil {
		return nil, err
	}
	c.actAs(caller)
	c.Thread = "" // Slack does not always say which thread a private message is in
	if caller.Channel == asked.Spec.By.Channel {
		c.Thread = asked.Spec.Thread
	}
	return asked, nil
}

func (q questions) confirm(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	c.confirms = action.Record
	switch asked, err := q.open(ctx, c, action); {
	case err != nil:
		return view.Message{}, err
	case len(asked.Spec.Targets) > 0:
		return q.changer.confirm(ctx, c, asked)
	case asked.Spec.Edit == nil:
		return view.Message{}, errUnknownButton
	case asked.Spec.Edit.HPA != nil:
		removed := view.Note("The HPA is removed, and its manifest is saved in the channel. If it blocked a command of yours, send that again.")
		return removed, q.editor.Confirm(ctx, c.Origin, asked)
	default:
		return view.Message{}, q.editor.Confirm(ctx, c.Origin, asked)
	}
}

func (q questions) cancel(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	asked, err := request.OpenQuestion(ctx, q.journal, action.Record, c.Caller.User)
	if err != nil {
		return view.Message{}, err
	}
	return view.Note("Cancelled. Nothing was changed."), q.journal.Close(ctx, asked)
}

func (q questions) choose(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	asked, err := q.open(ctx, c, action)
	if err != nil {
		return view.Message{}, err
	}
	if action.Number >= len(asked.Spec.Choices) {
		return view.Message{}, errUnknownButton
	}
	if err := q.journal.Close(ctx, asked); err != nil {
		return view.Message{}, err
	}
	return q.run(ctx, c, asked.Spec.Choices[action.Number].Command)
}

func (q questions) endOne(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	asked, err := q.open(ctx, c, action)
	if err != nil {
		return view.Message{}, err
	}
	outcome, err := q.changer.requests.EndOne(ctx, c.Origin, asked, action.Number)
	return show(c, outcome, err)
}
