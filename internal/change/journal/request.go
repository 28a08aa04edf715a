package journal

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/kube"
)

const (
	// AnswerWithin is how long a question stays open.
	AnswerWithin = 10 * time.Minute
	// ApplyWithin is how long a request stays good. After that, whoever asked has moved on.
	ApplyWithin = time.Minute
	// noteWithin bounds the writes that note what has already happened, on an API server that may be slow.
	noteWithin = 15 * time.Second
)

// Ask stores a request that waits for its author's answer.
func (j *Journal) Ask(ctx context.Context, op *api.Operation) error {
	op.Spec.AskedAt, op.Status.Phase = metav1.Now(), api.PhaseAsking
	return j.Store(ctx, op)
}

// Open reports whether op still waits for an answer.
func Open(op *api.Operation) bool {
	return op.Status.Phase == api.PhaseAsking && time.Since(op.Spec.AskedAt.Time) < AnswerWithin
}

// Close ends a request that has changed nothing, so that no other delivery or click can start it.
func (j *Journal) Close(ctx context.Context, op *api.Operation) error {
	op.Status.Phase = api.PhaseClosed
	return j.Store(ctx, op)
}

// Start records that a request is about to change things, and claims it for this process for a while.
// An error that is kube.ErrUnclear means that the leader may find the record, and carry the request out.
func (j *Journal) Start(ctx context.Context, op *api.Operation, claimFor time.Duration) error {
	op.Status = api.Begun(api.PhaseRunning)
	op.Status.ClaimedUntil = new(metav1.NewTime(op.Status.StartedAt.Add(claimFor)).Rfc3339Copy())
	op.Status.Results = slices.Repeat([]api.Result{{State: api.StatePending}}, len(op.Spec.Targets))
	if op.Spec.Edit != nil {
		op.Status.Edits = slices.Repeat([]api.EditState{api.EditPending}, op.Spec.Edit.Parts())
	}
	ctx, cancel := context.WithDeadline(ctx, op.Status.ClaimedUntil.Time)
	defer cancel()
	err := j.Store(ctx, op)
	if errors.Is(err, ErrHandled) || errors.Is(err, api.ErrTooLarge) {
		return err
	}
	return kube.WriteError(err)
}

// Release ends the claim that Start made, so that the leader goes on at once.
func (j *Journal) Release(ctx context.Context, op *api.Operation) error {
	return Afterwards(ctx, 0, func(ctx context.Context) error {
		return j.Update(ctx, op, func(op *api.Operation) { op.Status.ClaimedUntil = nil })
	})
}

// ClaimedFor is how much longer the process that took a request has it to itself.
func ClaimedFor(op *api.Operation) time.Duration {
	if op.Status.ClaimedUntil == nil {
		return 0
	}
	return max(time.Until(op.Status.ClaimedUntil.Time), 0)
}

// InFlight reports whether a write that was sent for op could still be stored. Until then, nobody may be told that it failed.
func InFlight(op *api.Operation) bool {
	return time.Since(op.Status.StartedAt.Time) < ApplyWithin+kube.InFlightFor
}

// Afterwards runs writes, for so many objects, that must not be lost because the step before them used up the time.
func Afterwards(ctx context.Context, objects int, write func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), noteWithin+time.Duration(objects)*100*time.Millisecond)
	defer cancel()
	return write(ctx)
}
