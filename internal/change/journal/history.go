package journal

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
)

// Outcome says whether a request changed an object. The names are exported.
type Outcome string

// The outcomes. What is no request has none.
const (
	Made    Outcome = "made"
	Failed  Outcome = "failed"
	Unknown Outcome = "unknown"
)

// Entry is one row of history, for every front end: what an Operation did to one object, how that ended outside kedabot, or a Note.
type Entry struct {
	At      time.Time
	Object  api.ObjectRef
	Outcome Outcome
	// By has at most a name for someone with no chat account.
	By api.Person
	// Reason is other people's words, and Until the deadline that was set.
	Reason string
	Until  *metav1.Time

	Operation *api.Operation
	// Target is the change of a hold that it is about, if any. Ending is set if the row is about the end of that.
	Target *api.Target
	Ending *api.Ending
	// Rescale is set, with At alone, for a row that comes from no record.
	Rescale *rules.Step
	// More counts the further objects that the row stands for.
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
	row := Entry{At: op.Started(), By: op.Spec.By, Reason: op.Spec.Reason, Until: op.Spec.Until, Operation: op}
	if note := op.Spec.Note; note != nil {
		row.Object, row.By, row.Reason = note.Object.Named(), api.Person{Name: note.By}, note.ShownDetail()
		return []Entry{row}
	}
	if edit := op.Spec.Edit; edit != nil {
		for part, object := range edit.Subjects() {
			row.Object, row.Outcome = object.Named(), editOutcome(&op.Status, part)
			if len(edit.Amendments) > 0 {
				row.Until = edit.Amendments[part].Terms.Until
			}
			entries = append(entries, row)
		}
	}
	for i, result := range op.Status.Results {
		target := &op.Spec.Targets[i]
		terms := op.FirstTerms(target)
		row.At, row.Object, row.Target, row.Reason, row.Until = op.Began(target), target.Object.Named(), target, terms.Reason, terms.Until
		row.Outcome = targetOutcome(op, i)
		entries = append(entries, row)
		if ending := result.Ending; ending != nil && ending.By == nil && intent.MakesPause(target) {
			// Its time has lost its fraction of a second, and must not come before the start.
			at := slices.MaxFunc([]time.Time{ending.At.Time, row.At.Add(1)}, time.Time.Compare)
			by := api.Person{Name: cmp.Or(ending.Resumer, ending.Manager)}
			entries = append(entries, Entry{At: at, Object: row.Object, By: by, Operation: op, Target: target, Ending: ending})
		}
	}
	return entries
}

func targetOutcome(op *api.Operation, index int) Outcome {
	switch {
	case op.Stage(index) == api.StageFailed:
		return Failed
	case op.Status.Results[index].Written():
		return Made
	}
	return Unknown
}

func editOutcome(status *api.OperationStatus, part int) Outcome {
	switch listed := part < len(status.Edits); { // the first release listed no parts
	case listed && status.Edits[part] == api.EditMade, !listed && status.EditFailure == "":
		return Made
	case !listed, status.Edits[part] == api.EditFailed:
		return Failed
	}
	return Unknown
}

// IsBy reports whether the entry is the doing of someone with that user ID or name.
func (e Entry) IsBy(who string) bool { return e.By.User == who || strings.EqualFold(e.By.Name, who) }

// Condensed makes one entry of the members of a batch that fared alike, and of an alert that came or went for many objects at once.
func Condensed(entries []Entry) []Entry {
	type likeness struct {
		op      *api.Operation
		outcome Outcome
		resumed bool
		alert   string
		minute  time.Time
	}
	var condensed []Entry
	listed := map[likeness]int{}
	for _, entry := range entries {
		key := likeness{op: entry.Operation, outcome: entry.Outcome, resumed: entry.Target != nil && entry.Target.Hold == nil}
		if note := entry.Operation.Spec.Note; note != nil && note.OfAlert() {
			key = likeness{alert: note.Summary, minute: entry.At.Truncate(time.Minute)}
		}
		if entry.Ending != nil {
			condensed = append(condensed, entry)
			continue
		}
		if i, known := listed[key]; known && (condensed[i].Object != entry.Object || entry.Operation.Spec.Edit != nil) {
			condensed[i].More++
			continue
		}
		listed[key] = len(condensed)
		condensed = append(condensed, entry)
	}
	return condensed
}
