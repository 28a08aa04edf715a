package hold

import (
	"context"
	"errors"
	"time"

	utilcache "k8s.io/apimachinery/pkg/util/cache"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/change/request"
)

// batchEvery keeps the edits of a batch's message well within a channel's rate limit.
const batchEvery = 2 * time.Second

// finisher is the leader's part in a change of holds: it repeats an unclear write, and confirms the effect.
type finisher struct {
	runner    request.Runner
	applier   *applier
	confirmer *confirmer
	// resting holds the batches that have just been looked at.
	resting *utilcache.Expiring
}

func (f *finisher) step(ctx context.Context, name string) (time.Duration, error) {
	if _, resting := f.resting.Get(name); resting {
		return batchEvery / 4, nil
	}
	if op := f.runner.Journal.Cached(name); op != nil && !op.Has(api.StagePending) && !outbox.Owes(op) && f.confirmer.waiting(ctx, op) {
		return request.PollEvery(op), nil
	}
	batch := false
	again, err := f.runner.Continue(ctx, name, func(ctx context.Context, op *api.Operation) (bool, error) {
		batch = intent.Of(op).Batch
		applyErr := f.applier.apply(ctx, op, true)
		confirmErr := f.confirmer.confirm(ctx, op)
		return confirmErr == nil, errors.Join(applyErr, confirmErr)
	})
	if batch {
		f.resting.Set(name, true, batchEvery)
	}
	return again, err
}
