package command

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
)

// newEdit is the record of a change to something other than a pause. summary follows its author's name.
func (c *call) newEdit(action api.Action, scope api.Scope, summary, reason string) *api.Operation {
	return &api.Operation{
		ObjectMeta: metav1.ObjectMeta{Name: c.recordName()},
		Spec:       api.OperationSpec{Action: action, By: c.caller.Person, Terms: api.Terms{Reason: reason}, Edit: &api.Edit{Scope: scope, Summary: summary}},
	}
}

// requireToChange is require, and the channel's allow list.
func (c *call) requireToChange(ctx context.Context, verb authz.Verb, object api.ObjectRef) error {
	if err := c.require(ctx, verb, object, ""); err != nil {
		return err
	}
	return c.requireListed()
}

// announce tells the channel of a change that has been made. If it cannot, it returns the message for the caller alone.
func (c *call) announce(ctx context.Context, message view.Message) view.Message {
	if _, err := c.Slack.Post(ctx, send.Place{Channel: c.caller.Channel}, message); err != nil && c.reply.InChannel(ctx, message) != nil {
		return message
	}
	return view.Message{}
}
