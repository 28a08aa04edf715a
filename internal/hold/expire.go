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
			obstacles[i] = transientObstacle(records[i], *result.Failure)
		}
		if obstacles[i] == nil {
			return nil
		}
		_, err := e.records.mark(ctx, records[i], func(status *api.PauseStatus) { status.Resuming, status.Obstacle = false, obstacles[i] })
		return err
	}))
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
	case errors.Is(err, k8s.ErrGone), err == nil && (status.record == nil || status.record.UID != record.UID):
		return nil, nil
	case err != nil:
		return nil, transientObstacle(record, api.Failure{Summary: "I cannot reach it.", Quote: err.Error()})
	case !untouched(record, status.Seen):
		if busy, err := e.journal.Busy(ctx, object); busy || err != nil {
			return nil, nil
		}
		if ownedByGit(status.Seen.Scaler) {
			return decline("Git owns its pause annotation, and would put it back. Remove it there.")
		}
		return decline("Its " + record.Spec.Hold.Noun() + " is no longer only what I wrote, and I undo only my own change.")
	}
	target := intent.Restoring(object, StillDue(record.Spec.Earlier))
	if err := e.planner.planFrom(ctx, wanted, &target, status); err != nil {
		return decline(err.Error())
	}
	if question := target.Asks(notAgreed(record, e.journal.Cached(record.Spec.Operation))...); question != nil {
		return decline(question.Text)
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

// untouched reports whether the annotations are still as they were recorded. The same values may have been written again by another.
func untouched(record *api.Pause, seen *k8s.Observation) bool {
	if record.Spec.Written[api.AnnotationOperation] == "" && seen.Annotations[api.AnnotationOperation] == "" { // made outside the bot
		return maps.Equal(seen.Annotations, record.Spec.Written) && !ownedByGit(seen.Scaler)
	}
	// Writing a value that is there leaves it with its manager.
	shared := len(keda.Holding(record.Spec.Before)) > 0 && !record.Spec.Hold.Limits()
	return sameHold(seen.Annotations, record.Spec.Written) && seen.Annotations[api.AnnotationOperation] == record.Spec.Operation &&
		(shared || outsider(seen.Manager) == "")
}
