package journal

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
)

// Entry is one line of history: what an Operation did to one object, how that ended outside kedabot, or a Note.
type Entry struct {
	At        time.Time
	Object    api.ObjectRef
	Operation *api.Operation
	// Target is an index of the Operation's targets, or of its Edit's parts.
	Target int
	Ending *api.Ending
	// More counts further targets of the same batch.
	More int
}

// History is Entries of the cached records.
func (j *Journal) History(wanted func(api.ObjectRef) bool) []Entry {
	return Entries(j.store.Cache.All(), wanted)
}

// Entries returns an entry for each wanted object that a record is about, the newest first.
// Objects have no UID, since history goes by names: it covers those that have been deleted or re-created.
func Entries(records []*api.Operation, wanted func(api.ObjectRef) bool) []Entry {
	var entries []Entry
	for _, op := range records {
		if op.Status.StartedAt != nil {
			entries = append(entries, slices.DeleteFunc(entriesOf(op), func(entry Entry) bool { return !wanted(entry.Object) })...)
		}
	}
	// An automatic end can be as old as the start that it follows.
	automatic := func(entry Entry) (rank int) {
		if intent.Of(entry.Operation).Kind == intent.Expire {
			rank = 1
		}
		return rank
	}
	slices.SortStableFunc(entries, func(a, b Entry) int {
		return cmp.Or(b.At.Compare(a.At), automatic(b)-automatic(a), cmp.Compare(a.Operation.Name, b.Operation.Name))
	})
	return entries
}

func entriesOf(op *api.Operation) (entries []Entry) {
	add := func(object api.ObjectRef, at time.Time, target int, ending *api.Ending) {
		entries = append(entries, Entry{At: at, Object: object.Named(), Operation: op, Target: target, Ending: ending})
	}
	switch edit := op.Spec.Edit; {
	case op.Spec.Note != nil:
		add(op.Spec.Note.Object, op.Started(), 0, nil)
	case edit == nil:
	case len(edit.Objects) == 0:
		add(edit.Scope.Ref(), op.Started(), 0, nil)
	default:
		for i, object := range edit.Objects {
			add(object, op.Started(), i, nil)
		}
	}
	for i, result := range op.Status.Results {
		target := &op.Spec.Targets[i]
		add(target.Object, op.Began(target), i, nil)
		if ending := result.Ending; ending != nil && ending.By == nil && intent.MakesPause(target) {
			// Its time has lost its fraction of a second, and must not come before the start.
			add(target.Object, slices.MaxFunc([]time.Time{ending.At.Time, op.Began(target).Add(1)}, time.Time.Compare), i, ending)
		}
	}
	return entries
}

// By reports whether the entry is the doing of someone with that Slack ID or name.
func (e Entry) By(who string) bool {
	return e.Author().User == who || strings.EqualFold(e.Author().Name, who)
}

// Author has at most a name for what happened outside Slack.
func (e Entry) Author() api.Person {
	switch note := e.Operation.Spec.Note; {
	case e.Ending != nil:
		return api.Person{Name: e.Ending.Manager}
	case note != nil:
		return api.Person{Name: note.By}
	}
	return e.Operation.Spec.By
}

// Condensed makes one entry of the members of a batch that fared alike, and of an alert that came or went for many objects at once.
func Condensed(entries []Entry) []Entry {
	type outcome struct {
		op      *api.Operation
		stage   api.Stage
		resumed bool
		alert   string
		minute  time.Time
	}
	var condensed []Entry
	listed := map[outcome]int{}
	for _, entry := range entries {
		op := entry.Operation
		key := outcome{op: op}
		switch note := op.Spec.Note; {
		case entry.Ending != nil:
			condensed = append(condensed, entry)
			continue
		case note != nil && note.OfAlert():
			key = outcome{alert: note.Summary, minute: entry.At.Truncate(time.Minute)}
		case note == nil && op.Spec.Edit == nil:
			key.stage, key.resumed = op.Stage(entry.Target), op.Spec.Targets[entry.Target].Hold == nil
			if op.Status.Results[entry.Target].Written() {
				key.stage = api.StageRequested // history says that it was made, and not what came of it
			}
		}
		if i, known := listed[key]; known && condensed[i].Object != entry.Object {
			condensed[i].More++
			continue
		}
		listed[key] = len(condensed)
		condensed = append(condensed, entry)
	}
	return condensed
}
