package window

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilcache "k8s.io/apimachinery/pkg/util/cache"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

const (
	// handOverEarly lets a window take over from one that ends as it starts, before that one resumes the workload.
	handOverEarly = 3 * time.Second
	// lookEvery bounds how long a change of the machine's clock goes unnoticed.
	lookEvery = time.Hour
	// retryEvery is the pace at which a start that was refused is tried again, and how long one may fail before its author hears.
	retryEvery = 30 * time.Second
	// settleEvery is the pace at which a start whose write had no clear answer is looked at.
	settleEvery = 2 * time.Second
)

// Miss is a start that has not paused its object.
type Miss struct {
	Schedule *api.Schedule
	Start    time.Time
	Why      string
	// Retrying is true if it will be tried again while the window lasts.
	Retrying bool
	// Unclear is true if it may have paused it after all, and been overwritten.
	Unclear bool
}

// Digest implements outbox.Content.
func (m Miss) Digest() string { return m.Why }

// errSettling is a start that has been recorded, and whose outcome is not known yet.
var errSettling = errors.New("the start has not settled")

// starter deals with each start once: it pauses the object, or tells the author why not.
type starter struct {
	Needs
	schedules *Schedules
	// starting keeps two windows of one object from racing.
	starting parallel.Locks
	// failingSince holds when each start first met an error.
	failingSince *utilcache.Expiring
}

func (s *starter) step(ctx context.Context, name string) (time.Duration, error) {
	schedule := s.Records.Cached(name)
	if schedule == nil {
		return 0, nil
	}
	window, err := Of(schedule.Spec)
	if hold := schedule.Spec.Hold; err != nil || (hold.Mode == api.ModeReplicas) != (hold.Replicas != nil) {
		s.Log.ErrorContext(ctx, "ignoring a damaged record", "schedule", name, "error", err)
		return 0, nil
	}
	now := time.Now()
	start, open := window.Open(now)
	if early, soon := window.Open(now.Add(handOverEarly)); soon && early.After(now) && len(s.schedules.holding(schedule.Spec)) > 0 {
		start, open = early, true
	}
	var again time.Duration
	if open {
		again = max(time.Until(start.Add(schedule.Spec.For.Duration)), time.Millisecond)
	}
	if next := window.Next(now); !next.IsZero() {
		again = kube.Soonest(again, time.Until(next)-handOverEarly, max(time.Until(next), time.Millisecond), lookEvery)
	}

	var retryIn time.Duration
	if overdue, found := lastOverdue(schedule, window, now); found {
		retryIn, err = s.handleStart(ctx, schedule, overdue, s.tooLate)
	}
	if open && due(schedule, start) && err == nil && retryIn == 0 {
		retryIn, err = s.handleStart(ctx, schedule, start, s.open)
	}
	if again == 0 && retryIn == 0 && err == nil {
		return 0, s.Records.Delete(ctx, schedule)
	}
	return kube.Soonest(again, retryIn), err
}

// attempt deals with a start that has no Operation. It returns nil if that has paused the object.
type attempt func(ctx context.Context, schedule *api.Schedule, start time.Time) (*Miss, error)

// handleStart notes what has come of a start, reports a miss once, and says how soon to come back to it.
func (s *starter) handleStart(ctx context.Context, schedule *api.Schedule, start time.Time, try attempt) (time.Duration, error) {
	live, err := s.Records.Get(ctx, schedule.Name)
	var miss *Miss
	if err == nil {
		if live == nil || !due(live, start) {
			return 0, nil
		}
		schedule = live
		miss, err = s.once(ctx, schedule, start, try)
	}
	switch {
	case errors.Is(err, errSettling):
		return settleEvery, nil
	case err != nil && s.failingFor(operationName(schedule, start)) < retryEvery:
		return 0, err
	case err != nil:
		miss = &Miss{Why: "It keeps failing: " + err.Error(), Retrying: true}
	case miss == nil:
		return 0, s.note(ctx, schedule, Miss{Start: start})
	}
	miss.Schedule, miss.Start = schedule, start
	miss.Retrying = miss.Retrying && time.Since(start) < schedule.Spec.For.Duration
	var again time.Duration
	if miss.Retrying {
		again = retryEvery
	}
	if retrying(schedule, start) {
		return again, s.note(ctx, schedule, *miss) // its author has been told
	}
	return again, s.Poster.Keep(ctx, outbox.Post{
		Key: operationName(schedule, start), Message: api.Message{Channel: schedule.Spec.By.Channel}, Content: *miss,
		Note: func(ctx context.Context, _ []api.Message) error {
			s.Log.WarnContext(ctx, "refused", "why", miss.Why, "schedule", schedule.Name, schedule.Spec.Object.LogAttr())
			note := api.Note{
				Event: api.EventWindowMissed, Object: schedule.Spec.Object, Summary: "the window `" + schedule.Name + "` did not start",
				Detail: miss.Why,
			}
			if miss.Unclear {
				note.Summary = "the window `" + schedule.Name + "` may not have started"
			}
			return errors.Join(s.Journal.Note(ctx, operationName(schedule, start), note), s.note(ctx, schedule, *miss))
		},
	})
}

func (s *starter) failingFor(key string) time.Duration {
	stored, _ := s.failingSince.Get(key)
	since, known := stored.(time.Time)
	if !known {
		since = time.Now()
	}
	s.failingSince.Set(key, since, 4*retryEvery)
	return time.Since(since)
}

func (s *starter) note(ctx context.Context, schedule *api.Schedule, miss Miss) error {
	status := api.ScheduleStatus{LastStart: &metav1.Time{Time: miss.Start}, Missed: miss.Why, Retrying: miss.Retrying}
	if retrying(schedule, miss.Start) && miss.Retrying {
		return nil // a write would wake this Schedule at once, and the cause may be worded anew each time
	}
	err := s.Records.Update(ctx, schedule.DeepCopy(), func(schedule *api.Schedule) error {
		schedule.Status = status
		return nil
	})
	if errors.Is(err, api.ErrGone) {
		return nil
	}
	return err
}

func operationName(schedule *api.Schedule, start time.Time) string {
	return api.OperationName(fmt.Sprint("window/", schedule.UID, "/", start.Unix()))
}

// once makes an attempt, unless an earlier one has left an Operation.
func (s *starter) once(ctx context.Context, schedule *api.Schedule, start time.Time, try attempt) (*Miss, error) {
	op, err := s.Journal.Get(ctx, operationName(schedule, start))
	switch {
	case err != nil:
		return nil, err
	case op == nil:
		return try(ctx, schedule, start)
	case len(op.In(api.StageFailed)) == len(op.Spec.Targets):
		if err := s.Journal.Delete(ctx, op); err != nil { // so that the next try can have its name
			return nil, err
		}
	}
	return missOf(op)
}

func missOf(op *api.Operation) (*Miss, error) {
	if op == nil || op.Has(api.StagePending) {
		return nil, errSettling
	}
	// Once some are held, the message about them names the others.
	if slices.ContainsFunc(op.Status.Results, func(result api.Result) bool { return result.Failure == nil }) {
		return nil, nil
	}
	failure := op.Status.Results[0].Failure
	return &Miss{Why: strings.TrimSpace(failure.Summary + " " + failure.Quote), Retrying: !failure.Unclear, Unclear: failure.Unclear}, nil
}
