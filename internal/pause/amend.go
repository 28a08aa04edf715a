package pause

import (
	"cmp"
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/parallel"
	"github.com/kedabot/kedabot/k8s"
)

// Amend records op, which extends pauses or takes them over, and changes their terms. If none of them can be
// changed any more, it returns ErrEnded.
func (s *Service) Amend(ctx context.Context, op *api.Operation, records []api.Pause, edit func(*api.Terms)) error {
	for i := range records {
		op.Spec.Edit.Objects = append(op.Spec.Edit.Objects, records[i].Spec.Object)
	}
	return s.Edit(ctx, op, func() error {
		amended := make([]bool, len(records))
		err := parallel.Each(len(records), func(i int) error {
			err := s.editPause(ctx, &records[i], func(record *api.Pause) bool { return amend(record, edit) })
			if amended[i] = err == nil; errors.Is(err, ErrEnded) {
				return nil
			}
			return err
		})
		if !slices.Contains(amended, true) {
			return cmp.Or(err, ErrEnded)
		}
		// The record is what counts. Admission may well refuse the notes on the object.
		if err := parallel.Each(len(records), func(i int) error { return s.renote(ctx, &records[i]) }); err != nil {
			s.log.InfoContext(ctx, "left our annotations out of date", "operation", op.Name, "error", err)
		}
		return err
	})
}

func amend(record *api.Pause, edit func(*api.Terms)) bool {
	if record.Status.Resuming {
		return false
	}
	before, now := record.Spec.Terms, metav1.Now()
	record.Spec.Window = ""
	switch edit(&record.Spec.Terms); {
	case !before.Until.Equal(record.Spec.Until):
		record.Status = api.PauseStatus{ExtendedAt: &now}
	case before.Owner != record.Spec.Owner && record.Status.Reminders > 0:
		// The new owner knows that it is overdue, and gets the shortest gap before they are reminded.
		record.Status.Reminders, record.Status.RemindedAt, record.Status.EscalatedTo = 1, &now, nil
	case before.Owner != record.Spec.Owner:
		record.Status.Warned = false
	}
	return true
}

func (s *Service) renote(ctx context.Context, record *api.Pause) error {
	live, err := s.annotations(ctx, record.Spec.Object)
	if err != nil || live[api.AnnotationOperation] != record.Spec.Operation {
		return err
	}
	return s.change(ctx, record.Spec.Object, k8s.Change{From: live, To: noted(live, record.Spec.Operation, record.Spec.Terms)})
}
