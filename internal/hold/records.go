package hold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/util/retry"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/kube"
)

// labelOperation finds the Pauses of one Operation.
const labelOperation = api.AnnotationOperation

// records reads and writes Pauses. A damaged one counts as missing.
type records struct {
	client *gentype.ClientWithList[*api.Pause, *api.PauseList]
	// cache tells what needs a look, and files each Pause under its Operation. Whatever is acted on is read again, live.
	cache *kube.Cache[api.Pause]
}

func newRecords(client *api.Client) *records {
	byOperation := func(record *api.Pause) []string { return []string{record.Spec.Operation} }
	return &records{client: client.Pauses, cache: kube.NewRecords(client.Pauses.GetNamespace(), client.Pauses, byOperation)}
}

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

func (r *records) cached(object api.ObjectRef) *api.Pause {
	return r.cache.Get(r.client.GetNamespace(), api.PauseName(object))
}

// get returns an object's record, or nil.
func (r *records) get(ctx context.Context, object api.ObjectRef) (*api.Pause, error) {
	record, err := r.client.Get(ctx, api.PauseName(object), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err), err == nil && record.Damage() != "":
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("read the Pause of %s: %w", object.Path(), err)
	}
	return record, nil
}

// of returns the pauses in force that an Operation made, in order.
func (r *records) of(ctx context.Context, operation string) ([]*api.Pause, error) {
	list, err := r.client.List(ctx, metav1.ListOptions{LabelSelector: labels.Set{labelOperation: operation}.String()})
	if err != nil {
		return nil, fmt.Errorf("list the Pause records: %w", err)
	}
	byName := map[string]*api.Pause{}
	for i := range list.Items {
		byName[list.Items[i].Name] = &list.Items[i]
	}
	// The label only saves reading them all. One that has lost it is still a pause.
	for _, cached := range r.cache.With(operation) {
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

// create replaces a damaged record of the same object, which would otherwise keep it from ever having one.
func (r *records) create(ctx context.Context, record *api.Pause) error {
	_, err := r.client.Create(ctx, record, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		if stored, readErr := r.client.Get(ctx, record.Name, metav1.GetOptions{}); readErr == nil && stored.Damage() != "" {
			record.ResourceVersion = stored.ResourceVersion
			_, err = r.client.Update(ctx, record, metav1.UpdateOptions{})
		}
	}
	if err != nil {
		return fmt.Errorf("record the pause of %s: %w", record.Spec.Object.Path(), err)
	}
	return nil
}

func (r *records) delete(ctx context.Context, record *api.Pause) error {
	err := r.client.Delete(ctx, record.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &record.UID}})
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("delete the record %s: %w", record.Name, err)
	}
	return nil
}

// update stores an edit of record, and leaves the stored version there. edit may run again on a later version, and declines
// by returning an error. If the pause has ended, update returns intent.ErrEnded.
func (r *records) update(ctx context.Context, record *api.Pause, edit func(*api.Pause) error) error {
	base := record.DeepCopy()
	return retry.RetryOnConflict(kube.Contended(), func() (err error) {
		if base == nil {
			if base, err = r.get(ctx, record.Spec.Object); err != nil {
				return err
			}
		}
		if base == nil || base.UID != record.UID {
			return intent.ErrEnded
		}
		if err := edit(base); err != nil {
			return err
		}
		stored, err := r.client.Update(ctx, base, metav1.UpdateOptions{})
		base = nil
		switch {
		case apierrors.IsNotFound(err):
			return intent.ErrEnded
		case err != nil:
			return fmt.Errorf("update the record %s: %w", record.Name, kube.WriteError(err))
		}
		*record = *stored
		return nil
	})
}

// mark notes something about a deadline. It reports false, and notes nothing, if the pause has ended or has new terms.
func (r *records) mark(ctx context.Context, record *api.Pause, edit func(*api.PauseStatus)) (bool, error) {
	terms := record.Spec.Key()
	err := r.update(ctx, record, func(record *api.Pause) error {
		if record.Spec.Key() != terms {
			return intent.ErrEnded
		}
		edit(&record.Status)
		return nil
	})
	if errors.Is(err, intent.ErrEnded) {
		return false, nil
	}
	return err == nil, err
}
