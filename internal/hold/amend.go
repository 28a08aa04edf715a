package hold

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/change/request"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// Amender gives pauses new terms.
type Amender struct {
	fleet  fleet.Fleet
	reader *Reader
	editor *request.Editor
}

// AdoptFirst says why a hold is left out of an extension.
const AdoptFirst = "it was made outside the bot, so adopt it first"

// Select picks one hold of each object: the first that is the caller's, or without own the first that is not. Failing that, it is
// the first of all. Those that have no record are returned apart. There is at least one, and the other objects are skipped.
func (a *Amender) Select(ctx context.Context, from request.Origin, objects []api.ObjectRef, verb string, own bool) (
	selection Selection, outside []api.Target, _ error,
) {
	picked, errs := make([]Standing, len(objects)), make([]error, len(objects))
	_ = parallel.Each(len(objects), func(i int) error { // each has an error of its own
		picked[i], errs[i] = a.pick(ctx, from.Caller.Person, objects[i], verb, own)
		return nil
	})
	if !slices.Contains(errs, nil) {
		return Selection{}, nil, errs[0]
	}
	selection.Origin = from
	for i, one := range picked {
		switch {
		case errs[i] != nil:
			selection.Skipped = append(selection.Skipped, api.Skip{Object: objects[i], Why: api.SkipOther, Detail: errs[i].Error()})
		case one.record == nil:
			outside = append(outside, api.Target{Object: objects[i], Hold: &one.Pause.Hold})
		default:
			selection.Pauses = append(selection.Pauses, one.record)
		}
	}
	return selection, outside, nil
}

func (a *Amender) pick(ctx context.Context, by api.Person, object api.ObjectRef, verb string, own bool) (Standing, error) {
	name := a.fleet.Name(object)
	status, err := a.reader.Status(ctx, object)
	switch {
	case err != nil:
		return Standing{}, refusalOf(err, name)
	case len(status.Set) == 0:
		return Standing{}, refusal.New(name + " is not paused or limited, so there is nothing to " + verb + ".")
	}
	one := status.Set[max(slices.IndexFunc(status.Set, func(one Standing) bool { return one.Pause.IsOf(by) == own }), 0)]
	if one.record != nil && one.record.UID == "" {
		return Standing{}, refusal.New(stillBeingMade)
	}
	return one, nil
}

// Extend moves the deadline. A length counts from the old one, or from now if that has passed, and leaves alone a hold that has none.
// For a batch, it returns the question that it has stored instead.
func (a *Amender) Extend(ctx context.Context, selection Selection, typed api.Terms) (question *api.Operation, _ error) {
	if err := selection.current(); err != nil {
		return nil, err
	}
	same := "It runs until then already, so I changed nothing."
	if typed.For != nil {
		same = "It has no end, so I changed nothing. To give it one, extend it `until` a time."
	}
	return a.amend(ctx, selection, intent.Extend, typed.Reason, same, func(terms *api.Terms) {
		switch terms.Notify = union(terms.Notify, typed.Notify); {
		case typed.For == nil:
			terms.Until = typed.Until
		case terms.Overdue(time.Now()):
			terms.Until = typed.From(time.Now()).Until
		case terms.Until != nil:
			terms.Until = typed.From(terms.Until.Time).Until
		}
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
	_, err := a.amend(ctx, selection, intent.Extend, "", same, func(terms *api.Terms) {
		if terms.Until != nil && !terms.Until.Add(margin).After(until.Time) {
			terms.Until = &until
		}
	})
	return err
}

// TakeOver makes the caller the owner. With newDeadline, the pauses also get the one that was typed. It returns as Extend does.
func (a *Amender) TakeOver(ctx context.Context, selection Selection, typed api.Terms, newDeadline bool) (*api.Operation, error) {
	if err := selection.current(); err != nil {
		return nil, err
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
func (a *Amender) amend(ctx context.Context, selection Selection, kind intent.Kind, reason, same string, change func(*api.Terms)) (
	question *api.Operation, _ error,
) {
	wanted := intent.Intent{
		Kind: kind, Terms: api.Terms{Reason: reason}, Batch: selection.Batch, Skipped: selection.Skipped, Edit: &api.Edit{},
	}
	for _, record := range selection.Pauses {
		found, skip := foundIn(record, nil), api.Skip{Object: record.Spec.Object, Why: api.SkipOther, Detail: AdoptFirst}
		terms := found.Terms
		if change(&terms); terms.Until == nil {
			terms.AutoResume = ""
		}
		switch {
		case !terms.Owned() && !selection.Batch:
			return nil, refusal.New("That pause was made outside the bot. Take it over to give it a new deadline: " +
				refusal.Command("adopt "+record.Spec.Object.Path()+" for 4h") + ".")
		case terms.Owned() && !terms.Same(found.Terms):
			terms.Window = ""
			wanted.Targets = append(wanted.Targets, intent.Amending(record.Spec.Object, found, terms))
			continue
		case terms.Owned():
			skip.Detail = strings.Replace(same, ", so I changed nothing", "", 1)
		}
		if selection.Batch {
			wanted.Skipped = append(wanted.Skipped, skip)
		}
	}
	if len(wanted.Targets) == 0 && len(wanted.Skipped) > 0 {
		return nil, refusal.Needless("I changed none of them. " + a.fleet.Name(wanted.Skipped[0].Object) + ": " + wanted.Skipped[0].Detail)
	} else if len(wanted.Targets) == 0 {
		return nil, refusal.Needless(same)
	}
	if err := selection.Caller.Authorize(ctx, &wanted); err != nil {
		return nil, err
	}
	a.summarize(&wanted, len(selection.Changed))
	if selection.Batch {
		return a.editor.Ask(ctx, selection.Origin, wanted)
	}
	return nil, a.editor.Start(ctx, selection.Origin, selection.Operation(wanted.Spec()))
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
	if refused := len(wanted.Skipped); refused > 0 && !wanted.Batch { // a preview has shown them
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
