package notify

import (
	"cmp"
	"context"

	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/change/refusal"
)

// postEdit announces an Edit in its author's channel, or else to its author. That message is never edited.
func (n Notifier) postEdit(ctx context.Context, notice outbox.Notice) (send.Place, error) {
	op := notice.Operation
	message, place := view.Edited(op), send.Place{Channel: notice.To.Channel, TS: cmp.Or(op.Spec.Edit.Thread, op.Spec.Thread)}
	if tolerance := op.Spec.Edit.Tolerance; tolerance != nil {
		message = view.ToleranceSet(op, n.thresholds(tolerance.Object))
	}
	if manifest := op.Status.Message(api.PurposeManifest); manifest != nil {
		place.TS = cmp.Or(place.TS, manifest.TS)
	}
	posted, err := n.slack.Post(ctx, place, message)
	if !send.CannotPostThere(err) {
		return posted, err
	}
	if n.reply != nil && n.reply.Channel() == place.Channel && n.reply.InChannel(ctx, message) == nil {
		return send.Place{Channel: place.Channel}, nil
	}
	return n.reachOwner(ctx, notice, message)
}

func (n Notifier) postManifest(ctx context.Context, op *api.Operation, manifest string) (send.Place, error) {
	saved, fits := view.SavedManifest(op, manifest)
	if !fits {
		return send.Place{}, refusal.New("Its manifest is too long to save in Slack, so I removed nothing. To do it by hand:")
	}
	posted, err := n.slack.Post(ctx, send.Place{Channel: op.Spec.By.Channel, TS: cmp.Or(op.Spec.Edit.Thread, op.Spec.Thread)}, saved)
	if err != nil {
		n.log.WarnContext(ctx, "could not save a manifest", "operation", op.Name, "error", err)
		return send.Place{}, refusal.New("I could not save its manifest here, so I removed nothing. Ask in a channel that I am in, or " +
			"do it by hand:")
	}
	return posted, nil
}
