package hold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/k8s"
)

var (
	errLate = errors.New("not applied within " + journal.ApplyWithin.String())
	// errUnknown is a write that may have been stored, and then overwritten by somebody else.
	errUnknown = errors.New("it has changed since a write whose outcome is unclear")
	// errInFlight is a write that has been refused, while an earlier one may still be stored.
	errInFlight = errors.New("an earlier write may still be stored")
)

// applier writes the annotations, and makes the Pause records agree with them.
type applier struct {
	objects      objects
	journal      *journal.Journal
	keeper       *keeper
	mayRemoveHPA func(context.Context, api.ObjectRef) bool
	log          *slog.Logger
}

// UnfinishedError is a change that some objects are known to have, and whose records, message or other writes the leader must finish.
type UnfinishedError struct {
	// Stored counts those objects, and Unclear the ones whose write got no answer.
	Stored, Unclear int
	Cause           error
}

func (e *UnfinishedError) Error() string {
	return fmt.Sprintf("stored for %d and unclear for %d, but not finished: %v", e.Stored, e.Unclear, e.Cause)
}

func (e *UnfinishedError) Unwrap() error { return e.Cause }

// apply writes to each pending target. With retry, an earlier write may have been sent.
// An error leaves that target pending, to be tried again.
func (a *applier) apply(ctx context.Context, op *api.Operation, retry bool) error {
	pending := op.In(api.StagePending)
	if len(pending) == 0 {
		return nil
	}
	results := make([]*api.Result, len(op.Spec.Targets))
	writeErr := parallel.Each(len(pending), func(n int) (err error) {
		results[pending[n]], err = a.applyTarget(ctx, op, &op.Spec.Targets[pending[n]], retry)
		return err
	})
	var written []*api.Target
	unclear := 0
	for _, i := range pending {
		if results[i] == nil {
			unclear++
		} else if results[i].Written() {
			written = append(written, &op.Spec.Targets[i])
		}
	}
	err := errors.Join(writeErr, journal.Afterwards(ctx, len(written), func(ctx context.Context) error {
		if err := a.keeper.afterWrite(ctx, op, written); err != nil {
			return err
		}
		// A missing Event must not hold up the notice that production has changed.
		err := parallel.Each(len(written), func(i int) error {
			return a.objects.writers.Record(ctx, eventFor(op, written[i]))
		})
		if err != nil {
			a.log.WarnContext(ctx, "the change has no Event", "operation", op.Name, "error", err)
		}
		return setResults(ctx, a.journal, op, results)
	}))
	if err != nil && len(written) > 0 {
		return &UnfinishedError{Stored: len(written), Unclear: unclear, Cause: err}
	}
	return err
}

// applyTarget returns no result for a target that stays pending.
func (a *applier) applyTarget(ctx context.Context, op *api.Operation, target *api.Target, retry bool) (*api.Result, error) {
	by := op.Spec.By
	log := a.log.With("operation", op.Name, "action", op.Spec.Action, "user", by.User, "channel", by.Channel, target.Object.LogAttr())
	write := a.write
	if retry {
		write = a.writeAgain
	}
	err := write(ctx, op, target)
	failure := a.objects.failureOf(err, target)
	switch {
	case err == nil:
		log.InfoContext(ctx, "changed", "change", Describe(target.Hold), "reason", op.Spec.Reason,
			"until", deadlineOf(op, target), "automatic", intent.Of(op).Kind == intent.Expire)
		return &api.Result{State: api.StateRequested, WrittenAt: new(metav1.Now()), Overridden: target.Below()}, nil
	case errors.Is(err, errInFlight):
		return nil, nil
	case failure == nil:
		return nil, err
	}
	log.WarnContext(ctx, "refused", "why", err.Error())
	if errors.Is(err, k8s.ErrChanged) && a.doneAlready(ctx, op, target) {
		return &api.Result{State: api.StateFailed, Failure: &api.Failure{Summary: "Another request has just done the same.", Needless: true}}, nil
	}
	if denial, is := errors.AsType[*k8s.Denial](err); is && denial.HPA != "" && a.mayRemoveHPA(ctx, target.Object) {
		failure.Removable = denial.HPA
	}
	if wanted := intent.Of(op); wanted.Batch && !wanted.Kind.Rules().Unattended {
		failure = &api.Failure{Summary: failure.Summary, Unclear: failure.Unclear} // a batch's message shows no more
	}
	return &api.Result{State: api.StateFailed, Failure: failure}, nil
}

// doneAlready reports whether a person's change has lost a race to one that left the same holds, as at a double click.
func (a *applier) doneAlready(ctx context.Context, op *api.Operation, target *api.Target) bool {
	live, err := a.objects.annotations(ctx, target.Object)
	return err == nil && !intent.Of(op).Kind.Rules().Unattended && maps.Equal(live, annotationsFor(op, target))
}

func (a *applier) write(ctx context.Context, op *api.Operation, target *api.Target) error {
	deadline := op.Status.StartedAt.Add(journal.ApplyWithin)
	if !time.Now().Before(deadline) {
		return errLate
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	return a.objects.change(ctx, changeFor(op, target, false))
}

// writeAgain is write for a target to which an earlier write may have been sent. That one may have been stored, or may yet be,
// so a failure is final only once that is ruled out.
func (a *applier) writeAgain(ctx context.Context, op *api.Operation, target *api.Target) error {
	inFlight := journal.InFlight(op)
	live, stored, err := a.wasStored(ctx, op, target)
	if stored || err != nil {
		return err
	}
	if live == nil || !maps.Equal(live, target.Before) {
		return errUnknown
	}
	err = a.write(ctx, op, target)
	switch {
	case errors.Is(err, k8s.ErrChanged), errors.Is(err, k8s.ErrGone):
		return errInFlight // it may have been the earlier write that changed it, which the next look will show
	case a.objects.failureOf(err, target) == nil:
		return err
	case inFlight:
		return errInFlight
	}
	// It is too late to write, but admission may be able to say what was in the way.
	dryRun := changeFor(op, target, true)
	if cause := a.objects.change(ctx, dryRun); a.objects.failureOf(cause, target) != nil && !errors.Is(cause, k8s.ErrChanged) {
		return cause
	}
	return err
}

// wasStored looks for proof that an earlier write was stored. live is nil if the object is gone.
func (a *applier) wasStored(ctx context.Context, op *api.Operation, target *api.Target) (live map[string]string, stored bool, _ error) {
	live, err := a.objects.annotations(ctx, target.Object)
	if err != nil && !errors.Is(err, k8s.ErrGone) {
		return nil, false, err
	}
	if err == nil && (lists(live, op.Name) || maps.Equal(live, annotationsFor(op, target))) {
		return live, true, nil
	}
	if !intent.MakesPause(target) {
		return live, false, nil
	}
	// A later request may have found our annotations and removed them, which leaves the object looking untouched.
	// It is listed as applying until it has noted the ending in our record, so those are read in this order.
	others, err := a.journal.Applying(ctx, target.Object)
	if err != nil {
		return nil, false, err
	}
	foundOurs := func(other *api.Operation) bool {
		return lists(other.Spec.Targets[other.IndexOf(target.Object)].Before, op.Name)
	}
	if slices.ContainsFunc(others, foundOurs) {
		return live, true, nil
	}
	latest, err := a.journal.Get(ctx, op.Name)
	result := latest.ResultFor(target.Object)
	return live, result != nil && result.Ending != nil, err
}

// setResults stores the results that are not nil. It keeps what others have learned of the pause meanwhile:
// the first to see an end knows best who caused it.
func setResults(ctx context.Context, records *journal.Journal, op *api.Operation, results []*api.Result) error {
	was := slices.Clone(op.Status.Results)
	return records.Update(ctx, op, func(op *api.Operation) {
		for i, result := range results {
			stored := &op.Status.Results[i]
			// Two processes may both have applied it, if one was slow. The first to note an outcome stands.
			if result == nil || was[i].State == api.StatePending && stored.State != api.StatePending {
				continue
			}
			if was[i].State != api.StatePending && was[i].Overridden != stored.Overridden { // what was observed is of another hold
				continue
			}
			next := *result
			next.Ending, next.Terms, next.Drift = cmp.Or(stored.Ending, next.Ending), stored.Terms, stored.Drift
			next.Overload, next.Overridden = stored.Overload, next.Overridden || stored.Overridden
			*stored = next
		}
	})
}

func deadlineOf(op *api.Operation, target *api.Target) string {
	if target.Hold == nil {
		return ""
	}
	return entryFor(op, target)[api.AnnotationUntil]
}

func changeFor(op *api.Operation, target *api.Target, dryRun bool) k8s.Change {
	return k8s.Change{
		Object: target.Object, From: target.Before, To: annotationsFor(op, target), DryRun: dryRun,
		NewLimit: target.Hold.Limits() && intent.Of(op).Kind != intent.Adopt,
	}
}
