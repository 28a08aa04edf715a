package hold

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/k8s"
)

// pollUnwatched is how often a held count is read where no watch would announce a change.
const pollUnwatched = 10 * time.Second

// eventWithin is how long a terminal may take from its patch to its Event.
const eventWithin = 500 * time.Millisecond

// follower compares an object's set with its records. It ends the holds that are gone, and notes those that have been disturbed.
type follower struct {
	objects objects
	records *records
	reader  *Reader
	journal *journal.Journal
	keeper  *keeper
	// noticed holds when each record's hold was first found gone.
	noticed *utilcache.Expiring
	log     *slog.Logger
}

func (f *follower) step(ctx context.Context, object api.ObjectRef) (time.Duration, error) {
	again, err := f.compare(ctx, object)
	return again, errors.Join(err, f.handBack(ctx, object))
}

// handBack lets Flux apply an object again, after its limit has ended with no write of ours.
func (f *follower) handBack(ctx context.Context, object api.ObjectRef) error {
	_, scaler := f.objects.cached(object)
	if scaler == nil || !scaler.OptOutIsStale() {
		return nil
	}
	err := f.objects.change(ctx, k8s.Change{Object: object, From: scaler.HoldAnnotations(), To: scaler.HoldAnnotations()})
	if errors.Is(err, k8s.ErrChanged) || errors.Is(err, k8s.ErrGone) {
		return nil // that change brings another look
	}
	return err
}

func (f *follower) compare(ctx context.Context, object api.ObjectRef) (time.Duration, error) {
	if f.undisturbed(object) {
		return 0, nil
	}
	if f.journal.SeemsBusy(object) {
		return time.Second, nil
	}
	// The records are read first, so that each is older than what the object shows.
	records, err := f.records.on(ctx, object)
	if err != nil {
		return 0, err
	}
	status, err := f.reader.Status(ctx, object)
	if errors.Is(err, k8s.ErrGone) {
		return f.gone(ctx, object, records)
	} else if err != nil {
		return 0, err
	}
	var again time.Duration
	if cluster, scaler := f.objects.cached(object); (scaler == nil || cluster.Inventory.WatchedCount(scaler) == nil) &&
		slices.ContainsFunc(status.Set, func(one Standing) bool { return one.Held != nil || goingBack(object, one) }) {
		again = pollUnwatched
	}
	if f.agree(object, status.Set, records, status.Seen.Annotations, status.Seen.Replicas) {
		return again, nil
	}
	// What was seen may be a change of our own. Then its request is still at work, or the object has moved on.
	if busy, err := f.journal.Busy(ctx, object); busy || err != nil {
		return time.Second, err
	}
	if now, err := f.objects.annotations(ctx, object); err != nil || !maps.Equal(now, status.Seen.Annotations) {
		return time.Second, nil //nolint:nilerr // the next look reports an object that is gone or out of reach
	}
	if f.awaitsEvent(status, records) {
		return eventWithin, nil
	}
	return again, f.catchUp(ctx, status, records)
}

// awaitsEvent reports whether a hold has gone only just now, so that the Event in which a terminal names itself may be on its way.
func (f *follower) awaitsEvent(status *Status, records []*api.Pause) bool {
	gone := slices.IndexFunc(records, func(record *api.Pause) bool { return status.Set.of(record) == nil })
	if gone < 0 {
		return false
	}
	stored, known := f.noticed.Get(records[gone].UID)
	if !known {
		f.noticed.Set(records[gone].UID, time.Now(), time.Minute)
	}
	since, _ := stored.(time.Time)
	return !known || time.Since(since) < eventWithin
}

// undisturbed reports whether the caches are enough to tell that there is nothing to do.
func (f *follower) undisturbed(object api.ObjectRef) bool {
	records := f.records.cached(object)
	cluster, scaler := f.objects.cached(object)
	if cluster == nil || scaler == nil {
		return cluster == nil || len(records) == 0
	}
	var replicas *int32
	if count := cluster.Inventory.WatchedCount(scaler); count != nil {
		replicas = &count.Replicas
	}
	return f.agree(object, f.reader.Set(object, scaler), records, scaler.HoldAnnotations(), replicas)
}

// agree reports whether the records say all that there is to say of a set. replicas is nil if the count is not known.
func (f *follower) agree(object api.ObjectRef, set Set, records []*api.Pause, live entry, replicas *int32) bool {
	if slices.ContainsFunc(records, func(record *api.Pause) bool { return set.of(record) == nil }) ||
		live[api.AnnotationHolds] != tidied(object, set, live, nil)[api.AnnotationHolds] {
		return false
	}
	return !slices.ContainsFunc(set, func(one Standing) bool {
		if one.record == nil || one.record.UID == "" {
			return goingBack(object, one) || f.revivable(object, one) != nil
		}
		op := f.journal.Cached(one.record.Spec.Operation)
		result := op.ResultFor(object)
		return goingBack(object, one) || result != nil && (result.Drift != nil || result.Ending != nil || one.Pause.Outside ||
			result.Overridden != one.Overridden || !op.Terms(op.IndexOf(object)).Same(one.record.Spec.Terms) ||
			one.Held != nil && !ptr.Equal(one.Held, replicas))
	})
}

func goingBack(object api.ObjectRef, one Standing) bool {
	return !one.Overridden && entry(one.Pause.Written).goingBack(object.Kind)
}

// tidied is the annotations with a list and notes that show the set as it is. With the count that runs, it also lets a one-way
// pause go on from there, once that is the count that it was to go back to.
func tidied(object api.ObjectRef, set Set, live entry, replicas *int32) entry {
	set = slices.DeleteFunc(slices.Clone(set), func(one Standing) bool { return one.hidden })
	write, entries := entry(keda.Holding(live)), entriesIn(set.Holds())
	if len(set) > 0 && goingBack(object, set[0]) && replicas != nil && entries[0][keyCount] == fmt.Sprint(*replicas) {
		entries[0] = entries[0].without(keyCount)
		write = write.only(keda.Limit).with(entries[0].pause())
	}
	return annotated(write, entries)
}

func (f *follower) catchUp(ctx context.Context, status *Status, records []*api.Pause) error {
	object, set, seen := status.Object, status.Set, status.Seen
	live, tidy := entry(seen.Annotations), tidied(object, set, seen.Annotations, seen.Replicas)
	var errs []error
	// Our notes on a hold that has ended go too. Those of a script are not ours to touch.
	if tidy[api.AnnotationHolds] != live[api.AnnotationHolds] ||
		tidy.operation() != live.operation() && madeBy(records, live.operation()) != nil {
		err := f.objects.change(ctx, k8s.Change{Object: object, From: live, To: tidy})
		if !sameHold(live, tidy) {
			errs = append(errs, err)
		} else if err != nil {
			f.log.InfoContext(ctx, "left our annotations behind", "error", err, object.LogAttr())
		}
	}
	for _, record := range records {
		if set.of(record) == nil {
			how := endingOutside(&record.Spec.Hold, seen)
			// The pause that has taken its place may have been given a record already.
			first, its := set.First().Pause, set.First().record
			isNew := its == nil || !its.Spec.Owned() && !its.Spec.Since.Before(&record.Spec.Since)
			if first != nil && first.Hold.Pauses() && record.Spec.Hold.Pauses() && isNew &&
				!maps.Equal(keda.Holding(first.Written), keda.Holding(record.Spec.Before)) {
				how.Cause = api.CauseReplaced
			}
			how.Resumer = f.objects.resumer(ctx, object, entry(record.Spec.Written).operation(), record.Spec.Since.Time)
			errs = append(errs, f.end(ctx, record, how))
		}
	}
	for _, one := range set {
		if one.record != nil && one.record.UID != "" {
			errs = append(errs, f.note(ctx, one, seen))
		} else {
			errs = append(errs, f.revive(ctx, object, one))
		}
	}
	return errors.Join(errs...)
}

// note stores how a hold stands in the Operation that made it.
func (f *follower) note(ctx context.Context, one Standing, seen *k8s.Observation) error {
	record, object := one.record, one.record.Spec.Object
	op, err := f.journal.Get(ctx, record.Spec.Operation)
	result := op.ResultFor(object)
	switch {
	case result == nil:
		return err
	case result.Ending != nil:
		return f.records.Delete(ctx, record) // its creation was stored late, or its deletion was cut short
	}
	if one.Held = heldCount(record, result); one.Overridden {
		one.Held = nil
	}
	was, drift := *result, f.objects.drift(ctx, one, seen)
	if drift != nil && !drift.SameNews(was.Drift) {
		summary := fmt.Sprintf("it was scaled to %d under its %s", ptr.Deref(drift.Replicas, 0), record.Spec.Hold.Noun())
		if drift.Hold != nil {
			summary = fmt.Sprintf("its %s was changed outside kedabot, and it is now %s", record.Spec.Hold.Noun(), Describe(drift.Hold))
		}
		note := api.Note{Event: api.EventDrift, Object: object, Summary: summary + byWhom(drift.Manager), By: drift.Manager}
		if err := f.journal.Note(ctx, op.Name+op.ResourceVersion+record.Name, note); err != nil {
			return err
		}
	}
	return f.journal.Update(ctx, op, func(op *api.Operation) {
		stored := op.ResultFor(object)
		if stored == nil || stored.Ending != nil || stored.Overridden != was.Overridden {
			return // a request has come between
		}
		setOverridden(stored, one.Overridden)
		if !drift.Same(stored.Drift) {
			if drift.SameNews(stored.Drift) {
				drift.Told = stored.Drift.Told
			}
			stored.Drift = drift
		}
		copyTerms(op, record)
	})
}

// end closes a hold whose end no request has noted.
func (f *follower) end(ctx context.Context, record *api.Pause, how api.Ending) error {
	spec := &record.Spec
	if err := f.keeper.store(ctx, news{operation: spec.Operation, object: spec.Object, record: record, ending: &how}); err != nil {
		return err
	}
	f.log.InfoContext(ctx, "pause ended", "operation", spec.Operation, "cause", how.Cause, spec.Object.LogAttr())
	return nil
}
