package pause

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/parallel"
	"github.com/kedabot/kedabot/k8s"
)

// An automatic resume that is blocked is tried again soon at first, and then less often.
const (
	firstResumeRetry = 5 * time.Second
	lastResumeRetry  = 30 * time.Second
)

// resume lifts, unattended, pauses whose time is up, and notes in each other one what stands in the way.
// It runs as an Operation like any other, so a crash at any point is recovered from in the same way.
func (s *Service) resume(ctx context.Context, records []*api.Pause) error {
	first := records[0].Spec
	op := &api.Operation{Spec: api.OperationSpec{Action: api.ActionResume, By: first.Owner, AskedAt: metav1.Now(), Automatic: true, Undoes: first.Operation}}
	if made := s.cachedOperation(first.Operation); made != nil {
		op.Spec.Bulk, op.Spec.Window = made.Spec.Bulk, made.Spec.Window
	}
	targets, obstacles := make([]*api.Target, len(records)), make([]*api.Obstacle, len(records))
	err := parallel.Each(len(records), func(i int) (err error) {
		if targets[i], obstacles[i] = s.planResume(ctx, &op.Spec, records[i]); targets[i] == nil {
			return nil
		}
		// From here on an extension is refused. One that came first wins.
		err = s.editPause(ctx, records[i], func(record *api.Pause) bool {
			record.Status.Resuming = true
			return record.Spec.Key() == first.Key()
		})
		if err != nil {
			targets[i] = nil
		}
		if errors.Is(err, ErrEnded) {
			return nil
		}
		return err
	})
	identity := first.Key()
	for i, target := range targets {
		if target != nil {
			op.Spec.Targets, identity = append(op.Spec.Targets, *target), identity+" "+string(records[i].UID)
		}
	}
	if op.Name = api.OperationName(identity); len(op.Spec.Targets) > 0 {
		err = errors.Join(err, s.attempt(ctx, op))
	}
	return errors.Join(err, parallel.Each(len(records), func(i int) error {
		if result := resultFor(op, records[i].Spec.Object); result != nil && result.Failure != nil {
			obstacles[i] = passing(records[i], *result.Failure)
		}
		if obstacles[i] == nil {
			return nil
		}
		return s.mark(ctx, records[i:i+1], func(status *api.PauseStatus) { status.Resuming, status.Obstacle = false, obstacles[i] })
	}))
}

// attempt starts op, or reads what came of it before a crash. One that changed nothing is no history, and is
// deleted so that the next try can have its name.
func (s *Service) attempt(ctx context.Context, op *api.Operation) error {
	err := s.Start(ctx, op, nil)
	if err != nil {
		stored, readErr := s.Operation(ctx, op.Name)
		if op.Status.StartedAt = nil; stored == nil || !errors.Is(err, ErrHandled) {
			return errors.Join(err, readErr)
		}
		*op = *stored
	}
	if slices.ContainsFunc(op.Status.Results, func(r api.Result) bool { return r.State != api.StateFailed }) {
		return nil
	}
	return s.delete(ctx, op)
}

// passing is an obstacle that may go away by itself.
func passing(record *api.Pause, failure api.Failure) *api.Obstacle {
	retryAt := time.Now().Add(min(max(time.Since(record.Spec.Until.Time)/4, firstResumeRetry), lastResumeRetry))
	return &api.Obstacle{Failure: failure, RetryAt: &metav1.Time{Time: retryAt}}
}

// planResume returns what to write, or why not. It returns neither for a pause that is over.
func (s *Service) planResume(ctx context.Context, spec *api.OperationSpec, record *api.Pause) (*api.Target, *api.Obstacle) {
	decline := func(why string) (*api.Target, *api.Obstacle) {
		return nil, &api.Obstacle{Failure: api.Failure{Summary: why}}
	}
	looking, cancel := context.WithTimeout(ctx, lookWithin)
	defer cancel()
	status, err := s.Status(looking, record.Spec.Object)
	switch {
	case errors.Is(err, k8s.ErrGone), err == nil && (status.record == nil || status.record.UID != record.UID):
		return nil, nil
	case err != nil:
		return nil, passing(record, api.Failure{Summary: "I cannot reach it.", Quote: err.Error()})
	case !untouched(record, status.Seen):
		if busy, err := s.beingChanged(ctx, record.Spec.Object); busy || err != nil {
			return nil, nil
		}
		return decline("Its pause annotations are no longer what I wrote, and I undo only my own change.")
	}

	wanted, earlier := api.Target{Object: record.Spec.Object}, StillDue(record.Spec.Earlier)
	if len(earlier) > 0 {
		wanted.Hold, wanted.Terms = &earlier[0].Hold, earlier[0].Terms
	}
	target, err := s.planChange(ctx, spec, wanted, status)
	if err != nil {
		return decline(err.Error())
	}
	for _, question := range target.Questions {
		if surprising := question.Topic == api.TopicDropsToZero || question.Topic == api.TopicDeletesJobs; surprising && record.Spec.AutoResume != api.AutoResumeAlways {
			return decline(question.Text)
		}
	}
	if target.Questions = nil; len(earlier) > 0 {
		target.Write, target.HandsBack, target.Earlier = earlier[0].Write, earlier[0].Terms == nil, earlier[1:]
	}
	return &target, nil
}

// untouched reports whether the annotations are still our own. The same values may have been written again by another.
func untouched(record *api.Pause, seen *k8s.Observation) bool {
	shared := len(kedaKeys(record.Spec.Before)) > 0 // writing a value that is there leaves it with its manager
	return sameHold(seen.Annotations, record.Spec.Written) && seen.Annotations[api.AnnotationOperation] == record.Spec.Operation &&
		(shared || seen.Manager == "" || seen.Manager == keda.FieldManager)
}

// StillDue drops the earlier pauses whose own time is up.
func StillDue(earlier []api.EarlierPause) []api.EarlierPause {
	return slices.DeleteFunc(slices.Clone(earlier), func(e api.EarlierPause) bool {
		return e.Terms != nil && e.Terms.Until != nil && !e.Terms.Until.After(time.Now())
	})
}
