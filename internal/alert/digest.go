package alert

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/kube"
)

// digestWithin is how late a digest may still be posted, after a restart or an outage.
const digestWithin = time.Hour

// runDigests looks at the clock each minute, the finest that a schedule can say.
func (e *engine) runDigests(ctx context.Context) {
	var done time.Time
	for kube.Sleep(ctx, time.Until(time.Now().Truncate(time.Minute).Add(time.Minute))) {
		due := lastDue(e.Config.Current().Alerts.Digest, time.Now())
		if !due.After(done) {
			continue
		}
		if err := e.postDigests(ctx, due); err != nil {
			e.Log.WarnContext(ctx, "will retry", "key", "digest", "error", err)
			continue
		}
		done = due
	}
}

// lastDue is the latest occurrence that is still worth posting, or the zero time.
func lastDue(digest *config.Digest, now time.Time) time.Time {
	var due time.Time
	if digest == nil {
		return due
	}
	for next := digest.Next(now.Add(-digestWithin)); !next.IsZero() && !next.After(now); next = digest.Next(next) {
		due = next
	}
	return due
}

func (e *engine) postDigests(ctx context.Context, due time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	channels := map[string]bool{}
	open, paused := map[string][]*api.Alert{}, map[string][]api.Held{}
	for _, alert := range e.alerts.matching(func(a *api.Alert) bool { return a.Open() && a.Status.Silence == nil }) {
		for _, channel := range alert.Spec.Channels {
			channels[channel], open[channel] = true, append(open[channel], alert)
		}
	}
	for _, pause := range e.Pauses.Held() {
		for _, channel := range config.ChannelsForHolds(e.Config.Current().Alerts, e.Fleet[pause.Object.Cluster].Inventory.Address(pause.Object)) {
			channels[channel], paused[channel] = true, append(paused[channel], pause)
		}
	}
	var errs []error
	for channel := range channels {
		errs = append(errs, e.Poster.PostOnce(ctx, fmt.Sprint("digest/", due.Unix()), channel, func(ctx context.Context) error {
			return e.Notifier.PostDigest(ctx, channel, open[channel], paused[channel])
		}))
	}
	return errors.Join(errs...)
}
