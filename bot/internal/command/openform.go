package command

import (
	"context"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/bot/internal/transport"
	"github.com/kedabot/kedabot/bot/internal/view"
)

// CheckForm implements transport.Handler. It decides nothing: a submission is authorized like a command.
func (h *Handler) CheckForm(ctx context.Context, delivery transport.Request) map[string]string {
	const expired = "This form has expired, so I changed nothing. Close it, and open it again."
	delivery, valid := h.forms.placed(ctx, delivery)
	switch verb := actionOf(delivery.Form).Verb; {
	case verb == view.HandOver && !valid:
		return map[string]string{view.FieldPerson: expired}
	case verb == view.HandOver:
		return checkSuccessor(ctx, h.needs.Slack, delivery)
	case !valid:
		return map[string]string{view.FieldLength: expired}
	case verb != view.Pause:
		return checkLengthAndReason(delivery.Form.Values)
	}
	args, wrong := readPauseForm(delivery.Form.Values, h.needs.Gate.Config.Current().Channel(delivery.Channel))
	if c, err := h.inForm(ctx, delivery); err == nil {
		h.pauseForm.check(ctx, c, args, wrong)
	}
	return wrong
}

// Suggest implements transport.Handler.
func (h *Handler) Suggest(ctx context.Context, delivery transport.Request) []*slack.OptionBlockObject {
	delivery, valid := h.forms.placed(ctx, delivery)
	if !valid {
		return nil
	}
	var options []*slack.OptionBlockObject
	c, err := h.inForm(ctx, delivery)
	if err == nil {
		options, err = h.pauseForm.suggest(ctx, c)
	}
	if err != nil {
		h.needs.Log.WarnContext(ctx, "could not suggest", "error", err)
	}
	return options
}

// inForm is a call for what must be answered while a form is open.
func (h *Handler) inForm(ctx context.Context, delivery transport.Request) (*call, error) {
	caller, err := h.needs.Gate.Identify(ctx, delivery.User, delivery.Channel)
	if err != nil {
		return nil, err
	}
	c := &call{delivery: delivery, fleet: h.needs.Fleet}
	c.actAs(caller)
	return c, nil
}
