package pause

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/parallel"
)

// labelOperation finds the Pauses of one Operation.
const labelOperation = api.AnnotationOperation

// Operation returns the record of that name, or nil.
func (s *Service) Operation(ctx context.Context, name string) (*api.Operation, error) {
	op, err := s.records.Operations.Get(ctx, name, metav1.GetOptions{})
	return orNil(op, err, name)
}

func orNil[Record interface{ Damage() string }](record *Record, err error, name string) (*Record, error) {
	if apierrors.IsNotFound(err) || err == nil && (*record).Damage() != "" {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the record %s: %w", name, err)
	}
	return record, nil
}

// Pauses returns the pauses in force that an Operation made.
func (s *Service) Pauses(ctx context.Context, operation string) ([]api.Pause, error) {
	list, err := s.records.Pauses.List(ctx, metav1.ListOptions{LabelSelector: labels.Set{labelOperation: operation}.String()})
	if err != nil {
		return nil, fmt.Errorf("list the Pause records: %w", err)
	}
	slices.SortFunc(list.Items, func(a, b api.Pause) int { return cmp.Compare(a.Spec.Object.Path(), b.Spec.Object.Path()) })
	return list.Items, nil
}

// Pause returns an object's record, or nil.
func (s *Service) Pause(ctx context.Context, object api.ObjectRef) (*api.Pause, error) {
	record, err := s.records.Pauses.Get(ctx, api.PauseName(object), metav1.GetOptions{})
	return orNil(record, err, api.PauseName(object))
}

// editPause stores an edit of record, and leaves the stored version there. If the pause has ended, or edit declines
// the latest version, it returns ErrEnded.
func (s *Service) editPause(ctx context.Context, record *api.Pause, edit func(*api.Pause) bool) error {
	base := record.DeepCopy()
	return retry.RetryOnConflict(contended(), func() (err error) {
		if base == nil {
			if base, err = s.Pause(ctx, record.Spec.Object); err != nil {
				return err
			}
		}
		if base == nil || base.UID != record.UID || !edit(base) {
			return ErrEnded
		}
		stored, err := s.records.Pauses.Update(ctx, base, metav1.UpdateOptions{})
		switch base = nil; {
		case apierrors.IsNotFound(err):
			return ErrEnded
		case err != nil:
			return fmt.Errorf("update the record %s: %w", record.Name, err)
		}
		*record = *stored
		return nil
	})
}

// mark notes something about the deadline of each record, unless its terms have changed since it was read.
func (s *Service) mark(ctx context.Context, records []*api.Pause, edit func(*api.PauseStatus)) error {
	return parallel.Each(len(records), func(i int) error {
		terms := records[i].Spec.Key()
		err := s.editPause(ctx, records[i], func(record *api.Pause) bool {
			edit(&record.Status)
			return record.Spec.Key() == terms
		})
		if errors.Is(err, ErrEnded) {
			return nil
		}
		return err
	})
}

// contended allows for the several writers that one record can have.
func contended() wait.Backoff {
	return wait.Backoff{Steps: 10, Duration: 5 * time.Millisecond, Factor: 1.6, Jitter: 1}
}

// amendOperation edits the Operation of that name, if it is still there.
func (s *Service) amendOperation(ctx context.Context, name string, edit func(*api.Operation)) error {
	op, err := s.Operation(ctx, name)
	if op == nil || !wellFormed(op) || op.Status.StartedAt == nil {
		return err
	}
	return s.update(ctx, op, edit)
}

// update stores an edit of op, and leaves the stored version in op. If someone else wrote first, edit runs
// again on what they wrote, so it must touch only what it means to change.
func (s *Service) update(ctx context.Context, op *api.Operation, edit func(*api.Operation)) error {
	release, err := s.awaitTurn(ctx, op.Name)
	if err != nil {
		return fmt.Errorf("wait to update the record %s: %w", op.Name, err)
	}
	defer release()
	base := op.DeepCopy()
	err = retry.RetryOnConflict(contended(), func() (err error) {
		if base == nil {
			if base, err = s.records.Operations.Get(ctx, op.Name, metav1.GetOptions{}); err != nil {
				return err
			}
		}
		before := base.DeepCopy()
		edit(base)
		if derive(base); equality.Semantic.DeepEqual(before, base) {
			*op = *base
			return nil
		}
		stored, err := s.records.Operations.Update(ctx, base, metav1.UpdateOptions{})
		if base = nil; err == nil {
			*op = *stored
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("update the record %s: %w", op.Name, err)
	}
	return nil
}

// awaitTurn lets one of this replica's workers write an Operation at a time. As a batch ends they all want to,
// and on a slow API server one of them would lose every retry.
func (s *Service) awaitTurn(ctx context.Context, name string) (release func(), _ error) {
	done := make(chan struct{})
	for {
		other, busy := s.updating.LoadOrStore(name, done)
		if !busy {
			return func() {
				s.updating.Delete(name)
				close(done)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// derive brings the phase and the label into line with the results.
func derive(op *api.Operation) {
	delete(op.Labels, api.LabelApplying)
	if applying(op) {
		metav1.SetMetaDataLabel(&op.ObjectMeta, api.LabelApplying, "true")
	}
	if op.Status.StartedAt == nil {
		return
	}
	if op.Status.Phase = api.PhaseDone; watchingAny(op) {
		op.Status.Phase = api.PhaseRunning
	}
}

// setResults stores the results that are not nil. It keeps what others have learned of the pause meanwhile:
// the first to see an end knows best who caused it.
func (s *Service) setResults(ctx context.Context, op *api.Operation, results []*api.Result) error {
	return s.update(ctx, op, func(op *api.Operation) {
		for i, result := range results {
			if stored := &op.Status.Results[i]; result != nil {
				next := *result
				next.Ending, next.Terms, next.Drift = cmp.Or(stored.Ending, next.Ending), stored.Terms, stored.Drift
				*stored = next
			}
		}
	})
}

// wellFormed guards against a record that was edited by hand.
func wellFormed(op *api.Operation) bool {
	if op.Status.Phase != api.PhaseRunning && op.Status.Phase != api.PhaseDone {
		return true
	}
	for _, target := range op.Spec.Targets {
		if hold := target.Hold; hold != nil && hold.Mode == api.ModeReplicas && hold.Replicas == nil {
			return false
		}
	}
	return op.Status.StartedAt != nil && len(op.Status.Results) == len(op.Spec.Targets) &&
		!slices.ContainsFunc(op.Status.Results, func(r api.Result) bool { return r.Written() && r.WrittenAt == nil })
}

// CheckStore tries a record in a dry run, so that a missing namespace shows at start-up and not in an incident.
func (s *Service) CheckStore(ctx context.Context) error {
	probe := &api.Operation{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "probe-"},
		Spec:       api.OperationSpec{Action: api.ActionPause, AskedAt: metav1.Now()},
	}
	if _, err := s.records.Operations.Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); err != nil {
		return fmt.Errorf("cannot store records in %q: %w", s.records.Operations.GetNamespace(), err)
	}
	return nil
}
