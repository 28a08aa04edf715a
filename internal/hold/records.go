package hold

import (
	"cmp"
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kedabot/kedabot/internal/api"
)

// These labels find the Pauses of one Operation, and of one object.
const (
	labelOperation = api.AnnotationOperation
	labelObject    = "kedabot.dev/object"
)

func labelsOf(spec *api.PauseSpec) map[string]string {
	return map[string]string{labelOperation: spec.Operation, labelObject: string(spec.Object.UID)}
}

// records reads and writes Pauses. Their cache tells what needs a look, and whatever is acted on is read again, live.
type records struct{ *api.Pauses }

// newRecord is the Pause that a target leaves.
func newRecord(op *api.Operation, target *api.Target) *api.Pause {
	terms := op.FirstTerms(target)
	record := &api.Pause{
		Spec: api.PauseSpec{
			Object: target.Object, Hold: *target.Hold, Operation: op.Name, Terms: terms, Since: metav1.NewTime(op.Began(target)).Rfc3339Copy(),
			Written: entryFor(op, target), Before: entry(target.Before).without(api.AnnotationHolds),
			Earlier: target.Earlier, NotReady: target.NotReady,
			Previous: target.Previous,
		},
		Status: api.PauseStatus{Warned: terms.Window != ""}, // a window that ends as planned is no news
	}
	if target.Hold.WarmUp {
		record.Spec.Earlier = nil // those of a resume do not come back
	}
	return record
}

func (r *records) cached(object api.ObjectRef) []*api.Pause {
	return r.Cache.With(api.PauseName(object))
}

// on returns the records of an object's holds.
func (r *records) on(ctx context.Context, object api.ObjectRef) ([]*api.Pause, error) {
	found, err := r.labelled(ctx, labelObject, string(object.UID), r.cached(object))
	return slices.DeleteFunc(found, func(record *api.Pause) bool { return record.Spec.Object != object }), err
}

// get returns the record of the hold that an Operation has put on an object, or nil.
func (r *records) get(ctx context.Context, object api.ObjectRef, operation string) (*api.Pause, error) {
	records, err := r.on(ctx, object)
	return madeBy(records, operation), err
}

// create stores a hold's record, unless it has one. It takes the object's plain name if that is free,
// since an earlier release that still runs beside this one looks for no other.
func (r *records) create(ctx context.Context, record *api.Pause) error {
	object, operation := record.Spec.Object, record.Spec.Operation
	record.Name, record.Labels = cmp.Or(record.Name, api.PauseName(object)), labelsOf(&record.Spec)
	if err := r.Save(ctx, record); !errors.Is(err, api.ErrConflict) {
		return err
	}
	if stored, err := r.get(ctx, object, operation); stored != nil || err != nil {
		return err
	}
	record.Name = api.HoldName(object, operation)
	return r.Save(ctx, record)
}

func madeBy(records []*api.Pause, operation string) *api.Pause {
	if i := slices.IndexFunc(records, func(record *api.Pause) bool { return record.Spec.Operation == operation }); i >= 0 {
		return records[i]
	}
	return nil
}

// of returns the holds in force that an Operation made, in order.
func (r *records) of(ctx context.Context, operation string) ([]*api.Pause, error) {
	found, err := r.labelled(ctx, labelOperation, operation, r.Cache.With(operation))
	return slices.DeleteFunc(found, func(record *api.Pause) bool { return record.Spec.Operation != operation }), err
}

// labelled reads the records with a label. That only saves reading them all, so it also reads those of the cached that lack it.
func (r *records) labelled(ctx context.Context, label, value string, cached []*api.Pause) ([]*api.Pause, error) {
	found, _, err := r.List(ctx, labels.Set{label: value}.String())
	if err != nil {
		return nil, err
	}
	for _, one := range cached {
		if one.Labels[label] == value || slices.ContainsFunc(found, func(record *api.Pause) bool { return record.Name == one.Name }) {
			continue
		}
		if record, err := r.Get(ctx, one.Name); err != nil {
			return nil, err
		} else if record != nil {
			found = append(found, record)
		}
	}
	slices.SortFunc(found, func(a, b *api.Pause) int {
		return cmp.Or(cmp.Compare(a.Spec.Object.Path(), b.Spec.Object.Path()), cmp.Compare(a.Name, b.Name))
	})
	return found, nil
}

// mark notes something about a deadline. It reports false, and notes nothing, if the pause has ended or has new terms.
func (r *records) mark(ctx context.Context, record *api.Pause, edit func(*api.PauseStatus)) (bool, error) {
	terms := record.Spec.Key()
	err := r.Update(ctx, record, func(record *api.Pause) error {
		if record.Spec.Key() != terms {
			return api.ErrGone
		}
		edit(&record.Status)
		return nil
	})
	if errors.Is(err, api.ErrGone) {
		return false, nil
	}
	return err == nil, err
}
