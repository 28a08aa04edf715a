package notify

import (
	"context"
	"fmt"

	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/config"
)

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
