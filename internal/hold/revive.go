package hold

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/k8s"
)

// A hold can outlast its record: its object is re-created with its annotations, or an earlier release has hidden it under another.

// gone ends the holds of an object that has been deleted, but for those that a new object of its name still shows.
func (f *follower) gone(ctx context.Context, object api.ObjectRef, records []*api.Pause) (time.Duration, error) {
	if busy, err := f.journal.Busy(ctx, object); busy || err != nil {
		return time.Second, err
	}
	successor, err := f.objects.fleet[object.Cluster].Live.Scaler(ctx, object.Named())
	if err != nil && !errors.Is(err, k8s.ErrGone) {
		return 0, err
	}
	var errs []error
	for _, record := range records {
		if successor == nil || !successor.Held() || !lists(successor.HoldAnnotations(), record.Spec.Operation) {
			errs = append(errs, f.end(ctx, record, endingOutside(&record.Spec.Hold, nil)))
			continue
		}
		moved := &api.Pause{Spec: *record.Spec.DeepCopy(), Status: record.Status}
		moved.Spec.Object.UID = successor.UID
		if err = f.keeper.reopen(ctx, moved, false); err == nil {
			err = f.records.Delete(ctx, record)
		}
		errs = append(errs, err)
	}
	return 0, errors.Join(errs...)
}

// revivable returns the record that a hold without a stored one should have, or nil.
func (f *follower) revivable(object api.ObjectRef, one Standing) *api.Pause {
	if one.hidden {
		return one.record
	}
	op := f.journal.Cached(entry(one.Pause.Written).operation())
	i := indexByName(op, object)
	if i < 0 || !op.Spec.Targets[i].Hold.Same(&one.Pause.Hold) {
		return nil
	}
	target, ending := op.Spec.Targets[i], op.Status.Results[i].Ending
	// With no ending, an earlier try at this was cut short, or someone has deleted the record.
	cutShort := ending == nil && one.record == nil && target.Object == object && op.Status.Results[i].Written()
	if !cutShort && (ending == nil || ending.Cause != api.CauseDeleted && ending.Cause != api.CauseCovered) {
		return nil
	}
	target.Object = object
	record := newRecord(op, &target)
	record.Spec.Terms, record.Spec.Earlier = op.Terms(i), nil
	return record
}

// indexByName finds the started target that has an object's name, or returns -1. op may be nil.
func indexByName(op *api.Operation, object api.ObjectRef) int {
	if op == nil || op.Status.StartedAt == nil {
		return -1
	}
	return slices.IndexFunc(op.Spec.Targets, func(target api.Target) bool { return target.Object.Named() == object.Named() })
}

func (f *follower) revive(ctx context.Context, object api.ObjectRef, one Standing) error {
	if record := f.revivable(object, one); record != nil {
		return f.keeper.reopen(ctx, record, one.Overridden)
	}
	return nil
}
