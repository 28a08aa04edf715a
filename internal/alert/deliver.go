package alert

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

const (
	// postDelay lets findings that settle at about the same time share a message.
	postDelay = 300 * time.Millisecond
	// A channel gets this many separate messages at once, and one more per refill. Further findings are listed together, as a burst.
	singles = 10
	refill  = 6 * time.Second
	// A burst's message is limited in findings and in the length of their names. Later findings can join it for pageOpenFor.
	pageAlerts  = 100
	pageText    = 6000
	pageOpenFor = 30 * time.Second
	// stepFor is how long a step keeps posting, which leaves it time to record what it has posted.
	stepFor = 10 * time.Second
)

// budget decides when a channel's alerts become a burst. Only that channel's step uses it.
type budget struct {
	singles *rate.Limiter
	// page is the latest message of a burst.
	page    string
	pagedAt time.Time
}

// shows is a digest of the parts of an Alert that its message shows.
func shows(alert *api.Alert) string {
	visible := api.Alert{Spec: alert.Spec, Status: alert.Status}
	visible.Spec.Channels, visible.Status.Posts = nil, nil
	return outbox.DigestOf(visible)
}

func (e *engine) deliver(alert *api.Alert) {
	for _, channel := range alert.Spec.Channels {
		e.channels.AddAfter(channel, postDelay)
	}
	for _, post := range alert.Status.Posts {
		e.channels.AddAfter(post.Channel, postDelay)
	}
}

func (e *engine) budgetOf(channel string) *budget {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.budgets[channel] == nil {
		e.budgets[channel] = &budget{singles: rate.NewLimiter(rate.Every(refill), singles)}
	}
	return e.budgets[channel]
}

// Batch is one message, and every Alert that it shows.
type Batch struct {
	Alerts []*api.Alert
	// Burst is true if it lists them in brief. Mentions are the user groups to notify.
	Burst    bool
	Mentions []string
	// ts is empty for one that is still to be posted.
	ts string
}

// Digest implements outbox.Content.
func (b *Batch) Digest() string {
	all := make([]string, len(b.Alerts))
	for i, alert := range b.Alerts {
		all[i] = shows(alert)
	}
	return outbox.DigestOf(all)
}

// stepChannel posts a channel's new alerts, and then edits its stale messages.
func (e *engine) stepChannel(ctx context.Context, channel string) (time.Duration, error) {
	allowance, began, key := e.budgetOf(channel), time.Now(), "alerts/"+channel
	if err := e.Poster.Flush(ctx, key); err != nil {
		return 0, err
	}
	for time.Since(began) < stepFor {
		next := allowance.next(channel, e.alerts.matching(func(a *api.Alert) bool { return a.PostIn(channel) != nil || pendingIn(channel, a) }))
		if next == nil {
			return 0, nil
		}
		next.Mentions = e.mentions(channel, next.Alerts)
		err := e.Poster.Keep(ctx, outbox.Post{
			Key: key, Message: api.Message{Channel: channel, TS: next.ts}, Content: next, Records: len(next.Alerts),
			Note: func(ctx context.Context, sent []api.Message) error {
				allowance.spend(next, sent[0].TS)
				return e.note(ctx, channel, next)
			},
		})
		if err != nil {
			return 0, fmt.Errorf("report %d alerts: %w", len(next.Alerts), err)
		}
	}
	return time.Millisecond, nil
}

func pendingIn(channel string, alert *api.Alert) bool {
	return alert.Open() && alert.Status.Silence == nil && slices.Contains(alert.Spec.Channels, channel) && alert.PostIn(channel) == nil
}

func (e *engine) mentions(channel string, alerts []*api.Alert) (groups []string) {
	settings := e.Config.Current().Alerts
	for _, alert := range alerts {
		if spec := &alert.Spec; alert.Open() && alert.Status.Silence == nil {
			address, severity := e.Fleet.Address(spec.Object), config.Severity(spec.Severity)
			groups = append(groups, config.MentionsFor(settings, address, spec.Rule, severity, channel)...)
		}
	}
	return groups
}

// note records in each Alert of a batch which message shows it, and with what content.
func (e *engine) note(ctx context.Context, channel string, sent *Batch) error {
	return parallel.Each(len(sent.Alerts), func(i int) error {
		shown := sent.Alerts[i]
		post := api.Post{Channel: channel, TS: sent.ts, Burst: sent.Burst, Shows: shows(shown)}
		if noted := shown.PostIn(channel); noted != nil && *noted == post {
			return nil
		}
		err := e.alerts.write(ctx, shown, func(alert *api.Alert) {
			alert.Status.Posts = append(slices.DeleteFunc(alert.Status.Posts, func(p api.Post) bool { return p.Channel == channel }), post)
		})
		if !shown.Open() {
			e.objects.Add(shown.Spec.Object.Named()) // it may have been kept only for this edit
		}
		return err
	})
}

// spend counts a batch that has been posted for the first time.
func (b *budget) spend(batch *Batch, ts string) {
	switch {
	case batch.ts != "":
	case batch.Burst:
		b.page, b.pagedAt = ts, time.Now()
	default:
		b.singles.Allow()
	}
	batch.ts = ts
}

// next picks the most urgent message to post or edit, or nil. alerts are the channel's pending and posted ones, the worst first.
func (b *budget) next(channel string, alerts []*api.Alert) *Batch {
	var pending []*api.Alert
	var stale *Batch
	posted, byGroup := map[string]*Batch{}, map[string]*Batch{}
	for _, alert := range alerts {
		post := alert.PostIn(channel)
		if post == nil {
			pending = append(pending, alert)
			continue
		}
		message := cmp.Or(posted[post.TS], &Batch{Burst: post.Burst, ts: post.TS})
		message.Alerts, posted[post.TS] = append(message.Alerts, alert), message
		if alert.Spec.Group != "" && !post.Burst && alert.Open() { // nobody looks at a message that has been closed
			byGroup[alert.Spec.Group] = message
		}
		if post.Shows != shows(alert) {
			stale = cmp.Or(stale, message)
		}
	}
	if len(pending) == 0 {
		return stale
	}

	// Findings with one cause are one message however many they are, so they are no part of a burst.
	problems, members := 0, map[string]int{}
	for _, alert := range pending {
		if members[alert.Spec.Group]++; alert.Spec.Group == "" || members[alert.Spec.Group] == 1 {
			problems++
		}
	}
	grouped := func(a *api.Alert) bool {
		return a.Spec.Group != "" && (members[a.Spec.Group] > 1 || byGroup[a.Spec.Group] != nil)
	}
	bursting := time.Since(b.pagedAt) < pageOpenFor
	switch first := pending[0]; {
	case grouped(first):
		message := cmp.Or(byGroup[first.Spec.Group], &Batch{})
		sameCause := slices.DeleteFunc(pending, func(a *api.Alert) bool { return a.Spec.Group != first.Spec.Group })
		message.Alerts = append(message.Alerts, sameCause...)
		return message
	case !bursting && b.singles.Tokens() >= float64(problems):
		return &Batch{Alerts: pending[:1]}
	}
	pending = slices.DeleteFunc(pending, grouped)
	if page := posted[b.page]; bursting && page != nil && page.fill(pending) {
		return page
	}
	page := &Batch{Burst: true}
	page.fill(pending)
	return page
}

// fill adds as many alerts as a burst's message has room for, and reports whether that was any.
func (b *Batch) fill(alerts []*api.Alert) bool {
	before, text := len(b.Alerts), 0
	for i, alert := range slices.Concat(b.Alerts, alerts) {
		if text += len(alert.Spec.Object.Path()); i >= before && i < pageAlerts && text <= pageText {
			b.Alerts = append(b.Alerts, alert)
		}
	}
	return len(b.Alerts) > before
}
