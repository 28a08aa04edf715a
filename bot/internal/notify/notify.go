// Package notify decides where in Slack each notice goes.
package notify

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/alert/remedy"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/config"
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

// Post implements outbox.Notifier.
func (n Notifier) Post(ctx context.Context, notice outbox.Notice) (api.Message, error) {
	posted, err := n.post(ctx, notice)
	return api.Message{Channel: posted.Channel, TS: posted.TS}, err
}

func (n Notifier) post(ctx context.Context, notice outbox.Notice) (send.Place, error) {
	op, channel := notice.Operation, send.Place{Channel: notice.To.Channel}
	switch notice.Purpose {
	case api.PurposeChange:
		if op.Spec.Edit != nil {
			return n.postEdit(ctx, notice)
		}
		return n.postChange(ctx, notice)
	case api.PurposeReminder:
		return n.reach(ctx, notice, channel, view.Reminder(notice.Due))
	case api.PurposeWarning:
		return n.reach(ctx, notice, channel, view.Warning(notice.Due))
	case api.PurposeOutage:
		return n.reach(ctx, notice, channel, view.Outage(notice.Due))
	case api.PurposeEscalation:
		return n.slack.Post(ctx, channel, view.Escalation(notice.Due))
	case api.PurposeDrift:
		return n.reach(ctx, notice, channel, view.Drift(op, notice.Targets))
	case api.PurposeLost:
		return n.reach(ctx, notice, channel, view.Lost(op, notice.Targets))
	case api.PurposeDropped:
		return n.reach(ctx, notice, channel, view.Dropped(op, notice.To.User, notice.Targets))
	case api.PurposeStalled:
		return n.reach(ctx, notice, thread(op), view.Stalled(op, notice.Targets))
	case api.PurposeDrained:
		return n.reach(ctx, notice, thread(op), view.Drained(op))
	case api.PurposeReady:
		return n.reach(ctx, notice, thread(op), view.Ready(op, notice.Targets))
	case api.PurposeOverload:
		return n.reach(ctx, notice, channel, view.Overload(op, notice.To.User, notice.Targets))
	case api.PurposeOverruled:
		return n.reachOwner(ctx, notice, view.Overruled(op, notice.To.User, notice.Targets))
	case api.PurposeFailure:
		return n.postFailure(ctx, notice)
	case api.PurposeHealth, api.PurposeManifest: // no outbox posts these
	}
	return send.Place{}, fmt.Errorf("no message for the purpose %q", notice.Purpose)
}

func thread(op *api.Operation) send.Place {
	change := op.Status.Message(api.PurposeChange)
	if change.Channel == op.Spec.By.Channel && op.Spec.Thread != "" {
		return send.Place{Channel: change.Channel, TS: op.Spec.Thread}
	}
	return send.Place{Channel: change.Channel, TS: change.TS}
}

// reach moves on only from a place that is closed to the bot. Any other failure is for the caller to retry.
func (n Notifier) reach(ctx context.Context, notice outbox.Notice, first send.Place, message view.Message) (send.Place, error) {
	posted, err := n.slack.PostFor(ctx, notice.To.User, first, message)
	if !send.CannotPostThere(err) {
		return posted, err
	}
	posted, err = n.reachOwner(ctx, notice, message)
	if err != nil || len(notice.Due) == 0 {
		return posted, err
	}
	// A mention in somebody else's direct messages reaches nobody.
	for _, other := range notice.Due[0].Record.Spec.Notify {
		if !config.MemberID(other).IsUserGroup() && other != notice.To.User {
			if _, err := n.slack.Post(ctx, send.Place{Channel: other}, message); err != nil {
				n.log.WarnContext(ctx, "could not copy a reminder", "user", other, "error", err)
			}
		}
	}
	return posted, nil
}

func (n Notifier) reachOwner(ctx context.Context, notice outbox.Notice, message view.Message) (send.Place, error) {
	posted, err := send.Place{}, error(&send.RejectedError{Method: "chat.postMessage", Code: "user_not_found"})
	if notice.To.User != "" { // the author of a pause may be outside Slack
		posted, err = n.slack.PostFor(ctx, notice.To.User, send.Place{Channel: notice.To.User}, message)
	}
	for _, channel := range notice.Fallback {
		if send.CannotPostThere(err) {
			posted, err = n.slack.Post(ctx, send.Place{Channel: channel}, view.WithRerouteNote(message, notice.To))
		}
	}
	return posted, err
}

func (n Notifier) postChange(ctx context.Context, notice outbox.Notice) (send.Place, error) {
	op, by := notice.Operation, notice.To
	posted, err := n.slack.PostFor(ctx, by.User, send.Place{Channel: by.Channel, TS: op.Spec.Thread}, view.Change(op, false))
	if !send.CannotPostThere(err) {
		return posted, err
	}
	if n.reply != nil && n.reply.Channel() == by.Channel {
		if err := n.reply.InChannel(ctx, view.NotInChannel(op)); err != nil {
			n.log.WarnContext(ctx, "could not tell the channel about a change", "operation", op.Name, "error", err)
		}
	}
	return n.reachOwner(ctx, notice, view.Change(op, true))
}

func (n Notifier) postFailure(ctx context.Context, notice outbox.Notice) (send.Place, error) {
	show := view.Failure
	if notice.Operation.Spec.Edit != nil {
		show = view.EditFailure
	}
	if n.reply != nil {
		return send.Place{}, n.reply.Privately(ctx, show(notice.Operation))
	}
	return n.reachOwner(ctx, notice, show(notice.Operation))
}

// Edit implements outbox.Notifier.
func (n Notifier) Edit(ctx context.Context, message api.Message, op *api.Operation) error {
	at := send.Place{Channel: message.Channel, TS: message.TS}
	if message.Purpose == api.PurposeDrift {
		return n.slack.Edit(ctx, at, view.DriftOver(op))
	}
	if message.Purpose != api.PurposeChange {
		return n.slack.Edit(ctx, at, view.ReminderAnswered(op))
	}
	by := op.Spec.By // a click in the Home tab has its author's ID for a channel, and Slack answers with that of the direct messages
	return n.slack.Edit(ctx, at, view.Change(op, message.Channel != by.Channel && by.Channel != by.User))
}

// PostMissed implements window.Notifier.
func (n Notifier) PostMissed(ctx context.Context, schedule *api.Schedule, miss window.Miss) error {
	by := schedule.Spec.By
	_, err := n.reach(ctx, outbox.Notice{To: by}, send.Place{Channel: by.Channel}, view.Missed(schedule, miss))
	if send.CannotPostThere(err) {
		return nil // the Schedule's status says it too, and there is nobody left to tell
	}
	return err
}
