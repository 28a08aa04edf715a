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

// Digest lists what is still open or held, for one channel.
type Digest struct {
	Due  time.Time
	Open []*api.Alert
	Held []api.Held
}

// Digest implements outbox.Content.
func (d Digest) Digest() string { return fmt.Sprint("digest/", d.Due.Unix()) }

// runDigests checks once a minute, which is the resolution of a cron schedule.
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
	digests := map[string]Digest{}
	for _, alert := range e.alerts.matching(func(a *api.Alert) bool { return a.Open() && a.Status.Silence == nil }) {
		for _, channel := range alert.Spec.Channels {
			digests[channel] = Digest{Due: due, Open: append(digests[channel].Open, alert)}
		}
	}
	for _, held := range e.Pauses.Held() {
		for _, channel := range config.ChannelsForHolds(e.Config.Current().Alerts, e.Fleet.Address(held.Object)) {
			digests[channel] = Digest{Due: due, Open: digests[channel].Open, Held: append(digests[channel].Held, held)}
		}
	}
	var errs []error
	for channel, digest := range digests {
		errs = append(errs, e.Announcer.Once(ctx, channel, digest))
	}
	return errors.Join(errs...)
}
