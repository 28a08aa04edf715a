package hold

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kedabot/kedabot/internal/api"
)

// labelOperation finds the Pauses of one Operation.
const labelOperation = api.AnnotationOperation

// records reads and writes Pauses. Their cache tells what needs a look, and whatever is acted on is read again, live.
type records struct{ *api.Pauses }

// newRecord is the Pause that a target leaves.
func newRecord(op *api.Operation, target *api.Target) *api.Pause {
	terms := op.FirstTerms(target)
	record := &api.Pause{
		ObjectMeta: metav1.ObjectMeta{Name: api.PauseName(target.Object), Labels: map[string]string{labelOperation: op.Name}},
		Spec: api.PauseSpec{
			Object: target.Object, Hold: *target.Hold, Operation: op.Name, Terms: terms, Since: metav1.NewTime(op.Began(target)).Rfc3339Copy(),
			Written: annotationsFor(op, target), Before: target.Before, Earlier: target.Earlier, NotReady: target.NotReady,
			Previous: target.Previous,
		},
		Status: api.PauseStatus{Warned: terms.Window != ""}, // a window that ends as planned is no news
	}
	if target.Hold.WarmUp {
		record.Spec.Earlier = nil // those of a resume do not come back
	}
	return record
}

func (r *records) cached(object api.ObjectRef) *api.Pause { return r.Cached(api.PauseName(object)) }

// get returns an object's record, or nil.
func (r *records) get(ctx context.Context, object api.ObjectRef) (*api.Pause, error) {
	return r.Get(ctx, api.PauseName(object))
}

// of returns the pauses in force that an Operation made, in order.
func (r *records) of(ctx context.Context, operation string) ([]*api.Pause, error) {
	labelled, _, err := r.List(ctx, labels.Set{labelOperation: operation}.String())
	if err != nil {
		return nil, err
	}
	byName := map[string]*api.Pause{}
	for _, record := range labelled {
		byName[record.Name] = record
	}
	// The label only saves reading them all. One that has lost it is still a pause.
	for _, cached := range r.Cache.With(operation) {
		if byName[cached.Name] == nil && cached.Labels[labelOperation] != operation {
			if byName[cached.Name], err = r.get(ctx, cached.Spec.Object); err != nil {
				return nil, err
			}
		}
	}
	maps.DeleteFunc(byName, func(_ string, record *api.Pause) bool { return record == nil || record.Spec.Operation != operation })
	return slices.SortedFunc(maps.Values(byName), func(a, b *api.Pause) int {
		return cmp.Or(cmp.Compare(a.Spec.Object.Path(), b.Spec.Object.Path()), cmp.Compare(a.Name, b.Name))
	}), nil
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
