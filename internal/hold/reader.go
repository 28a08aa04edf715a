package hold

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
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
	Standing
	Seen *k8s.Observation
	Peak *api.Peak

	// record has no UID while the request that made the pause has yet to store it.
	record *api.Pause
}

// Standing is the pause that an object is under.
type Standing struct {
	// Pause is nil if it is neither paused nor limited.
	Pause *api.FoundPause
	// Member is its index among the targets of its Operation, or -1.
	Member int
	// Drift is set if it has been disturbed. Held is the count that it was seen to hold, if any.
	Drift *api.Drift
	Held  *int32
	// Obstacle is why its automatic resume has not happened.
	Obstacle *api.Obstacle
}

// Status reads an object and its Pause, both live.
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
		if err != nil || status.Pause == nil || !status.Pause.Outside {
			return status, err
		}
	}
	return status, nil
}

func (r *Reader) statusOf(ctx context.Context, object api.ObjectRef, seen *k8s.Observation) (_ *Status, err error) {
	cluster, scaler := r.objects.cached(object)
	status := &Status{Object: object, Seen: seen, Peak: cluster.Inventory.Peak(object, seen.Replicas)}
	if seen.Hold == nil {
		return status, nil
	}
	if status.record, err = r.records.get(ctx, object); err != nil {
		return nil, err
	}
	if name := seen.Annotations[api.AnnotationOperation]; name != "" && (status.record == nil || status.record.Spec.Operation != name) {
		op, err := r.journal.Get(ctx, name)
		if err != nil {
			return nil, err
		}
		status.record = cmp.Or(standIn(op, object, seen.Annotations), status.record)
	}
	status.Standing = r.standing(object, seen.Annotations, status.record)
	if status.Pause.Outside {
		status.Pause.Manager = outsider(seen.Manager)
	}
	if status.record != nil {
		status.Drift = r.objects.drift(ctx, status.record, status.Held, seen)
	} else if scaler != nil {
		status.Pause.Since = scaler.PauseWriter().Time
	}
	return status, nil
}

// Standing is Status from the caches.
func (r *Reader) Standing(object api.ObjectRef, scaler *keda.Scaler) Standing {
	if !scaler.Held() {
		return Standing{}
	}
	record, annotations := r.records.cached(object), scaler.HoldAnnotations()
	if name := annotations[api.AnnotationOperation]; record == nil || record.Spec.Operation != name {
		record = cmp.Or(standIn(r.journal.Cached(name), object, annotations), record)
	}
	standing := r.standing(object, annotations, record)
	if writer := scaler.PauseWriter(); standing.Pause.Outside {
		standing.Pause.Manager, standing.Pause.Since = outsider(writer.Manager), cmp.Or(standing.Pause.Since, writer.Time)
	}
	return standing
}

// standIn takes the place of the Pause of a change of ours that the annotations show, where the records have yet to store it,
// or have moved on since the annotations were read. op may be nil.
func standIn(op *api.Operation, object api.ObjectRef, annotations map[string]string) *api.Pause {
	result := op.ResultFor(object)
	if result == nil {
		return nil
	}
	target := &op.Spec.Targets[op.IndexOf(object)]
	recent := result.State == api.StatePending || result.Written() && time.Since(result.WrittenAt.Time) < catchUpWithin
	if result.Ending != nil {
		recent = result.Ending.By != nil && time.Since(result.Ending.At.Time) < catchUpWithin
	}
	if !recent || !intent.MakesPause(target) || !sameHold(annotations, target.Write) {
		return nil
	}
	return newRecord(op, target)
}

// standing describes the pause that annotations ask for. The object's record may be nil.
// Only our records say whose pause it is: anyone who may edit the object can write our annotations.
func (r *Reader) standing(object api.ObjectRef, annotations map[string]string, record *api.Pause) Standing {
	hold := *keda.HoldOf(object.Kind, annotations)
	if record == nil {
		return Standing{Pause: &api.FoundPause{Hold: hold, Outside: true}, Member: -1}
	}
	op := r.journal.Cached(record.Spec.Operation)
	standing := Standing{Pause: new(foundIn(record, op)), Member: -1, Obstacle: record.Status.Obstacle}
	if !sameHold(annotations, record.Spec.Written) {
		standing.Pause.Hold, standing.Pause.Outside = hold, true
	}
	if result := op.ResultFor(object); result != nil {
		standing.Member, standing.Drift, standing.Held = op.IndexOf(object), result.Drift, heldCount(record, result)
	}
	return standing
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
	if found.Window == "" && op.ResultFor(spec.Object) != nil && op.FirstTerms(&op.Spec.Targets[0]).Key() == spec.Key() {
		found.Window = op.FirstTerms(&op.Spec.Targets[0]).Window
	}
	return found
}

// InForce returns every Pause as it was a moment ago. They are shared: do not change them.
func (r *Reader) InForce() []*api.Pause { return r.records.Cache.All() }

// Held lists every object that is paused or limited, whoever did that.
func (r *Reader) Held() []api.Held {
	var held []api.Held
	for _, cluster := range r.objects.fleet {
		for _, scaler := range cluster.Inventory.Scalers() {
			object := cluster.Inventory.RefOf(scaler)
			if standing := r.Standing(object, scaler); standing.Pause != nil {
				held = append(held, api.Held{Object: object, Pause: standing.Pause, Disturbed: standing.Drift != nil})
			}
		}
	}
	slices.SortFunc(held, func(a, b api.Held) int { return cmp.Compare(a.Object.Path(), b.Object.Path()) })
	return held
}

// HoldAtPeak gives each target a hold at its recent peak. One whose peak is zero is refused, or in a batch skipped:
// nothing goes to zero unless someone has typed zero.
func (r *Reader) HoldAtPeak(ctx context.Context, wanted *intent.Intent) error {
	skips := make([]*api.Skip, len(wanted.Targets))
	err := parallel.Each(len(skips), func(i int) error {
		target := &wanted.Targets[i]
		name := r.objects.fleet.Name(target.Object)
		switch status, err := r.Status(ctx, target.Object); {
		case err != nil && wanted.Batch:
			skips[i] = skipped(api.Clip(err.Error(), longestQuote))
		case err != nil:
			return refusalOf(err, name)
		case status.Peak != nil && status.Peak.Replicas > 0:
			target.Hold = &api.Hold{Mode: api.ModeReplicas, Replicas: &status.Peak.Replicas}
		case wanted.Batch:
			skips[i] = skipped("it has no peak above zero")
		default:
			return refusal.New(name + " has no peak above zero that I know of, so I changed nothing. Give a count, like `at 3`.")
		}
		return nil
	})
	wanted.Skip(skips)
	return err
}

// HasRecord reports whether an object had a Pause a moment ago.
func (r *Reader) HasRecord(object api.ObjectRef) bool { return r.records.cached(object) != nil }
