package send

import (
	"context"
	"errors"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/change/access"
)

// Place locates a message.
type Place struct{ Channel, TS string }

// deliver sends a message, and falls back on plainer versions if Slack rejects it.
func (c *Client) deliver(ctx context.Context, message view.Message, send func(view.Message) error) (err error) {
	for i, version := range message.Versions() {
		if i > 0 {
			c.Log.WarnContext(ctx, "sending a plainer message", "error", err)
		}
		if err = send(version); !refusedBlocks(err) {
			break
		}
	}
	return err
}

func content(message view.Message, thread string) slack.MsgOption {
	options := []slack.MsgOption{
		slack.MsgOptionText(message.Text, false), slack.MsgOptionBlocks(message.Blocks...),
		slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl(),
	}
	if thread != "" {
		options = append(options, slack.MsgOptionTS(thread))
	}
	return slack.MsgOptionCompose(options...)
}

// Post sends a message to a channel, or to a user ID directly. With a TS, it goes into that message's thread, if that takes replies.
func (c *Client) Post(ctx context.Context, to Place, message view.Message) (posted Place, err error) {
	err = c.deliver(ctx, message.Worded(c.wording()), func(version view.Message) error {
		return c.call(ctx, "chat.postMessage", to.Channel, func() (err error) {
			posted.Channel, posted.TS, err = c.api.PostMessageContext(ctx, to.Channel, content(version, to.TS))
			if err == nil && posted.TS == "" {
				return errors.New("the answer names no message") // the library takes a bare "ok": false for success
			}
			return err
		})
	})
	if to.TS != "" && cannotReply(err) {
		return c.Post(ctx, Place{Channel: to.Channel}, message)
	}
	return posted, err
}

// PostFor is Post for a message that one person must read. Slack accepts a direct message to a deactivated user,
// so this returns an error instead. If the user cannot be looked up, the message is sent.
func (c *Client) PostFor(ctx context.Context, user string, to Place, message view.Message) (Place, error) {
	if access.Direct(to.Channel) {
		if reader, err := c.user(ctx, user); err == nil && reader.Deleted {
			return Place{}, &RejectedError{Method: "users.info", Code: "user_disabled"}
		}
	}
	return c.Post(ctx, to, message)
}

// Edit replaces a message. One that is deleted or can no longer be edited counts as done, since a retry cannot help.
func (c *Client) Edit(ctx context.Context, at Place, message view.Message) error {
	err := c.deliver(ctx, message.Worded(c.wording()), func(version view.Message) error {
		return c.call(ctx, "chat.update", "", func() error {
			_, _, _, err := c.api.UpdateMessageContext(ctx, at.Channel, at.TS, content(version, ""))
			return err
		})
	})
	if CannotPostThere(err) || refusedBlocks(err) ||
		rejectedWith(err, "message_not_found", "cant_update_message", "edit_window_closed", "is_inactive") {
		return nil
	}
	return err
}

// OpenForm shows a form to whoever caused a trigger, which is good for three seconds.
func (c *Client) OpenForm(ctx context.Context, trigger string, form slack.ModalViewRequest) error {
	form.Blocks.BlockSet = view.Message{Blocks: form.Blocks.BlockSet}.Worded(c.wording()).Blocks
	err := c.call(ctx, "views.open", "", func() error {
		_, err := c.api.OpenViewContext(ctx, trigger, form)
		return err
	})
	if rejectedWith(err, "exchanged_trigger_id") {
		return nil // Slack has delivered the click twice, and the first has opened the form
	}
	return err
}

// PublishHome replaces a user's Home tab.
func (c *Client) PublishHome(ctx context.Context, user string, home slack.HomeTabViewRequest) error {
	home.Blocks.BlockSet = view.Message{Blocks: home.Blocks.BlockSet}.Worded(c.wording()).Blocks
	return c.call(ctx, "views.publish", "", func() error {
		_, err := c.api.PublishViewContext(ctx, slack.PublishViewContextRequest{UserID: user, View: home})
		return err
	})
}
