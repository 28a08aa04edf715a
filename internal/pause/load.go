package pause

import (
	"context"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/fleet"
	"github.com/kedabot/kedabot/internal/journal"
	"github.com/kedabot/kedabot/k8s"
)

// loads reads what the load of a paused workload calls for.
type loads struct {
	objects objects
	records *records
	journal *journal.Journal
	config  *config.Live
}

// callsFor is nil if that is not known. A workload at zero may have been put there to keep everything off its metric source,
// so that is read only while a person is asking.
func (l *loads) callsFor(ctx context.Context, object api.ObjectRef, seen *k8s.Observation, attended bool) *int32 {
	if seen.Replicas == nil || *seen.Replicas == 0 && !attended || !seen.Parts().Scaler.Stopped() {
		return nil
	}
	return l.objects.fleet[object.Cluster].Witness.CallsFor(ctx, seen, l.config.Current())
}

// watch notes in its Operation when the load calls for twice the count that a pause holds. The outbox then tells its owner.
func (l *loads) watch(ctx context.Context, object api.ObjectRef) (time.Duration, error) {
	record := l.records.cached(object)
	if record == nil || !holdsCount(object.Kind, &record.Spec.Hold) || record.Spec.Hold.WarmUp {
		return 0, nil
	}
	result := l.journal.Cached(record.Spec.Operation).ResultFor(object)
	held := heldCount(record, result)
	switch {
	case held != nil && (*held == 0 || result.Overload != nil):
		return 0, nil
	case held == nil, result.Drift != nil, !l.config.Current().ReadLoad:
		return fleet.LoadEvery, nil
	}
	seen, err := l.objects.observe(ctx, object)
	if err != nil {
		return fleet.LoadEvery, nil // the follower reports an object that is gone or out of reach
	}
	wanted := l.callsFor(ctx, object, seen, false)
	if wanted == nil || *wanted/2 < *held {
		return fleet.LoadEvery, nil
	}
	return fleet.LoadEvery, l.journal.UpdateNamed(ctx, record.Spec.Operation, func(op *api.Operation) {
		if stored := op.ResultFor(object); stored != nil && stored.Overload == nil {
			stored.Overload = &api.Overload{CallsFor: *wanted}
		}
	})
}
