package hold

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/change/request"
	"github.com/kedabot/kedabot/k8s"
)

// Amender gives pauses new terms. It is the request.Writer of extensions and take-overs.
type Amender struct {
	objects objects
	records *records
	reader  *Reader
	journal *journal.Journal
	editor  *request.Editor
	log     *slog.Logger
}

// Select is the pause that an object is under, as a selection. If that was made outside kedabot, it has no Pauses.
func (a *Amender) Select(ctx context.Context, from request.Origin, object api.ObjectRef, verb string) (Selection, *api.FoundPause, error) {
	name := a.objects.fleet.Name(object)
	status, err := a.reader.Status(ctx, object)
	switch {
	case err != nil:
		return Selection{}, nil, refusalOf(err, name)
	case status.Pause == nil:
		return Selection{}, nil, refusal.New(name + " is not paused or limited, so there is nothing to " + verb + ".")
	case status.record == nil:
		return Selection{Origin: from}, status.Pause, nil
	case status.record.UID == "":
		return Selection{}, nil, refusal.New(stillBeingMade)
	}
	return Selection{Origin: from, Pauses: []*api.Pause{status.record}}, status.Pause, nil
}

// Extend moves the deadline. A length counts from the old deadline, or from now if that has passed or there is none.
func (a *Amender) Extend(ctx context.Context, selection Selection, typed api.Terms) error {
	const same = "It runs until then already, so I changed nothing."
	return a.amend(ctx, selection, intent.Extend, typed.Reason, same, func(terms *api.Terms) {
		from := time.Now()
		if terms.Until != nil && terms.Until.After(from) {
			from = terms.Until.Time
		}
		terms.Until, terms.Notify = typed.From(from).Until, union(terms.Notify, typed.Notify)
	})
}

// KeepFor makes the pauses last at least so long from now, so that two people who answer one reminder do not add up.
// It never shortens one, so it is safe for a pause whose terms have changed since they were shown.
func (a *Amender) KeepFor(ctx context.Context, selection Selection, length time.Duration) error {
	const same = "It already runs for that long, so I changed nothing. `/keda extend` adds to its deadline."
	until, margin := metav1.NewTime(time.Now().Add(length).Truncate(time.Second)), min(length/10, time.Minute)
	selection.Pauses = slices.Concat(selection.Pauses, selection.Changed)
	return a.amend(ctx, selection, intent.Extend, "", same, func(terms *api.Terms) {
		if terms.Until != nil && !terms.Until.Add(margin).After(until.Time) {
			terms.Until = &until
		}
	})
}

// TakeOver makes the caller the owner. With newDeadline, the pauses also get the one that was typed.
func (a *Amender) TakeOver(ctx context.Context, selection Selection, typed api.Terms, newDeadline bool) error {
	if err := selection.current(); err != nil {
		return err
	}
	return a.amend(ctx, selection, intent.TakeOver, typed.Reason, "That is yours already.", func(terms *api.Terms) {
		terms.Owner, terms.Notify = selection.Caller.Person, union(terms.Notify, typed.Notify)
		if newDeadline {
			terms.Until = typed.From(time.Now()).Until
		}
	})
}

func union(a, b []string) []string {
	for _, added := range b {
		if !slices.Contains(a, added) {
			a = append(slices.Clip(a), added)
		}
	}
	return a
}

// amend applies change to each pause. If that alters none of them, the caller is told same.
func (a *Amender) amend(ctx context.Context, selection Selection, kind intent.Kind, reason, same string, change func(*api.Terms)) error {
	wanted := intent.Intent{Kind: kind, Terms: api.Terms{Reason: reason}, Edit: &api.Edit{}}
	for _, record := range selection.Pauses {
		found := foundIn(record, nil)
		terms := found.Terms
		change(&terms)
		if !terms.Owned() {
			return refusal.New("That pause was made outside Slack. Take it over to give it a new deadline: `/keda adopt " +
				record.Spec.Object.Path() + " for 4h`.")
		}
		if terms.Until == nil {
			terms.AutoResume = ""
		}
		if !terms.Same(found.Terms) {
			terms.Window = ""
			wanted.Targets = append(wanted.Targets, intent.Amending(record.Spec.Object, found, terms))
		}
	}
	if len(wanted.Targets) == 0 {
		return refusal.Needless(same)
	}
	if err := selection.Caller.Authorize(ctx, &wanted); err != nil {
		return err
	}
	a.summarize(&wanted, len(selection.Changed))
	return a.editor.Start(ctx, selection.Origin, selection.Operation(wanted.Spec()))
}

// summarize words an amendment for history, and says what it leaves alone.
func (a *Amender) summarize(wanted *intent.Intent, changedSince int) {
	first, edit := wanted.Targets[0], wanted.Edit
	edit.Scope = first.Object.Scope()
	subject := "the " + first.Hold.Noun() + " of " + a.objects.fleet.Name(first.Object)
	if len(wanted.Targets) > 1 {
		edit.Scope = api.Scope{Cluster: first.Object.Cluster}
		subject = fmt.Sprintf("the %s of %d autoscalers", first.Hold.Noun(), len(wanted.Targets))
	}
	edit.Summary = Amended(wanted.Kind, first.Ends.Terms, *first.Terms) + " " + subject
	if !slices.ContainsFunc(wanted.Targets, func(t api.Target) bool { return !t.Terms.Until.Equal(first.Terms.Until) }) {
		wanted.Terms.Until = first.Terms.Until
	}
	if refused := len(wanted.Skipped); refused > 0 {
		edit.Remark = fmt.Sprintf("I left %d more alone, for want of the right. ", refused)
	}
	if changedSince > 0 && wanted.Kind == intent.TakeOver {
		edit.Remark += fmt.Sprintf("I left %d more alone, whose owner or deadline had changed since that message.", changedSince)
	}
}

// Amended is the verb for a change of terms, in the past tense.
func Amended(kind intent.Kind, before, after api.Terms) string {
	switch {
	case kind == intent.TakeOver:
		return "took over"
	case after.Until.Equal(before.Until):
		return "changed"
	case after.Until != nil && (before.Until == nil || after.Until.Before(before.Until)):
		return "shortened"
	}
	return "extended"
}

// Write implements request.Writer.
func (a *Amender) Write(ctx context.Context, op *api.Operation, part int) error {
	amendment := &op.Spec.Edit.Amendments[part]
	record, err := a.records.get(ctx, amendment.Object)
	if record == nil {
		return cmp.Or(err, ErrOver)
	}
	err = a.records.update(ctx, record, func(record *api.Pause) error {
		switch {
		case record.Spec.Operation != amendment.Pause.Operation:
			return intent.ErrEnded
		case record.Status.Resuming:
			return refusal.New("Its time is up and I am resuming it just now, so I left its terms alone. Pause it again if it needs longer.")
		case !record.Spec.Same(amendment.Pause.Terms):
			return refusal.New("Someone has just changed that, so I left it as they have it. `/keda status` shows it.")
		}
		setTerms(record, amendment.Terms)
		return nil
	})
	if err == nil {
		a.annotate(ctx, record)
	}
	return refusalOf(err, "")
}

func setTerms(record *api.Pause, terms api.Terms) {
	before, status, now := record.Spec.Terms, &record.Status, metav1.Now()
	record.Spec.Terms, record.Spec.Earlier = terms, under(before, record.Spec.Earlier)
	switch {
	case !before.Until.Equal(terms.Until):
		*status = api.PauseStatus{ExtendedAt: &now}
	case before.Owner != terms.Owner && status.Reminders > 0:
		// The new owner knows that it is overdue, and gets the shortest gap before they are reminded.
		status.Reminders, status.RemindedAt, status.EscalatedTo = 1, &now, nil
	case before.Owner != terms.Owner:
		status.Warned = false
	}
}

// annotate brings our notes on the object up to date. The record is what counts, and admission may well refuse the notes.
func (a *Amender) annotate(ctx context.Context, record *api.Pause) {
	spec := &record.Spec
	live, err := a.objects.annotations(ctx, spec.Object)
	// The notes of a pause from outside Slack are replaced too, so that its script finds it to be somebody else's now.
	_, scaler := a.objects.cached(spec.Object)
	takenOver := maps.Equal(live, spec.Written) && scaler != nil && !ownedByGit(scaler)
	if err == nil && (live[api.AnnotationOperation] == spec.Operation || takenOver) {
		err = a.objects.change(ctx, k8s.Change{Object: spec.Object, From: live, To: noted(live, spec.Operation, spec.Terms)})
	}
	if err != nil {
		a.log.InfoContext(ctx, "left our annotations out of date", "error", err, spec.Object.LogAttr())
	}
}

// Look implements request.Writer.
func (a *Amender) Look(ctx context.Context, op *api.Operation, part int) (api.EditState, error) {
	amendment := &op.Spec.Edit.Amendments[part]
	if a.journal.Found(op, amendment) {
		return api.EditMade, nil
	}
	record, err := a.records.get(ctx, amendment.Object)
	switch {
	case err != nil:
		return "", err
	case record == nil || record.Spec.Operation != amendment.Pause.Operation:
		return a.lookAtEnded(ctx, amendment)
	case record.Spec.Same(amendment.Terms):
		a.annotate(ctx, record)
		return api.EditMade, nil
	case record.Spec.Same(amendment.Pause.Terms):
		return api.EditPending, nil
	}
	return api.EditUnknown, nil
}

// lookAtEnded goes by the terms that the pause had at its end, which its Operation keeps.
func (a *Amender) lookAtEnded(ctx context.Context, amendment *api.Amendment) (api.EditState, error) {
	made, err := a.journal.Get(ctx, amendment.Pause.Operation)
	if made.ResultFor(amendment.Object) != nil && made.Terms(made.IndexOf(amendment.Object)).Same(amendment.Terms) {
		return api.EditMade, nil
	}
	return api.EditUnknown, err
}
