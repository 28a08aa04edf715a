package journal

import (
	"cmp"
	"slices"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/intent"
)

// Entry is one line of history: what an Operation did to one object, or how that ended outside kedabot.
type Entry struct {
	At        time.Time
	Object    api.ObjectRef
	Operation *api.Operation
	// Target is an index, and means nothing for an Edit.
	Target int
	Ending *api.Ending
	// More counts further targets of the same batch.
	More int
}

// History returns an entry for each wanted object that a request was about, in no order.
// Objects have no UID, since history goes by names: it covers those that have been deleted or re-created.
func (j *Journal) History(wanted func(api.ObjectRef) bool) []Entry {
	var entries []Entry
	for _, op := range j.cache.All() {
		if op.Status.StartedAt == nil {
			continue
		}
		add := func(object api.ObjectRef, at time.Time, target int, ending *api.Ending) {
			if wanted(object) {
				entries = append(entries, Entry{At: at, Object: object.Named(), Operation: op, Target: target, Ending: ending})
			}
		}
		if edit := op.Spec.Edit; edit != nil {
			object := edit.Scope.Ref()
			if i := slices.IndexFunc(edit.Objects, wanted); i >= 0 {
				object = edit.Objects[i]
			}
			add(object, op.Started(), 0, nil)
		}
		for i, result := range op.Status.Results {
			target := &op.Spec.Targets[i]
			add(target.Object, op.Started(), i, nil)
			if ending := result.Ending; ending != nil && ending.By == nil && intent.MakesPause(target) {
				// Its time has lost its fraction of a second, and must not come before the start.
				add(target.Object, slices.MaxFunc([]time.Time{ending.At.Time, op.Started().Add(1)}, time.Time.Compare), i, ending)
			}
		}
	}
	return entries
}

// Condensed makes one entry of the members of a batch that fared alike, and puts the newest first.
func Condensed(entries []Entry) []Entry {
	type outcome struct {
		op      *api.Operation
		stage   api.Stage
		resumed bool
	}
	var condensed []Entry
	listed := map[outcome]int{}
	for _, entry := range entries {
		if entry.Ending != nil || entry.Operation.Spec.Edit != nil {
			condensed = append(condensed, entry)
			continue
		}
		op := entry.Operation
		key := outcome{op, op.Stage(entry.Target), op.Spec.Targets[entry.Target].Hold == nil}
		if op.Status.Results[entry.Target].Written() {
			key.stage = api.StageRequested // history says that it was made, and not what came of it
		}
		if i, known := listed[key]; known {
			condensed[i].More++
			continue
		}
		listed[key] = len(condensed)
		condensed = append(condensed, entry)
	}
	// An automatic end can be as old as the start that it follows.
	automatic := func(entry Entry) (rank int) {
		if intent.Of(entry.Operation).Kind == intent.Expire {
			rank = 1
		}
		return rank
	}
	slices.SortStableFunc(condensed, func(a, b Entry) int { return cmp.Or(b.At.Compare(a.At), automatic(b)-automatic(a)) })
	return condensed
}
