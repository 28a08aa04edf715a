package window

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/kube"
)

// Writer is the request.Writer that adds, skips or removes a window.
type Writer struct {
	Store *api.Schedules
	Fleet fleet.Fleet
}

// Write implements request.Writer.
func (w Writer) Write(ctx context.Context, op *api.Operation, _ int) error {
	change, kind := op.Spec.Edit.Schedule, intent.Of(op).Kind
	if kind == intent.AddWindow {
		return w.add(ctx, change)
	}
	schedule, err := w.Store.Get(ctx, change.Name)
	switch {
	case err != nil, schedule == nil && kind == intent.RemoveWindow:
		return err
	case kind == intent.RemoveWindow:
		return w.Store.Delete(ctx, schedule)
	case schedule != nil:
		err = w.Store.Update(ctx, schedule, func(schedule *api.Schedule) error {
			if kind == intent.TakeWindow {
				schedule.Spec.By = op.Spec.By
				return nil
			}
			schedule.Spec.Skip = slices.DeleteFunc(schedule.Spec.Skip, func(skipped metav1.Time) bool {
				return skipped.Before(schedule.Status.LastStart) || skipped.Equal(change.Skip)
			})
			if kind == intent.SkipWindow {
				schedule.Spec.Skip = append(schedule.Spec.Skip, *change.Skip)
			}
			return nil
		})
	}
	if schedule == nil || errors.Is(err, api.ErrGone) {
		return errRemoved
	}
	return err
}

func (w Writer) add(ctx context.Context, change *api.ScheduleEdit) error {
	if over(change.Spec) {
		return refusal.New("That window is over by now, so I did not add it.")
	}
	err := w.Store.Save(ctx, &api.Schedule{ObjectMeta: metav1.ObjectMeta{Name: change.Name}, Spec: change.Spec})
	if errors.Is(err, api.ErrConflict) {
		return hasTwin(subjectOf(w.Fleet, change.Spec), change.Name)
	}
	return kube.WriteError(err)
}

// Look implements request.Writer.
func (w Writer) Look(ctx context.Context, op *api.Operation, _ int) (api.EditState, error) {
	change, kind := op.Spec.Edit.Schedule, intent.Of(op).Kind
	schedule, err := w.Store.Get(ctx, change.Name)
	switch {
	case err != nil:
		return "", err
	case kind == intent.RemoveWindow && schedule == nil,
		kind == intent.SkipWindow && schedule != nil && skips(schedule.Spec, change.Skip.Time),
		kind == intent.UnskipWindow && schedule != nil && !skips(schedule.Spec, change.Skip.Time),
		kind == intent.TakeWindow && schedule != nil && schedule.Spec.By == op.Spec.By,
		kind == intent.AddWindow && schedule != nil && schedule.Spec.By == change.Spec.By:
		return api.EditMade, nil
	case kind != intent.AddWindow && schedule == nil,
		kind == intent.AddWindow && over(change.Spec):
		return api.EditUnknown, nil // it may have been stored, and removed since
	}
	return api.EditPending, nil
}
