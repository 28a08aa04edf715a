package hold

import (
	"context"
	"errors"
	"time"

	utilcache "k8s.io/apimachinery/pkg/util/cache"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/outbox"
)

const (
	// The scale subresource cannot be watched, so a change is polled: often at first, then less and less, as pace allows.
	fastestPoll = 250 * time.Millisecond
	slowestPoll = 10 * time.Second
	// batchEvery keeps the edits of a batch's message well within Slack's limit.
	batchEvery = 2 * time.Second
)

// runner is the leader's part in a request: whatever its own process has not done.
type runner struct {
	applier   *applier
	confirmer *confirmer
	journal   *journal.Journal
	outbox    *outbox.Outbox
	// resting holds the batches that have just been looked at.
	resting *utilcache.Expiring
}

func unfinished(op *api.Operation) bool {
	return len(op.Status.Results) > 0 && intent.Of(op).Kind.Known() && (op.Status.Phase == api.PhaseRunning || outbox.Owes(op))
}

// step takes a request as far as it can go now.
func (r *runner) step(ctx context.Context, name string) (time.Duration, error) {
	if _, resting := r.resting.Get(name); resting {
		return batchEvery / 4, nil
	}
	if op := r.journal.Cached(name); op != nil && !op.Has(api.StagePending) && !outbox.Owes(op) && r.confirmer.waiting(ctx, op) {
		return pollEvery(op), nil
	}
	op, err := r.journal.Get(ctx, name)
	if op == nil || !unfinished(op) {
		return 0, err
	}
	if claimed := journal.ClaimedFor(op); claimed > 0 {
		return claimed, nil
	}
	if intent.Of(op).Batch {
		defer r.resting.Set(name, true, batchEvery)
	}
	applyErr := r.applier.apply(ctx, op, laterTry)
	if err := r.confirmer.confirm(ctx, op); err != nil {
		return 0, errors.Join(applyErr, err)
	}
	err = r.outbox.Deliver(ctx, op)
	if errors.Is(err, outbox.ErrBusy) {
		return 3 * outbox.RetryBusy(), applyErr
	}
	if op.Status.Phase != api.PhaseRunning {
		return 0, errors.Join(applyErr, err)
	}
	return pollEvery(op), errors.Join(applyErr, err)
}

func pollEvery(op *api.Operation) time.Duration {
	return min(max(time.Since(op.Status.StartedAt.Time)/8, fastestPoll), slowestPoll)
}
