package hold

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/change/request"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
)

// Amender gives pauses new terms.
type Amender struct {
	fleet  fleet.Fleet
	reader *Reader
	editor *request.Editor
}

// Select is one of an object's holds, as a selection: the first that is the caller's, or without own the first that is not.
// Failing that, it is the first of all. If that has no record, the selection has no Pauses.
func (a *Amender) Select(ctx context.Context, from request.Origin, object api.ObjectRef, verb string, own bool) (
	Selection, *api.FoundPause, error,
) {
	name := a.fleet.Name(object)
	status, err := a.reader.Status(ctx, object)
	switch {
	case err != nil:
		return Selection{}, nil, refusalOf(err, name)
	case len(status.Set) == 0:
		return Selection{}, nil, refusal.New(name + " is not paused or limited, so there is nothing to " + verb + ".")
	}
	one := status.Set[max(slices.IndexFunc(status.Set, func(one Standing) bool { return one.Pause.IsOf(from.Caller.Person) == own }), 0)]
	switch {
	case one.record == nil:
		return Selection{Origin: from}, one.Pause, nil
	case one.record.UID == "":
		return Selection{}, nil, refusal.New(stillBeingMade)
	}
	return Selection{Origin: from, Pauses: []*api.Pause{one.record}}, one.Pause, nil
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
// It never shortens one, so it is safe for a pause whose deadline has changed since it was shown.
func (a *Amender) KeepFor(ctx context.Context, selection Selection, length time.Duration) error {
	same := "It already runs for that long, so I changed nothing. " + refusal.Command("extend") + " adds to its deadline."
	until, margin := metav1.NewTime(time.Now().Add(length).Truncate(time.Second)), min(length/10, time.Minute)
	selection = selection.withSameOwner()
	if err := selection.current(); err != nil {
		return err
	}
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
			return refusal.New("That pause was made outside the bot. Take it over to give it a new deadline: " + refusal.Command("adopt "+
				record.Spec.Object.Path()+" for 4h") + ".")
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
	subject := "the " + first.Hold.Noun() + " of " + a.fleet.Name(first.Object)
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
	if changedSince > 0 {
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
