package send

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/kedabot/kedabot/internal/kube"
)

// Watch checks regularly that Slack accepts the bot's token.
type Watch struct {
	Client  *Client
	answers atomic.Bool
}

// Answers is what the last check found.
func (w *Watch) Answers() bool { return w.answers.Load() }

// Start returns an error only for a wrong setting. An outage of Slack must not put the bot into a crash loop,
// whose backoff would delay reminders.
func (w *Watch) Start(ctx context.Context) error {
	_, err := w.Client.CheckToken(ctx)
	w.answers.Store(err == nil)
	switch rejected, is := errors.AsType[*RejectedError](err); {
	case is && rejected.Permanent():
		return fmt.Errorf("SLACK_BOT_TOKEN: %w", err)
	case hasStatus(err, http.StatusNotFound, http.StatusMethodNotAllowed):
		return fmt.Errorf("SLACK_API_URL is not Slack's API, whose address ends in /api/: %w", err)
	case err != nil:
		w.Client.Log.WarnContext(ctx, "cannot reach Slack yet: check SLACK_API_URL and the network", "error", err)
	}
	return nil
}

// Run repeats the check until ctx ends, so that a revoked token or a blocked network shows before a reminder fails.
func (w *Watch) Run(ctx context.Context) {
	for kube.Sleep(ctx, time.Minute) {
		_, err := w.Client.CheckToken(ctx)
		w.answers.Store(err == nil)
	}
}
