package hold

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/keda"
)

// entry is the annotations of one hold: those that KEDA reads, and our notes on whose it is. An object with one hold carries
// that entry. One with several carries what they come to, the notes of the first, and the list of them all.
// So the object alone tells its set, and every change of a set is one patch.
type entry map[string]string

// keyCount is only in the list. It holds the count of a freeze or a one-way pause that another hold may have moved.
const keyCount = "count"

// mostHolds bounds a set.
const mostHolds = 20

// noteKeys lists our annotations that are about one hold.
func noteKeys() []string {
	return slices.DeleteFunc(api.PauseKeys(), func(key string) bool { return key == api.AnnotationHolds })
}

func (e entry) only(keys ...string) entry {
	kept := entry{}
	for _, key := range keys {
		if value, present := e[key]; present {
			kept[key] = value
		}
	}
	return kept
}

func (e entry) without(keys ...string) entry {
	kept := e.with(nil)
	maps.DeleteFunc(kept, func(key, _ string) bool { return slices.Contains(keys, key) })
	return kept
}

func (e entry) with(more entry) entry {
	both := entry{}
	maps.Copy(both, e)
	maps.Copy(both, more)
	return both
}

func (e entry) notes() entry      { return e.only(noteKeys()...) }
func (e entry) operation() string { return e[api.AnnotationOperation] }

// pause is KEDA's pause annotations while this hold decides.
func (e entry) pause() entry {
	if count, goesBack := e[keyCount]; goesBack {
		return entry{keda.PausedReplicas: count}
	}
	return e.only(keda.PauseKeys()...)
}

// goingBack reports whether this is a one-way pause that has yet to get back to its count. A freeze stays at its count.
func (e entry) goingBack(kind string) bool { return e[keyCount] != "" && !keda.HoldOf(kind, e).Stops() }

// signed returns a hold's annotations with our notes of these terms. A pause from a terminal has no operation.
func (e entry) signed(operation string, terms api.Terms) entry {
	notes := entry{api.AnnotationPausedBy: terms.Owner.Signature(), api.AnnotationOperation: operation, api.AnnotationReason: terms.Reason}
	if terms.Until != nil {
		notes[api.AnnotationUntil] = terms.Until.UTC().Format(time.RFC3339)
	}
	if terms.AutoResume != "" && operation == "" {
		notes[api.AnnotationAutoResume] = notes[api.AnnotationUntil]
	}
	maps.DeleteFunc(notes, func(_, value string) bool { return value == "" })
	return e.without(noteKeys()...).with(e.only(api.AnnotationPrevious)).with(notes)
}

// previous is nil unless the count from before the hold is noted.
func (e entry) previous() *int32 {
	if count, ok := intent.ParseCount(e[api.AnnotationPrevious]); ok {
		return &count
	}
	return nil
}

// pausesFirst keeps the order within each row, which is all that counts.
func pausesFirst(entries []entry) []entry {
	return slices.SortedStableFunc(slices.Values(entries), func(a, b entry) int {
		return cmp.Compare(min(len(a[keda.Limit]), 1), min(len(b[keda.Limit]), 1))
	})
}

// decide is the one function from a set, the newest first, to what KEDA is asked for.
func decide(scaler *keda.Scaler, entries []entry) entry {
	write, limit := entry{}, api.Bounds{}
	for _, e := range slices.Backward(entries) {
		if e[keda.Limit] == "" {
			write = e.pause()
		}
		limit = keda.LimitOf(e).Over(limit)
	}
	if limit.IsZero() {
		return write
	}
	// The end of one limit can leave the minimum of another above the maximum, which KEDA would refuse.
	if after := scaler.Under(limit); after.Min() > after.Max() {
		limit.Min = new(after.Max())
	}
	return write.with(entry{keda.Limit: limit.String()})
}

// annotated is all that an object carries for a set, given what that asks KEDA for.
func annotated(write entry, entries []entry) entry {
	if len(entries) == 0 {
		return write
	}
	entries = pausesFirst(entries)
	all := write.with(entries[0].notes())
	if len(entries) > 1 || !maps.Equal(entries[0], all) {
		list, _ := json.Marshal(entries) // strings always encode
		all[api.AnnotationHolds] = string(list)
	}
	return all
}

// entriesOf reads an object's set, pauses first and then the newest first. live is its HoldAnnotations, which others may have edited.
// Without a list, they hold only the last notes that were written, so last is the entry of the recorded hold that they had before.
// It may be nil.
func entriesOf(kind string, live, last entry) []entry {
	listed := listedIn(kind, live)
	if len(listed) == 0 {
		listed = unlisted(kind, live, last)
	}
	if len(listed) == 0 {
		return nil
	}
	var pauses, limits []entry
	for _, e := range listed {
		// A bound that someone else has overwritten is lost to every limit that names it.
		if left := keda.LimitOf(e).Among(keda.LimitOf(live)); !left.IsZero() {
			limits = append(limits, e.with(entry{keda.Limit: left.String()}))
		} else if e[keda.Limit] == "" {
			pauses = append(pauses, e)
		}
	}
	if len(limits) == 0 && live[keda.Limit] != "" {
		limits = []entry{live.only(keda.Limit)}
	}
	return append(editedPauses(kind, live, listed[0], pauses), limits...)
}

// editedPauses applies to a list of pauses what has been done to the annotations by hand. first is the entry whose notes were written.
func editedPauses(kind string, live, first entry, pauses []entry) []entry {
	if !keda.IsPaused(kind, live) {
		// Under a hold that writes no annotation, only the notes can show that someone has removed them.
		if len(pauses) > 0 && (len(pauses[0].pause()) > 0 || first[api.AnnotationUntil] != "" && live[api.AnnotationUntil] == "") {
			return nil
		}
		return pauses
	}
	fresh := live.notes()
	maps.DeleteFunc(fresh, func(key, value string) bool { return first[key] == value })
	signedAnew := api.Deadline(fresh) != nil || fresh[api.AnnotationPausedBy] != "" || fresh.operation() != ""
	sameScript := first.operation() == "" && first[keda.Limit] == "" && len(fresh.without(api.AnnotationUntil, api.AnnotationAutoResume)) == 0
	switch {
	case len(pauses) == 0, len(pauses[0].pause()) == 0, signedAnew && !sameScript:
		extended := func(old entry) bool {
			return fresh[api.AnnotationReason] != "" && old.operation() == "" &&
				maps.Equal(old.only(api.AnnotationPausedBy, api.AnnotationReason), fresh.only(api.AnnotationPausedBy, api.AnnotationReason))
		}
		return slices.Insert(slices.DeleteFunc(pauses, extended), 0, live.pause().with(fresh))
	case signedAnew:
		pauses[0] = live.pause().with(live.notes())
	case !maps.Equal(pauses[0].pause(), live.pause()):
		pauses[0] = live.pause().with(first.notes())
	}
	return pauses
}

// listedIn leaves out whatever in the list is no hold, since anyone who may edit the object can write it.
func listedIn(kind string, live entry) (listed []entry) {
	var stored []entry
	if json.Unmarshal([]byte(live[api.AnnotationHolds]), &stored) != nil {
		return nil
	}
	for _, e := range stored[:min(len(stored), 2*mostHolds)] {
		if hold := keda.HoldOf(kind, e); hold.Limits() {
			listed = append(listed, e.only(keda.Limit).with(e.notes()))
		} else if hold != nil {
			listed = append(listed, e.without(keda.Limit, api.AnnotationHolds))
		}
	}
	return listed
}

// unlisted gives the one hold that an object with no list was last seen with.
func unlisted(kind string, live, last entry) []entry {
	limited, paused := live[keda.Limit] != "", keda.IsPaused(kind, live)
	switch {
	case limited && last[keda.Limit] != "":
		return []entry{last.with(live.only(keda.Limit))}
	case last != nil:
		return []entry{last}
	case limited && (!paused || live.operation() != ""): // the bot would have written a list for a pause of its own
		return []entry{live.only(keda.Limit).with(live.notes())}
	case paused:
		return []entry{live.pause().with(live.notes())}
	}
	return nil
}

// keepCounts has each freeze and one-way pause remember its count, once a hold that can move the workload is ahead of it.
// countOf may return nil.
func keepCounts(kind string, entries []entry, countOf func(index int) *int32) {
	moved := false
	for i, e := range entries {
		hold := keda.HoldOf(kind, e)
		if kind != keda.ScaledObject || hold.Limits() {
			continue
		}
		if moved && hold.Replicas == nil && len(e.pause()) > 0 && e[keyCount] == "" && countOf(i) != nil {
			entries[i] = e.with(entry{keyCount: fmt.Sprint(*countOf(i))})
		}
		moved = moved || hold.Mode != api.ModeCurrent || e[keyCount] != ""
	}
}
