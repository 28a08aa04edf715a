package api

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/util/retry"

	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

var (
	// ErrConflict means that somebody else has created, changed or deleted the record first.
	ErrConflict = errors.New("the record was written by somebody else first")
	// ErrGone means that the record was deleted, re-created or damaged since it was read.
	ErrGone = errors.New("the record is gone")
)

// +kubebuilder:object:generate=false
type record[T any] interface {
	*T
	runtime.Object
	metav1.Object
	Damage() string
	DeepCopy() *T
}

// Store reads and writes one kind of record. A damaged record counts as missing.
// +kubebuilder:object:generate=false
type Store[T any, P record[T]] struct {
	// Cache trails the API server by a moment. What it returns is shared: do not change it.
	Cache *kube.Cache[T]

	client *gentype.Client[P]
	list   func(context.Context, metav1.ListOptions) (runtime.Object, error)
	// writing lets one of this instance's workers update a record at a time. As a batch ends they all want to,
	// and on a slow API server one of them would lose every retry.
	writing parallel.Locks
}

func newStore[T any, P record[T], List runtime.Object](client *gentype.ClientWithList[P, List], keys func(*T) []string) *Store[T, P] {
	return &Store[T, P]{
		Cache: kube.NewRecords(client.GetNamespace(), client, keys), client: client.Client,
		list: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, options)
		},
	}
}

// Cached returns a record as it was a moment ago, or nil.
func (s *Store[T, P]) Cached(name string) *T { return s.Cache.Get(s.client.GetNamespace(), name) }

// Get reads a record live. It returns nil if there is none.
func (s *Store[T, P]) Get(ctx context.Context, name string) (*T, error) {
	found, err := s.client.Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err), err == nil && found.Damage() != "":
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("read the record %s: %w", name, err)
	}
	return found, nil
}

// List reads, live, the records that a label selector picks, or with none all. It counts the damaged ones that it leaves out.
func (s *Store[T, P]) List(ctx context.Context, selector string) (found []*T, damaged int, _ error) {
	for options := (metav1.ListOptions{LabelSelector: selector, Limit: MaxTargets}); ; {
		page, err := s.list(ctx, options)
		if err != nil {
			return nil, 0, fmt.Errorf("list the records in %q: %w", s.client.GetNamespace(), err)
		}
		_ = meta.EachListItem(page, func(item runtime.Object) error { // it is a list
			if one, _ := item.(P); one.Damage() == "" {
				found = append(found, one)
			} else {
				damaged++
			}
			return nil
		})
		list, _ := meta.ListAccessor(page)
		if options.Continue = list.GetContinue(); options.Continue == "" {
			return found, damaged, nil
		}
	}
}

// Save creates a record, or replaces the version that was read, and leaves the stored version in it.
// Of two that try at once, one gets ErrConflict. Pass any other error to kube.WriteError if its outcome matters.
func (s *Store[T, P]) Save(ctx context.Context, record P) (err error) {
	var stored P
	if record.GetResourceVersion() == "" {
		stored, err = s.create(ctx, record)
	} else if stored, err = s.client.Update(ctx, record, metav1.UpdateOptions{}); apierrors.IsNotFound(err) {
		return ErrConflict
	}
	switch {
	case apierrors.IsAlreadyExists(err), apierrors.IsConflict(err):
		return ErrConflict
	case err != nil:
		return fmt.Errorf("store the record %s: %w", record.GetName(), err)
	}
	*record = *stored
	return nil
}

// create replaces a damaged record, which would otherwise block its name for good.
func (s *Store[T, P]) create(ctx context.Context, record P) (P, error) {
	stored, err := s.client.Create(ctx, record, metav1.CreateOptions{})
	if !apierrors.IsAlreadyExists(err) {
		return stored, err
	}
	if found, readErr := s.client.Get(ctx, record.GetName(), metav1.GetOptions{}); readErr == nil && found.Damage() != "" {
		record.SetResourceVersion(found.GetResourceVersion())
		return s.client.Update(ctx, record, metav1.UpdateOptions{})
	}
	return stored, err
}

// Update stores an edit of a record, and leaves the stored version in it. If someone else wrote first, edit runs again on
// what they wrote, so it must touch only what it means to change. It declines by returning an error.
func (s *Store[T, P]) Update(ctx context.Context, record P, edit func(*T) error) error {
	unlock, err := s.writing.Lock(ctx, record.GetName())
	if err != nil {
		return fmt.Errorf("wait to update the record %s: %w", record.GetName(), err)
	}
	defer unlock()
	base := record
	return retry.RetryOnConflict(kube.Contended(), func() (err error) {
		if base == nil {
			if base, err = s.Get(ctx, record.GetName()); err != nil {
				return err
			}
		}
		if base == nil || base.GetUID() != record.GetUID() {
			return ErrGone
		}
		before, edited := base, P(base.DeepCopy())
		base = nil
		if err := edit(edited); err != nil {
			return err
		}
		if !equality.Semantic.DeepEqual(before, edited) {
			edited, err = s.client.Update(ctx, edited, metav1.UpdateOptions{})
		}
		switch {
		case apierrors.IsNotFound(err):
			return ErrGone
		case err != nil:
			return fmt.Errorf("update the record %s: %w", record.GetName(), kube.WriteError(err))
		}
		*record = *edited
		return nil
	})
}

// SaveStatus is for a kind whose status is a subresource.
func (s *Store[T, P]) SaveStatus(ctx context.Context, record P) error {
	_, err := s.client.UpdateStatus(ctx, record, metav1.UpdateOptions{})
	return err
}

// Delete removes a record, unless it has been re-created since it was read.
func (s *Store[T, P]) Delete(ctx context.Context, record P) error {
	if err := s.delete(ctx, record, metav1.Preconditions{UID: new(record.GetUID())}); !errors.Is(err, ErrConflict) {
		return err
	}
	return nil
}

// DeleteUnchanged removes exactly the version that was read, or returns ErrConflict.
func (s *Store[T, P]) DeleteUnchanged(ctx context.Context, record P) error {
	return s.delete(ctx, record, metav1.Preconditions{ResourceVersion: new(record.GetResourceVersion())})
}

func (s *Store[T, P]) delete(ctx context.Context, record P, only metav1.Preconditions) error {
	switch err := s.client.Delete(ctx, record.GetName(), metav1.DeleteOptions{Preconditions: &only}); {
	case apierrors.IsNotFound(err), apierrors.IsConflict(err):
		return ErrConflict
	case err != nil:
		return fmt.Errorf("delete the record %s: %w", record.GetName(), kube.WriteError(err))
	}
	return nil
}

// TryCreate is a dry run.
func (s *Store[T, P]) TryCreate(ctx context.Context, record P) error {
	if _, err := s.client.Create(ctx, record, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); err != nil {
		return fmt.Errorf("cannot store records in %q: %w", s.client.GetNamespace(), err)
	}
	return nil
}
