package request

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/kube"
)

// A request that is still running is looked at often at first, and then less and less.
const (
	FastestPoll = 250 * time.Millisecond
	slowestPoll = 10 * time.Second
)

// Runner takes every request through the same steps: record, write, post. The process that took the request starts it,
// and the leader does whatever is left.
type Runner struct {
	Journal *journal.Journal
	Outbox  *outbox.Outbox
	Log     *slog.Logger
}

// Start records op, claims it for so long, calls write, and posts the first message through reply unless that is nil.
// It returns the error of write, or else outbox.ErrNotPosted if the author has not been told.
func (r Runner) Start(
	ctx context.Context, op *api.Operation, reply outbox.Notifier, claimFor time.Duration, write func(context.Context) error,
) error {
	ctx = context.WithoutCancel(ctx) // the time that deciding took must not cut the change short
	if err := r.Journal.Start(ctx, op, claimFor); err != nil {
		return err
	}
	claimed, cancel := context.WithDeadline(ctx, op.Status.ClaimedUntil.Time)
	defer cancel()
	writeErr := write(claimed)
	var postErr error
	if reply != nil {
		postErr = r.Outbox.DeliverThrough(claimed, op, reply)
	}
	if err := errors.Join(postErr, r.Journal.Release(ctx, op)); err != nil || errors.Is(writeErr, kube.ErrUnclear) {
		r.Log.WarnContext(ctx, "will retry", "key", op.Name, "error", errors.Join(writeErr, err))
	}
	if writeErr == nil && len(op.Status.Messages) == 0 && errors.Is(postErr, outbox.ErrNotPosted) {
		return postErr
	}
	return writeErr
}

// Unfinished reports whether the leader has anything left to do for op.
func Unfinished(op *api.Operation) bool {
	return intent.Of(op).Kind.Known() && (op.Status.Phase == api.PhaseRunning || outbox.Owes(op))
}

// Continue is one step of the leader's, and says when to come back. update brings the record into line with the cluster,
// and reports whether it is now current enough to post from.
func (r Runner) Continue(
	ctx context.Context, name string, update func(context.Context, *api.Operation) (current bool, _ error),
) (time.Duration, error) {
	op, err := r.Journal.Get(ctx, name)
	if op == nil || !Unfinished(op) {
		return 0, err
	}
	if claimed := journal.ClaimedFor(op); claimed > 0 {
		return claimed, nil
	}
	current, err := update(ctx, op)
	if !current {
		return 0, err
	}
	switch postErr := r.Outbox.Deliver(ctx, op); {
	case errors.Is(postErr, outbox.ErrBusy):
		return 3 * outbox.RetryBusy(), err
	case op.Status.Phase == api.PhaseRunning:
		return PollEvery(op), errors.Join(err, postErr)
	default:
		return 0, errors.Join(err, postErr)
	}
}

// PollEvery is how soon to look again at a request that is still running. It counts from the latest write,
// since a hold that decides again after another has ended is as new as that write.
func PollEvery(op *api.Operation) time.Duration {
	age := time.Since(op.Status.StartedAt.Time)
	for _, result := range op.Status.Results {
		if result.WrittenAt != nil {
			age = min(age, time.Since(result.WrittenAt.Time))
		}
	}
	return min(max(age/8, FastestPoll), slowestPoll)
}
