package hold

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/k8s"
)

// pollUnwatched is how often a held count is read where no watch would announce a change.
const pollUnwatched = 10 * time.Second

// follower compares each pause with its object. It ends one that is over, and notes one that has been disturbed.
type follower struct {
	objects objects
	records *records
	journal *journal.Journal
	ender   *ender
	log     *slog.Logger
}

func (f *follower) step(ctx context.Context, object api.ObjectRef) (time.Duration, error) {
	if f.undisturbed(object) {
		return 0, nil
	}
	if f.journal.SeemsBusy(object) {
		return time.Second, nil
	}
	record, err := f.records.get(ctx, object)
	if record == nil {
		return 0, err
	}
	op, err := f.journal.Get(ctx, record.Spec.Operation)
	if err != nil {
		return 0, err
	}
	result := op.ResultFor(object)
	if result != nil && result.Ending != nil {
		return 0, f.records.Delete(ctx, record) // its creation was stored late, or its deletion was cut short
	}
	seen, err := f.objects.observe(ctx, object)
	if err != nil && !errors.Is(err, k8s.ErrGone) {
		return 0, err
	}
	if seen == nil || seen.Hold == nil || replacedOutside(record, seen.Annotations) {
		return f.ifNotOurs(ctx, record, func() error { return f.end(ctx, record, seen) })
	}
	if result == nil {
		return 0, nil
	}
	drift := f.objects.drift(ctx, record, heldCount(record, result), seen)
	note := func() error { return f.note(ctx, op, record, drift) }
	var again time.Duration
	if drift != nil && !drift.Same(result.Drift) {
		again, err = f.ifNotOurs(ctx, record, note)
	} else {
		err = note()
	}
	if cluster, scaler := f.objects.cached(object); heldCount(record, result) != nil &&
		(scaler == nil || cluster.Inventory.WatchedCount(scaler) == nil) {
		again = kube.Soonest(again, pollUnwatched)
	}
	return again, err
}

// undisturbed reports whether the caches are enough to tell that there is nothing to do.
func (f *follower) undisturbed(object api.ObjectRef) bool {
	record := f.records.cached(object)
	cluster, scaler := f.objects.cached(object)
	if record == nil || cluster == nil {
		return true
	}
	op := f.journal.Cached(record.Spec.Operation)
	result := op.ResultFor(object)
	if result == nil || result.Drift != nil || result.Ending != nil || !op.Terms(op.IndexOf(object)).Same(record.Spec.Terms) ||
		scaler == nil || !sameHold(scaler.Holding(), record.Spec.Written) || replacedOutside(record, scaler.HoldAnnotations()) {
		return false
	}
	held, count := heldCount(record, result), cluster.Inventory.WatchedCount(scaler)
	return held == nil || count != nil && count.Replicas == *held
}

// ifNotOurs runs report unless the change that was seen is our own. Then the request that made it is still at work,
// or has taken the record away.
func (f *follower) ifNotOurs(ctx context.Context, record *api.Pause, report func() error) (time.Duration, error) {
	if busy, err := f.journal.Busy(ctx, record.Spec.Object); busy || err != nil {
		return time.Second, err
	}
	if now, err := f.records.get(ctx, record.Spec.Object); now == nil || now.UID != record.UID {
		return 0, err
	}
	return 0, report()
}

func (f *follower) note(ctx context.Context, op *api.Operation, record *api.Pause, drift *api.Drift) error {
	if was := op.ResultFor(record.Spec.Object).Drift; drift != nil && !drift.SameNews(was) {
		summary := fmt.Sprintf("it was scaled to %d under its %s", ptr.Deref(drift.Replicas, 0), record.Spec.Hold.Noun())
		if drift.Hold != nil {
			summary = fmt.Sprintf("its %s was changed outside kedabot, and it is now %s", record.Spec.Hold.Noun(), Describe(drift.Hold))
		}
		note := api.Note{Event: api.EventDrift, Object: record.Spec.Object, Summary: summary + byWhom(drift.Manager), By: drift.Manager}
		if err := f.journal.Note(ctx, op.Name+op.ResourceVersion+record.Name, note); err != nil {
			return err
		}
	}
	return f.journal.Update(ctx, op, func(op *api.Operation) {
		if stored := op.ResultFor(record.Spec.Object); stored.Ending == nil && !drift.Same(stored.Drift) {
			if drift.SameNews(stored.Drift) {
				drift.Told = stored.Drift.Told
			}
			stored.Drift = drift
		}
		copyTerms(op, record)
	})
}

// end closes a pause whose end no request has noted. seen is nil if the object is gone.
func (f *follower) end(ctx context.Context, record *api.Pause, seen *k8s.Observation) error {
	spec, how := &record.Spec, endingOutside(&record.Spec.Hold, seen)
	if seen != nil && seen.Hold != nil {
		how.Cause, how.Bounds = api.CauseReplaced, nil
	}
	// Our notes go, but KEDA's annotations are not ours to touch now.
	if seen != nil && seen.Annotations[api.AnnotationOperation] == spec.Operation {
		if err := f.objects.change(ctx, k8s.Change{Object: spec.Object, From: seen.Annotations, To: keda.Holding(seen.Annotations)}); err != nil {
			f.log.InfoContext(ctx, "left our annotations behind", "error", err, spec.Object.LogAttr())
		}
	}
	if err := f.ender.end(ctx, ending{spec.Operation, spec.Object, record, how}); err != nil {
		return err
	}
	f.log.InfoContext(ctx, "pause ended", "operation", spec.Operation, "cause", how.Cause, spec.Object.LogAttr())
	return nil
}
