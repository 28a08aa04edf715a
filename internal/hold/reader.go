package hold

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/k8s"
)

// catchUpWithin is how far the records, and the caches of them, can trail the annotations of a change that we have made.
const catchUpWithin = 10 * time.Second

// mostReads bounds the reads of an object that keeps changing.
const mostReads = 3

// Reader says what is paused, by whom and until when. It authorizes nothing.
type Reader struct {
	objects objects
	records *records
	journal *journal.Journal
}

// Status is one object as it is now.
type Status struct {
	Object api.ObjectRef
	Set    Set
	Seen   *k8s.Observation
	Peak   *api.Peak
}

// Status reads an object and its Pauses, both live.
func (r *Reader) Status(ctx context.Context, object api.ObjectRef) (*Status, error) {
	var status *Status
	// A request of ours can come between the two reads, and then they disagree. So a pause counts as made
	// outside kedabot only if the object is still the same afterwards.
	for range mostReads {
		seen, err := r.objects.observe(ctx, object)
		if err != nil {
			return nil, err
		}
		if status != nil && maps.Equal(seen.Annotations, status.Seen.Annotations) {
			break
		}
		status, err = r.statusOf(ctx, object, seen)
		if err != nil || !slices.ContainsFunc(status.Set, func(one Standing) bool { return one.Pause.Outside }) {
			return status, err
		}
	}
	return status, nil
}

func (r *Reader) statusOf(ctx context.Context, object api.ObjectRef, seen *k8s.Observation) (*Status, error) {
	cluster, _ := r.objects.cached(object)
	status := &Status{Object: object, Seen: seen, Peak: cluster.Inventory.Peak(object, seen.Replicas)}
	if !seen.Scaler.Held() {
		return status, nil
	}
	records, err := r.records.on(ctx, object)
	if err != nil {
		return nil, err
	}
	status.Set = r.setOf(object, seen.Scaler, records, func(name string) *api.Operation {
		op, readErr := r.journal.Get(ctx, name)
		err = errors.Join(err, readErr)
		return op
	})
	status.Set.nameWriter(seen.Scaler)
	for i, one := range status.Set {
		status.Set[i].Drift = r.objects.drift(ctx, one, seen)
	}
	return status, err
}

// Set is that of a Status, from the caches.
func (r *Reader) Set(object api.ObjectRef, scaler *keda.Scaler) Set {
	if !scaler.Held() {
		return nil
	}
	set := r.setOf(object, scaler, r.records.cached(object), r.journal.Cached)
	set.nameWriter(scaler)
	return set
}

// nameWriter adds who has written or changed a hold outside kedabot. The object tells that only of the holds that decide.
func (s Set) nameWriter(scaler *keda.Scaler) {
	for _, one := range s {
		switch found, writer := one.Pause, scaler.PauseWriter(); {
		case !found.Outside || one.Overridden:
		case found.Hold.Limits():
			found.Manager = scaler.LimitWriter()
		default:
			found.Manager, found.Since = outsider(writer.Manager), cmp.Or(found.Since, writer.Time)
		}
	}
}

// foundIn describes the pause of a record. op, which may be nil, made it.
func foundIn(record *api.Pause, op *api.Operation) api.FoundPause {
	spec := &record.Spec
	found := api.FoundPause{Hold: spec.Hold, Operation: spec.Operation, Terms: spec.Terms, Since: &spec.Since, Previous: spec.Previous}
	// An older record does not hold the count from before, and its Operation does if that found the workload free.
	if found.Previous == nil && op.ResultFor(spec.Object) != nil && len(keda.Holding(spec.Before)) == 0 {
		found.Previous = op.Spec.Targets[op.IndexOf(spec.Object)].Replicas
	}
	// An older record does not name its window, and its Operation does.
	if result := op.ResultFor(spec.Object); found.Window == "" && result != nil && result.Terms == nil &&
		op.FirstTerms(&op.Spec.Targets[0]).Key() == spec.Key() {
		found.Window = op.FirstTerms(&op.Spec.Targets[0]).Window
	}
	return found
}

// InForce returns every Pause as it was a moment ago. They are shared: do not change them.
func (r *Reader) InForce() []*api.Pause { return r.records.Cache.All() }

// Held lists every hold, whoever made it.
func (r *Reader) Held() []api.Held {
	var held []api.Held
	for _, cluster := range r.objects.fleet {
		for _, scaler := range cluster.Inventory.Scalers() {
			object := cluster.Inventory.RefOf(scaler)
			for _, standing := range r.Set(object, scaler) {
				held = append(held, api.Held{Object: object, Pause: standing.Pause, Disturbed: standing.Drift != nil})
			}
		}
	}
	slices.SortStableFunc(held, func(a, b api.Held) int { return cmp.Compare(a.Object.Path(), b.Object.Path()) })
	return held
}

// HasRecord reports whether the pause that decides for an object had a record a moment ago.
func (r *Reader) HasRecord(object api.ObjectRef) bool {
	_, scaler := r.objects.cached(object)
	return scaler != nil && r.Set(object, scaler).First().record != nil
}
