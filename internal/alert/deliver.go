package alert

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

const (
	// gather lets findings that settle together be seen together.
	gather = 300 * time.Millisecond
	// A channel gets this many messages at once, and one more each refill. Beyond that, findings are a burst.
	singles = 10
	refill  = 6 * time.Second
	// A burst's message holds so many findings and so much of their names, and takes latecomers for a while.
	pageAlerts  = 100
	pageText    = 6000
	pageOpenFor = 30 * time.Second
	// stepFor leaves a step time to note what it has posted.
	stepFor = 10 * time.Second
)

// outbox is what is remembered of one channel. Only that channel's step uses it.
type outbox struct {
	singles *rate.Limiter
	// page is the latest message of a burst.
	page    string
	pagedAt time.Time
	// unnoted holds the Alerts whose message the API server has not been told of.
	unnoted []*api.Alert
}

// shows sums up what a message shows of an Alert.
func shows(alert *api.Alert) string {
	visible := api.Alert{Spec: alert.Spec, Status: alert.Status}
	visible.Spec.Channels, visible.Status.Posts = nil, nil
	encoded, _ := json.Marshal(visible) // plain data, which came from JSON
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:8])
}

func (e *engine) deliver(alert *api.Alert) {
	for _, channel := range alert.Spec.Channels {
		e.channels.AddAfter(channel, gather)
	}
	for _, post := range alert.Status.Posts {
		e.channels.AddAfter(post.Channel, gather)
	}
}

func (e *engine) outbox(channel string) *outbox {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.outboxes[channel] == nil {
		e.outboxes[channel] = &outbox{singles: rate.NewLimiter(rate.Every(refill), singles)}
	}
	return e.outboxes[channel]
}

// letter is one message to post, or with a TS to edit, and every Alert that it shows.
type letter struct {
	api.Post
	alerts []*api.Alert
}

// stepChannel posts what a channel is owed, and then edits what has gone out of date.
func (e *engine) stepChannel(ctx context.Context, channel string) (time.Duration, error) {
	box, began := e.outbox(channel), time.Now()
	if err := e.note(ctx, box, box.unnoted, nil); err != nil {
		return 0, err
	}
	for time.Since(began) < stepFor {
		next := box.next(channel, e.alerts.matching(func(a *api.Alert) bool { return a.PostIn(channel) != nil || owedTo(channel, a) }))
		if next == nil {
			return 0, nil
		}
		if err := e.send(ctx, box, next); err != nil {
			return 0, fmt.Errorf("tell %s of %d alerts: %w", channel, len(next.alerts), err)
		}
		if err := e.note(ctx, box, next.alerts, &next.Post); err != nil {
			return 0, err
		}
	}
	return time.Millisecond, nil
}

func owedTo(channel string, alert *api.Alert) bool {
	return alert.Open() && alert.Status.Silence == nil && slices.Contains(alert.Spec.Channels, channel) && alert.PostIn(channel) == nil
}

func (e *engine) send(ctx context.Context, box *outbox, next *letter) (err error) {
	var mentions []string
	for _, alert := range next.alerts {
		if spec, cluster := &alert.Spec, e.Fleet[alert.Spec.Object.Cluster]; cluster != nil && alert.Open() && alert.Status.Silence == nil {
			mentions = append(mentions,
				config.MentionsFor(e.Config.Current().Alerts, cluster.Inventory.Address(spec.Object), spec.Rule, config.Severity(spec.Severity), next.Channel)...)
		}
	}
	if next.TS != "" {
		return e.Notifier.EditAlerts(ctx, next.Post, next.alerts, mentions)
	}
	if next.TS, err = e.Notifier.PostAlerts(ctx, next.Channel, next.alerts, next.Burst, mentions); err != nil {
		return err
	}
	if next.Burst {
		box.page, box.pagedAt = next.TS, time.Now()
	} else {
		box.singles.Allow()
	}
	return nil
}

// note stores in each Alert that post shows it as given. With no post, it stores what memory holds.
func (e *engine) note(ctx context.Context, box *outbox, alerts []*api.Alert, post *api.Post) error {
	errs := make([]error, len(alerts))
	err := parallel.Each(len(alerts), func(i int) error {
		shown := alerts[i]
		if post != nil && shown.PostIn(post.Channel) != nil && shown.PostIn(post.Channel).Shows == shows(shown) {
			return nil
		}
		errs[i] = e.alerts.write(ctx, shown, true, func(alert *api.Alert) {
			if post != nil {
				others := slices.DeleteFunc(alert.Status.Posts, func(p api.Post) bool { return p.Channel == post.Channel })
				alert.Status.Posts = slices.Concat(others, []api.Post{{Channel: post.Channel, TS: post.TS, Burst: post.Burst, Shows: shows(shown)}})
			}
		})
		if !shown.Open() {
			e.objects.Add(shown.Spec.Object.Named()) // it may have been kept only for this edit
		}
		return errs[i]
	})
	box.unnoted = nil
	for i, alert := range alerts {
		if errs[i] != nil {
			box.unnoted = append(box.unnoted, alert)
		}
	}
	return err
}

// next picks the most pressing letter, or nil. alerts are those owed to the channel or posted in it, the worst first.
func (b *outbox) next(channel string, alerts []*api.Alert) *letter {
	var owed []*api.Alert
	var stale *letter
	posted, byGroup := map[string]*letter{}, map[string]*letter{}
	for _, alert := range alerts {
		post := alert.PostIn(channel)
		if post == nil {
			owed = append(owed, alert)
			continue
		}
		message := cmp.Or(posted[post.TS], &letter{Post: *post})
		message.alerts, posted[post.TS] = append(message.alerts, alert), message
		if alert.Spec.Group != "" && !post.Burst && alert.Open() { // nobody looks at a message that has been closed
			byGroup[alert.Spec.Group] = message
		}
		if post.Shows != shows(alert) {
			stale = cmp.Or(stale, message)
		}
	}
	if len(owed) == 0 {
		return stale
	}

	// Findings with one cause are one message however many they are, so they are no part of a burst.
	problems, members := 0, map[string]int{}
	for _, alert := range owed {
		if members[alert.Spec.Group]++; alert.Spec.Group == "" || members[alert.Spec.Group] == 1 {
			problems++
		}
	}
	grouped := func(a *api.Alert) bool {
		return a.Spec.Group != "" && (members[a.Spec.Group] > 1 || byGroup[a.Spec.Group] != nil)
	}
	bursting := time.Since(b.pagedAt) < pageOpenFor
	switch first := owed[0]; {
	case grouped(first):
		message := cmp.Or(byGroup[first.Spec.Group], &letter{Post: api.Post{Channel: channel}})
		message.alerts = append(message.alerts, slices.DeleteFunc(owed, func(a *api.Alert) bool { return a.Spec.Group != first.Spec.Group })...)
		return message
	case !bursting && b.singles.Tokens() >= float64(problems):
		return &letter{Post: api.Post{Channel: channel}, alerts: owed[:1]}
	}
	owed = slices.DeleteFunc(owed, grouped)
	if page := posted[b.page]; bursting && page != nil && page.fill(owed) {
		return page
	}
	page := &letter{Post: api.Post{Channel: channel, Burst: true}}
	page.fill(owed)
	return page
}

// fill adds as many alerts as a burst's message has room for, and reports whether that was any.
func (l *letter) fill(alerts []*api.Alert) bool {
	before, text := len(l.alerts), 0
	for i, alert := range slices.Concat(l.alerts, alerts) {
		if text += len(alert.Spec.Object.Path()); i >= before && i < pageAlerts && text <= pageText {
			l.alerts = append(l.alerts, alert)
		}
	}
	return len(l.alerts) > before
}
