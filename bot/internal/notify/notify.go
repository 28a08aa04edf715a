// Package notify decides where in Slack each notice goes.
package notify

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/alert"
	"github.com/kedabot/kedabot/internal/alert/admission"
	"github.com/kedabot/kedabot/internal/alert/remedy"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/hold/window"
)

// Notifier implements outbox.Notifier.
type Notifier struct {
	slack *send.Client
	// thresholds says where an object starts to scale now.
	thresholds func(api.ObjectRef) remedy.Thresholds
	log        *slog.Logger
	// reply is set while the request that caused the notice can still be answered.
	reply *send.Replier
}

// New returns a Notifier that has only the Web API to work with.
func New(slack *send.Client, thresholds func(api.ObjectRef) remedy.Thresholds, log *slog.Logger) Notifier {
	return Notifier{slack: slack, thresholds: thresholds, log: log}
}

// Answering returns a Notifier that can also answer a request.
func (n Notifier) Answering(reply *send.Replier) Notifier {
	n.reply = reply
	return n
}

// Show implements outbox.Notifier.
func (n Notifier) Show(ctx context.Context, at api.Message, content outbox.Content) (api.Message, error) {
	shown, err := n.show(ctx, at, content)
	return api.Message{Channel: shown.Channel, TS: shown.TS}, err
}

func (n Notifier) show(ctx context.Context, at api.Message, content outbox.Content) (send.Place, error) {
	// What nobody is waiting for lets all else go first.
	unhurried := n.slack.Yielding()
	switch content := content.(type) {
	case outbox.Notice:
		if at.TS == "" {
			content.To.Channel = at.Channel
			return n.post(ctx, content)
		}
		// A click in the Home tab has its author's ID for a channel, and Slack answers with that of the direct messages.
		by := content.Operation.Spec.By
		return put(ctx, n.slack, at, view.Change(content.Operation, at.Channel != by.Channel && by.Channel != by.User))
	case outbox.Answered:
		if at.Purpose == api.PurposeDrift {
			return put(ctx, n.slack, at, view.DriftOver(content.Operation))
		}
		return put(ctx, n.slack, at, view.ReminderAnswered(content.Operation))
	case window.Miss:
		return n.postMiss(ctx, content)
	case remedy.Manifest:
		return n.postManifest(ctx, content.Removal, content.Text)
	case *alert.Batch:
		words := view.Alert
		if content.Burst {
			words = view.Burst
		}
		return put(ctx, unhurried, at, view.WithMentions(words(content.Alerts), content.Mentions))
	case alert.Digest:
		return put(ctx, unhurried, at, view.Digest(content.Open, content.Held))
	case admission.Rejection:
		return put(ctx, unhurried, at, view.Rejection(content))
	case outbox.Fault:
		return put(ctx, unhurried, at, view.Fault(content))
	}
	return send.Place{}, fmt.Errorf("no message for a %T", content)
}

// put posts a message in a channel, or edits the one that is there.
func put(ctx context.Context, slack *send.Client, at api.Message, message view.Message) (send.Place, error) {
	place := send.Place{Channel: at.Channel, TS: at.TS}
	if place.TS != "" {
		return place, slack.Edit(ctx, place, message)
	}
	return slack.Post(ctx, place, message)
}

func (n Notifier) postMiss(ctx context.Context, miss window.Miss) (send.Place, error) {
	by := miss.Schedule.Spec.By
	posted, err := n.reach(ctx, outbox.Notice{To: by}, send.Place{Channel: by.Channel}, view.Missed(miss))
	if send.CannotPostThere(err) {
		return posted, nil // the Schedule's status says it too, and there is nobody left to tell
	}
	return posted, err
}
