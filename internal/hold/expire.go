package hold

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/k8s"
)

// An automatic resume that is blocked is tried again soon at first, and then less often.
const (
	firstResumeRetry = 5 * time.Second
	lastResumeRetry  = 30 * time.Second
)

// expirer makes the automatic resumes. Each is an Operation like any other, so a crash is recovered from in the same way.
type expirer struct {
	records  *records
	reader   *Reader
	planner  *planner
	requests *Requests
	journal  *journal.Journal
}

// expire lifts pauses that share their terms and whose time is up, and notes in each other one what stands in the way.
func (e *expirer) expire(ctx context.Context, next sharedTask, records []*api.Pause) error {
	first := records[0].Spec
	made := e.journal.Cached(first.Operation)
	by := first.Owner
	by.Channel = cmp.Or(next.channels()...)
	wanted := intent.Intent{
		Kind: intent.Expire, By: by, Of: []string{first.Operation},
		Terms: api.Terms{Window: foundIn(records[0], made).Window}, Batch: len(records) > 1 || made != nil && intent.Of(made).Batch,
	}
	targets, obstacles := make([]*api.Target, len(records)), make([]*api.Obstacle, len(records))
	err := parallel.Each(len(records), func(i int) error {
		target, obstacle := e.plan(ctx, wanted, records[i])
		obstacles[i] = obstacle
		if target == nil {
			return nil
		}
		// From here on an extension is refused. One that came first wins.
		claimed, err := e.records.mark(ctx, records[i], func(status *api.PauseStatus) { status.Resuming = true })
		if claimed {
			targets[i] = target
		}
		return err
	})
	identity := []string{first.Key()}
	for i, target := range targets {
		if target != nil {
			wanted.Targets = append(wanted.Targets, *target)
			identity = append(identity, string(records[i].UID))
		}
	}
	var op *api.Operation
	if len(wanted.Targets) > 0 {
		var startErr error
		op, startErr = e.requests.StartOnce(ctx, api.OperationName(strings.Join(identity, " ")), wanted)
		err = errors.Join(err, startErr)
	}
	return errors.Join(err, parallel.Each(len(records), func(i int) error {
		if result := op.ResultFor(records[i].Spec.Object); result != nil && result.Failure != nil {
			if targets[i] != nil && e.overtaken(ctx, targets[i]) { // another hold of the set has changed, as when two are due at once
				_, err := e.records.mark(ctx, records[i], func(status *api.PauseStatus) { status.Resuming = false })
				return err
			}
			obstacles[i] = transientObstacle(records[i], *result.Failure)
		}
		if obstacles[i] == nil {
			return nil
		}
		_, err := e.records.mark(ctx, records[i], func(status *api.PauseStatus) { status.Resuming, status.Obstacle = false, obstacles[i] })
		return err
	}))
}

// overtaken reports whether an object's set has changed since a target was planned.
func (e *expirer) overtaken(ctx context.Context, target *api.Target) bool {
	live, err := e.reader.objects.annotations(ctx, target.Object)
	return err == nil && !maps.Equal(live, target.Before)
}

// transientObstacle is an obstacle that may go away by itself.
func transientObstacle(record *api.Pause, failure api.Failure) *api.Obstacle {
	retryAt := time.Now().Add(min(max(time.Since(cmp.Or(record.Spec.Until, &record.Spec.Since).Time)/4, firstResumeRetry), lastResumeRetry))
	return &api.Obstacle{Failure: failure, RetryAt: &metav1.Time{Time: retryAt}}
}

// plan returns what to write, or why not. It returns neither for a pause that is over, or that a request is at work on.
func (e *expirer) plan(ctx context.Context, wanted intent.Intent, record *api.Pause) (*api.Target, *api.Obstacle) {
	decline := func(why string) (*api.Target, *api.Obstacle) {
		return nil, &api.Obstacle{Failure: api.Failure{Summary: why}}
	}
	object := record.Spec.Object
	looking, cancel := context.WithTimeout(ctx, lookWithin)
	defer cancel()
	status, err := e.reader.Status(looking, object)
	switch {
	case errors.Is(err, k8s.ErrGone), err == nil && status.Set.of(record) == nil:
		return nil, nil
	case err != nil:
		return nil, transientObstacle(record, api.Failure{Summary: "I cannot reach it.", Quote: err.Error()})
	case !untouched(*status.Set.of(record), status.Seen.Scaler):
		if busy, err := e.journal.Busy(ctx, object); busy || err != nil {
			return nil, nil
		}
		if ownedByGit(status.Seen.Scaler) {
			return decline("Git owns its pause annotation, and would put it back. Remove it there.")
		}
		return decline("Its " + record.Spec.Hold.Noun() + " is no longer only what I wrote, and I undo only my own change.")
	}
	target := api.Target{Object: object}
	if err := e.planner.planFrom(ctx, wanted, &target, status); err != nil {
		return decline(err.Error())
	}
	topics := notAgreed(record, e.journal.Cached(record.Spec.Operation))
	// Someone has applied the limit's own value since, so the maximum from before may no longer be the object's.
	if record.Spec.Hold.Limits() && status.Seen.Scaler.LimitWriter() != "" {
		topics = append(topics, api.TopicAboveMax)
	}
	if question := target.Asks(topics...); question != nil && target.Effect().Pauses() {
		return decline("Then another pause would decide, and it would be " + Describe(target.Effect()) + ". " + question.Text)
	} else if question != nil {
		return decline(question.Text)
	}
	if e.planner.config.Current().AlertsOnly && target.Effect().Pauses() && !status.Seen.Hold.Pauses() {
		return decline("Then it would be paused again, and I am installed for alerts only.")
	}
	target.Questions = nil
	return &target, nil
}

// notAgreed lists the losses that the author of a pause has not accepted for its automatic end. made, which may be nil, made it.
func notAgreed(record *api.Pause, made *api.Operation) []api.Topic {
	spec, topics := &record.Spec, []api.Topic{api.TopicDeletesVolumes, api.TopicVolumesUnknown}
	// A window's author was never told of Jobs, although older records say "always".
	if spec.AutoResume != api.AutoResumeAlways || foundIn(record, made).Window != "" {
		topics = append(topics, api.TopicDeletesJobs)
	}
	asked := spec.Hold.WarmUp && made.ResultFor(spec.Object) != nil &&
		made.Spec.Targets[made.IndexOf(spec.Object)].Asks(api.TopicDropsToZero) != nil
	if !asked && spec.AutoResume != api.AutoResumeAlways && spec.AutoResume != api.AutoResumeIdle {
		topics = append(topics, api.TopicDropsToZero)
	}
	return topics
}

// untouched reports whether a hold is still as it was recorded. The same values may have been written again by another.
func untouched(one Standing, scaler *keda.Scaler) bool {
	spec := &one.record.Spec
	switch {
	case one.Pause.Outside:
		return false
	case one.Overridden || spec.Hold.Limits():
		return true
	case entry(one.Pause.Written).operation() == "": // it was made outside the bot
		return !ownedByGit(scaler)
	}
	// Writing a value that is there leaves it with its manager.
	return keda.IsPaused(spec.Object.Kind, spec.Before) || outsider(scaler.PauseWriter().Manager) == ""
}
