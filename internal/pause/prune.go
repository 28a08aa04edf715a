package pause

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/parallel"
)

// keepAtLeast outlasts every second delivery of a request, which only its record can recognise.
const keepAtLeast = 15 * time.Minute

// stepPrune deletes the Operations that have ended and are too old or too many.
func (s *Service) stepPrune(ctx context.Context, _ string) (time.Duration, error) {
	ended := slices.DeleteFunc(s.operations.All(), func(op *api.Operation) bool {
		return op.Status.Phase == api.PhaseRunning || Open(op) || len(s.pauses.With(op.Name)) > 0
	})
	doomed, again := prunable(ended, s.config.Current().History, time.Now())
	return again, parallel.Each(len(doomed), func(i int) error { return s.delete(ctx, doomed[i]) })
}

// prunable picks what to delete now, and says how soon there will be more.
func prunable(ended []*api.Operation, settings config.History, now time.Time) (doomed []*api.Operation, next time.Duration) {
	slices.SortFunc(ended, func(a, b *api.Operation) int { return endedAt(b).Compare(endedAt(a)) })
	for rank, op := range ended {
		keep := settings.MaxAge.Duration
		if rank >= int(settings.MaxRecords) && !unfinished(op) {
			keep = 0
		}
		floor := keepAtLeast
		if op.Spec.Action == api.ActionPost {
			floor = 24 * time.Hour // its record is what keeps a rejection from being posted again that day
		}
		if left := endedAt(op).Add(max(keep, floor)).Sub(now); left > 0 {
			next = kube.Soonest(next, left)
		} else {
			doomed = append(doomed, op)
		}
	}
	return doomed, next
}

func endedAt(op *api.Operation) time.Time {
	last := op.Spec.AskedAt.Time
	for _, result := range op.Status.Results {
		if result.Ending != nil && result.Ending.At.After(last) {
			last = result.Ending.At.Time
		}
	}
	return last
}

func (s *Service) delete(ctx context.Context, op *api.Operation) error {
	err := s.records.Operations.Delete(ctx, op.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &op.UID}})
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("delete the record %s: %w", op.Name, err)
	}
	return nil
}
