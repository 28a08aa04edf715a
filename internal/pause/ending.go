package pause

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/parallel"
	"github.com/kedabot/kedabot/k8s"
)

// over is a record whose pause has ended, and how.
type over struct {
	record *api.Pause
	ending api.Ending
}

// handOver makes the Pause records agree with the objects that op has just written to. It reads each record first
// and its object second, so that of two requests that race, the one that wrote last keeps the record.
func (s *Service) handOver(ctx context.Context, op *api.Operation, targets []*api.Target) error {
	ended, ours := make([]over, len(targets)), make([]bool, len(targets))
	err := parallel.Each(len(targets), func(i int) error {
		record, err := s.Pause(ctx, targets[i].Object)
		if err != nil {
			return err
		}
		live, err := s.annotations(ctx, targets[i].Object)
		if err != nil && !errors.Is(err, k8s.ErrGone) {
			return err
		}
		inForce := live[api.AnnotationOperation]
		if record != nil && record.Spec.Operation == inForce {
			return nil
		}
		ours[i], ended[i] = inForce == op.Name, over{record, endingBy(op, targets[i])}
		return nil
	})
	if err != nil {
		return err
	}
	if err := s.end(ctx, slices.DeleteFunc(ended, func(o over) bool { return o.record == nil })...); err != nil {
		return err
	}
	return parallel.Each(len(targets), func(i int) error {
		if !ours[i] {
			return nil
		}
		target := targets[i]
		_, err := s.records.Pauses.Create(ctx, &api.Pause{
			ObjectMeta: metav1.ObjectMeta{Name: api.PauseName(target.Object), Labels: map[string]string{labelOperation: op.Name}},
			Spec: api.PauseSpec{
				Object: target.Object, Hold: *target.Hold, Operation: op.Name, Terms: op.FirstTerms(target), Since: *op.Status.StartedAt,
				Written: annotationsFor(op, target), Before: target.Before, Earlier: target.Earlier, NotReady: target.NotReady,
			},
			Status: api.PauseStatus{Warned: op.Spec.Window != ""}, // a window that ends as planned is no news
		}, metav1.CreateOptions{})
		if err != nil {
			return fmt.Errorf("record the pause of %s: %w", target.Object.Path(), err)
		}
		return nil
	})
}

// endingBy is what a change does to the pause that it finds.
func endingBy(op *api.Operation, target *api.Target) api.Ending {
	ending := api.Ending{Cause: api.CauseReplaced, At: *op.Status.StartedAt, Operation: op.Name, By: &op.Spec.By, Automatic: op.Spec.Automatic}
	if target.Hold == nil || op.Spec.Action == api.ActionResume {
		ending.Cause = api.CauseResumed
	}
	return ending
}

// end notes how each pause ended in the Operation that made it, and only then deletes its record.
func (s *Service) end(ctx context.Context, ended ...over) error {
	byOperation := map[string][]over{}
	for _, o := range ended {
		byOperation[o.record.Spec.Operation] = append(byOperation[o.record.Spec.Operation], o)
	}
	names := slices.Collect(maps.Keys(byOperation))
	err := parallel.Each(len(names), func(n int) error {
		return s.amendOperation(ctx, names[n], func(op *api.Operation) {
			for _, o := range byOperation[op.Name] {
				if i := op.IndexOf(o.record.Spec.Object); i >= 0 && op.Status.Results[i].Ending == nil {
					op.Status.Results[i].Ending, op.Status.Results[i].Drift = &o.ending, nil
					copyTerms(op, o.record)
				}
			}
		})
	})
	if err != nil {
		return err
	}
	return parallel.Each(len(ended), func(i int) error {
		record := ended[i].record
		err := s.records.Pauses.Delete(ctx, record.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &record.UID}})
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return fmt.Errorf("delete the record %s: %w", record.Name, err)
		}
		return nil
	})
}

// operationKeys files op under each Operation whose annotations it found on its targets, and under its label.
func operationKeys(op *api.Operation) []string {
	var keys []string
	if op.Labels[api.LabelApplying] != "" {
		keys = append(keys, api.LabelApplying)
	}
	for i := range op.Spec.Targets {
		if name := op.Spec.Targets[i].Before[api.AnnotationOperation]; name != "" && !slices.Contains(keys, name) {
			keys = append(keys, name)
		}
	}
	return keys
}

// successor says how one of our own requests ended an Operation's pause of an object, or that one may be doing so.
func (s *Service) successor(operation string, object api.ObjectRef) (ending *api.Ending, pending bool) {
	for _, later := range s.operations.With(operation) {
		i := later.IndexOf(object)
		if i < 0 || later.Status.StartedAt == nil || !wellFormed(later) || later.Spec.Targets[i].Before[api.AnnotationOperation] != operation {
			continue
		}
		if later.Status.Results[i].Written() {
			return new(endingBy(later, &later.Spec.Targets[i])), false
		}
		pending = pending || later.Status.Results[i].State == api.StatePending
	}
	return nil, pending
}

// beingChanged reports whether one of our own requests is still at work on the object.
func (s *Service) beingChanged(ctx context.Context, object api.ObjectRef) (bool, error) {
	underWay, err := s.records.Operations.List(ctx, metav1.ListOptions{LabelSelector: api.LabelApplying})
	if err != nil {
		return false, fmt.Errorf("list the requests under way: %w", err)
	}
	return slices.ContainsFunc(underWay.Items, func(op api.Operation) bool { return op.IndexOf(object) >= 0 }), nil
}

// endingOf works out who ended a pause that is no longer on its object. It returns nil while that cannot be told yet.
// seen is nil if the object is gone.
func (s *Service) endingOf(operation string, object api.ObjectRef, seen *k8s.Observation) *api.Ending {
	switch ending, pending := s.successor(operation, object); {
	case ending != nil || pending:
		return ending
	case seen == nil:
		return &api.Ending{Cause: api.CauseDeleted, At: metav1.Now()}
	case seen.Manager == keda.FieldManager:
		return &api.Ending{Cause: api.CauseOutside, At: metav1.Now()}
	}
	return &api.Ending{Cause: api.CauseOutside, At: metav1.Now(), Manager: seen.Manager}
}

// dropNotes takes our annotations off an object whose pause is over. KEDA's keys are not ours to touch now.
func (s *Service) dropNotes(ctx context.Context, record *api.Pause, live map[string]string) {
	if live[api.AnnotationOperation] != record.Spec.Operation {
		return
	}
	if err := s.change(ctx, record.Spec.Object, k8s.Change{From: live, To: kedaKeys(live)}); err != nil {
		s.log.InfoContext(ctx, "left our annotations behind", "error", err, record.Spec.Object.LogAttr())
	}
}

// ChangedSince reports whether a person has paused or resumed the object after that time.
func (s *Service) ChangedSince(object api.ObjectRef, since time.Time) bool {
	return slices.ContainsFunc(s.operations.All(), func(later *api.Operation) bool {
		if !later.Started().After(since) || later.Spec.Automatic || later.Spec.Window != "" {
			return false
		}
		result := resultFor(later, object)
		return result != nil && result.Written()
	})
}
