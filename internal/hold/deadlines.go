package hold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/scheduler"
)

// task is one thing that a deadline calls for. Its purpose is empty for the automatic resume.
type task struct {
	purpose api.Purpose
	// channel is where an escalation goes.
	channel string
}

// tasks says when each thing is next due for a pause. routes are the channels that look after its object.
func tasks(record *api.Pause, settings config.Reminders, routes []string, now time.Time) map[task]time.Time {
	due := map[task]time.Time{}
	spec, status := &record.Spec, &record.Status
	if status.Obstacle != nil && status.Obstacle.RetryAt != nil {
		due[task{}] = status.Obstacle.RetryAt.Time
	}
	if spec.Until == nil {
		return due
	}
	deadline := spec.Until.Time
	if spec.Hold.WarmUp && status.Obstacle != nil && status.ExtendedAt == nil {
		deadline = spec.Since.Time // its author is waiting for the resume
	}
	if spec.AutoResume != "" && status.Obstacle == nil {
		due[task{}] = deadline
		if !status.Warned && now.Before(deadline) {
			length := deadline.Sub(cmp.Or(status.ExtendedAt, &spec.Since).Time)
			due[task{purpose: api.PurposeWarning}] = deadline.Add(-min(settings.WarnBefore.Duration, length/2))
		}
		return due
	}
	last := cmp.Or(status.RemindedAt, spec.Until).Time
	due[task{purpose: api.PurposeReminder}] = scheduler.NextReminder(deadline, int(status.Reminders), last, settings.Repeat.Duration)
	for _, channel := range routes {
		if spec.Owned() && int(status.Reminders-status.Inherited) > int(settings.EscalateAfter) && channel != spec.Owner.Channel &&
			!slices.Contains(status.EscalatedTo, channel) {
			due[task{api.PurposeEscalation, channel}] = last
		}
	}
	return due
}

// sharedTask is a task that some pauses of one Operation have in common, so that a batch gets one message.
type sharedTask struct {
	task
	// terms holds all that such a message says of every one of them.
	terms     string
	reminders int32
	// audience names the channels that are told, with spaces between.
	audience string
}

func (t sharedTask) channels() []string { return strings.Fields(t.audience) }

const (
	// joinWithin is how long a script may take between two pauses of a batch that is already due, and still get one reminder.
	joinWithin = 3 * time.Second
	// audienceEvery is how often a pause that nobody can be told of is looked at again.
	audienceEvery = time.Minute
)

// deadlines does what the deadlines of pauses call for.
type deadlines struct {
	records  *records
	journal  *journal.Journal
	outbox   *outbox.Outbox
	config   *config.Live
	reminder *reminder
	expirer  *expirer
	log      *slog.Logger
}

// due groups the records by what is due for them now, and says how soon something else will be.
func (d *deadlines) due(ctx context.Context, records []*api.Pause) (due map[sharedTask][]*api.Pause, next time.Duration) {
	due = map[sharedTask][]*api.Pause{}
	now := time.Now()
	for _, record := range records {
		if quiet := record.CreationTimestamp.Add(joinWithin); !record.Spec.Owned() && quiet.After(now) {
			return nil, quiet.Sub(now)
		}
	}
	for _, record := range records {
		spec := &record.Spec
		times := tasks(record, d.config.Current().Reminders, d.outbox.Routes(spec.Object), now)
		if record.Status.Obstacle == nil && warm(d.journal.Cached(spec.Operation), record, now) {
			times = map[task]time.Time{{}: now}
		}
		for task, at := range times {
			if at.After(now) {
				next = kube.Soonest(next, at.Sub(now))
				continue
			}
			shared := d.share(ctx, task, record)
			if shared.audience == "" && task.purpose != "" {
				next = kube.Soonest(next, audienceEvery)
				continue
			}
			due[shared] = append(due[shared], record)
		}
	}
	return due, next
}

// share adds to a task what must be the same for two pauses to share its message.
func (d *deadlines) share(ctx context.Context, task task, record *api.Pause) sharedTask {
	spec := &record.Spec
	shared := sharedTask{
		task: task, terms: fmt.Sprint(spec.Key(), spec.Owner.Channel, spec.Notify, spec.Reason),
		audience: cmp.Or(task.channel, spec.Owner.Channel),
	}
	if task.purpose == api.PurposeReminder {
		shared.reminders = record.Status.Reminders
	}
	if !spec.Owned() {
		channels, err := d.outbox.Audience(ctx, spec.Object)
		if err != nil {
			d.log.WarnContext(ctx, "cannot tell whom to remind", "error", err, spec.Object.LogAttr())
		}
		shared.audience = strings.Join(channels, " ")
	}
	return shared
}

// step deals with the pauses of one Operation.
func (d *deadlines) step(ctx context.Context, operation string) (time.Duration, error) {
	due, again := d.due(ctx, d.records.Cache.With(operation))
	var errs []error
	// A resume comes first, since it makes the rest needless.
	for _, next := range slices.SortedFunc(maps.Keys(due), func(a, b sharedTask) int { return cmp.Compare(a.purpose, b.purpose) }) {
		run := func() error { return d.run(ctx, operation, next) }
		var err error
		if next.purpose == "" {
			err = run()
		} else {
			err = d.outbox.InTurn(next.channels()[0], run)
		}
		switch {
		case errors.Is(err, outbox.ErrBusy):
			again = kube.Soonest(again, outbox.RetryBusy())
		case err != nil:
			errs = append(errs, err)
		default:
			again = kube.Soonest(again, time.Second) // it may have been put off
		}
	}
	return again, errors.Join(errs...)
}

// run reads the records again, live, and does the task for those that it is still due for.
func (d *deadlines) run(ctx context.Context, operation string, next sharedTask) error {
	records, err := d.records.of(ctx, operation)
	if err != nil {
		return err
	}
	switch due, _ := d.due(ctx, records); {
	case len(due[next]) == 0:
		return nil
	case next.purpose == "":
		return d.expirer.expire(ctx, next, due[next])
	default:
		return d.reminder.remind(ctx, next, due[next])
	}
}
