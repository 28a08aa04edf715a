package notify

import (
	"context"

	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/alert/admission"
	"github.com/kedabot/kedabot/internal/api"
)

// PostAlerts implements alert.Notifier.
func (n Notifier) PostAlerts(ctx context.Context, channel string, alerts []*api.Alert, burst bool, mentions []string) (string, error) {
	posted, err := n.slack.Yielding().Post(ctx, send.Place{Channel: channel}, view.WithMentions(alertMessage(alerts, burst), mentions))
	return posted.TS, err
}

// EditAlerts implements alert.Notifier.
func (n Notifier) EditAlerts(ctx context.Context, post api.Post, alerts []*api.Alert, mentions []string) error {
	message := view.WithMentions(alertMessage(alerts, post.Burst), mentions)
	return n.slack.Yielding().Edit(ctx, send.Place{Channel: post.Channel, TS: post.TS}, message)
}

func alertMessage(alerts []*api.Alert, burst bool) view.Message {
	if burst {
		return view.Burst(alerts)
	}
	return view.Alert(alerts)
}

// PostDigest implements alert.Notifier.
func (n Notifier) PostDigest(ctx context.Context, channel string, open []*api.Alert, held []api.Held) error {
	_, err := n.slack.Yielding().Post(ctx, send.Place{Channel: channel}, view.Digest(open, held))
	return err
}

// ShowHealth implements health.Notifier.
func (n Notifier) ShowHealth(ctx context.Context, message api.Message, headline string, cause error) (string, error) {
	at, shown := send.Place{Channel: message.Channel, TS: message.TS}, view.Note("✅ *Resolved*: "+headline)
	if cause != nil {
		shown = view.Trouble(headline, cause)
	}
	if at.TS != "" {
		return at.TS, n.slack.Yielding().Edit(ctx, at, shown)
	}
	posted, err := n.slack.Yielding().Post(ctx, at, shown)
	return posted.TS, err
}

// PostRejection implements admission.Notifier.
func (n Notifier) PostRejection(ctx context.Context, channel string, rejection admission.Rejection) error {
	_, err := n.slack.Yielding().Post(ctx, send.Place{Channel: channel}, view.Rejection(rejection))
	return err
}
