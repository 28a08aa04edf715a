package hold

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/keda"
)

// Set is the holds of one object: its pauses and then its limits, each the newest first.
type Set []Standing

// Standing is one hold, and how it stands.
type Standing struct {
	// Pause is nil only for the First of an empty set.
	Pause *api.FoundPause
	// Member is its index among the targets of its Operation, or -1.
	Member int
	// Overridden is true if newer holds decide all that it names.
	Overridden bool
	// Drift is set if it has been disturbed. Held is the count that it was seen to hold, if any.
	Drift *api.Drift
	Held  *int32
	// Obstacle is why its automatic resume has not happened.
	Obstacle *api.Obstacle

	// record is nil for a hold that the bot has no record of. It has no UID while it is still to be stored.
	record *api.Pause
	// hidden is true if only the record of an earlier release shows it.
	hidden bool
}

// First is the pause that decides, or else the newest limit.
func (s Set) First() Standing {
	if len(s) == 0 {
		return Standing{}
	}
	return s[0]
}

// Holds leaves out how they stand.
func (s Set) Holds() []api.FoundPause {
	holds := make([]api.FoundPause, len(s))
	for i, one := range s {
		holds[i] = *one.Pause
	}
	return holds
}

// of returns the hold that a record is for, or nil.
func (s Set) of(record *api.Pause) *Standing {
	if i := slices.IndexFunc(s, func(one Standing) bool {
		return one.record != nil && one.record.Spec.Operation == record.Spec.Operation
	}); i >= 0 {
		return &s[i]
	}
	return nil
}

// besides lists the holds other than that of a record.
func (s Set) besides(record *api.Pause) []api.FoundPause {
	return slices.DeleteFunc(s.Holds(), func(found api.FoundPause) bool { return found.Operation == record.Spec.Operation })
}

// setOf matches what an object's annotations show with its records. Only those say whose a hold is, since anyone who may edit
// the object can write our notes. made returns the Operation of a hold that has no record, or nil.
func (r *Reader) setOf(object api.ObjectRef, scaler *keda.Scaler, records []*api.Pause, made func(name string) *api.Operation) (set Set) {
	live := entry(scaler.HoldAnnotations())
	entries := entriesOf(object.Kind, live, lastEntry(records, scaler))
	for _, e := range entries {
		record := recordOf(records, e)
		if record == nil && e.operation() != "" {
			record = standIn(made(e.operation()), object, e)
		}
		if record == nil || set.of(record) == nil {
			set = append(set, r.standing(object, e, record))
		}
		if record != nil {
			set = append(set, r.hiddenIn(record, records, live)...)
		}
	}
	slices.SortStableFunc(set, func(a, b Standing) int {
		return cmp.Compare(b.Pause.Hold.Rows()&api.RowPause, a.Pause.Hold.Rows()&api.RowPause)
	})
	entries = entriesIn(set.Holds())
	keepCounts(object.Kind, entries, func(i int) *int32 { return r.lastCount(set[i].record) })
	for i := range set {
		set[i].Pause.Written, set[i].Overridden = entries[i], set[i].Pause.Hold.Decides(set[:i].Holds()) == 0
		if set[i].Overridden {
			set[i].Held = nil
		}
	}
	return set
}

func recordOf(records []*api.Pause, e entry) *api.Pause {
	i := slices.IndexFunc(records, func(record *api.Pause) bool {
		return record.Spec.Operation == e.operation() || maps.Equal(e.without(keyCount), entry(record.Spec.Written).without(keyCount))
	})
	if i < 0 {
		return nil
	}
	return records[i]
}

// lastEntry is the entry that a record has for the hold whose notes an object carries, in case a script has written over those.
func lastEntry(records []*api.Pause, scaler *keda.Scaler) entry {
	live, ourDeadline := entry(scaler.HoldAnnotations()), scaler.Wrote(api.AnnotationUntil)
	author := live[api.AnnotationPausedBy]
	stripped := len(records) == 1 && records[0].Spec.Owned() && live.operation() == "" && api.Deadline(live) == nil && author == ""
	for _, record := range records {
		spec, last := &record.Spec, entry(record.Spec.Written).without(keyCount)
		if stripped || spec.Operation == live.operation() {
			// The notes show the terms as they are now, unless admission has refused to bring them up to date.
			now := last.signed(spec.Operation, spec.Terms)
			for _, key := range noteKeys() {
				if value, present := live[key]; present && (ourDeadline || value == last[key]) {
					now[key] = value
				}
			}
			return now
		}
		// A terminal's resume would have taken its name away.
		if live.operation() == "" && !ourDeadline && scaler.Wrote(api.AnnotationPausedBy) && last[api.AnnotationPausedBy] == author &&
			api.Deadline(live) != nil {
			return last
		}
	}
	return nil
}

// standIn takes the place of the Pause of a change of ours that the annotations show, where the records have yet to store it,
// or have moved on since the annotations were read. op may be nil.
func standIn(op *api.Operation, object api.ObjectRef, e entry) *api.Pause {
	result := op.ResultFor(object)
	if result == nil {
		return nil
	}
	target := &op.Spec.Targets[op.IndexOf(object)]
	recent := result.State == api.StatePending || result.Written() && time.Since(result.WrittenAt.Time) < catchUpWithin
	if result.Ending != nil {
		recent = result.Ending.By != nil && time.Since(result.Ending.At.Time) < catchUpWithin
	}
	if !recent || !intent.MakesPause(target) || !target.Hold.Same(keda.HoldOf(object.Kind, e)) {
		return nil
	}
	return newRecord(op, target)
}

// standing describes one hold. record may be nil.
func (r *Reader) standing(object api.ObjectRef, e entry, record *api.Pause) Standing {
	hold := *keda.HoldOf(object.Kind, e)
	if record == nil {
		return Standing{Pause: &api.FoundPause{Hold: hold, Outside: true, Written: e}, Member: -1}
	}
	op := r.journal.Cached(record.Spec.Operation)
	standing := Standing{Pause: new(foundIn(record, op)), Member: -1, Obstacle: record.Status.Obstacle, record: record}
	standing.Pause.Written = e
	if !sameHold(e, record.Spec.Written) {
		standing.Pause.Hold, standing.Pause.Outside = hold, true
	}
	if result := op.ResultFor(object); result != nil {
		standing.Member, standing.Drift, standing.Held = op.IndexOf(object), result.Drift, heldCount(record, result)
	}
	return standing
}

// lastCount is the count that a hold was last seen at, or else the one that it found. record may be nil.
func (r *Reader) lastCount(record *api.Pause) *int32 {
	if record == nil {
		return nil
	}
	op := r.journal.Cached(record.Spec.Operation)
	if result := op.ResultFor(record.Spec.Object); result != nil {
		return cmp.Or(result.Replicas, op.Spec.Targets[op.IndexOf(record.Spec.Object)].Replicas)
	}
	return record.Spec.Previous
}

// HasOwner reports whether someone, named by their ID or their name, has one of the holds.
func (s Set) HasOwner(who string) bool {
	return slices.ContainsFunc(s, func(one Standing) bool {
		return one.Pause.Owner.User == who || strings.EqualFold(one.Pause.Owner.Name, who)
	})
}
