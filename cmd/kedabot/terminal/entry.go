package terminal

import (
	"fmt"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/scheduler"
)

// Entry is one thing that happened to one object, or for a silence to a scope.
type Entry struct {
	Time    time.Time `json:"time"`
	Cluster string    `json:"cluster"`
	Object
	// Event is the kind of thing, and Summary the thing in words.
	Event   string `json:"event"`
	Summary string `json:"summary"`
	// Outcome is made, failed or unknown for a request, and empty for anything else.
	Outcome string `json:"outcome,omitempty"`
	// User and Channel are Slack's IDs. By is a name, which nothing has checked if there is no User.
	User      string    `json:"user,omitempty"`
	By        string    `json:"by,omitempty"`
	Channel   string    `json:"channel,omitempty"`
	Automatic bool      `json:"automatic,omitempty"`
	Reason    string    `json:"reason,omitempty"`
	Until     time.Time `json:"until,omitzero"`
	Record    string    `json:"record"`
}

func entryOf(found journal.Entry) Entry {
	op := found.Operation
	entry := Entry{
		Time: found.At.UTC().Truncate(time.Second), Cluster: found.Object.Cluster, Object: objectOf(found.Object), Outcome: string(found.Outcome),
		User: found.By.User, By: found.By.Name, Channel: found.By.Channel, Reason: found.Reason, Record: op.Name,
	}
	if found.Until != nil {
		entry.Until = found.Until.UTC()
	}
	switch note, edit := op.Spec.Note, op.Spec.Edit; {
	case note != nil:
		entry.Event, entry.Summary = string(note.Event), note.Summary
	case found.Ending != nil:
		entry.Event, entry.Summary = endingWords(found.Ending)
	case edit != nil:
		entry.Event, entry.Summary = string(op.Spec.Action), editWords(edit)
	default:
		entry.addChange(op, found.Target)
	}
	return entry
}

func (e *Entry) addChange(op *api.Operation, target *api.Target) {
	kind := intent.Of(op).Kind
	e.Summary, e.Automatic = describe(target.Object.Kind, target.Hold), kind.Rules().Unattended && kind != intent.Follow
	switch {
	case kind == intent.Follow:
		e.Event, e.Summary = string(api.EventPaused), e.Summary+" outside Slack"
	case kind == intent.Adopt:
		e.Event = "adopt"
	case target.Hold.Resumes():
		e.Event = "resume"
	case target.Hold.Limits():
		e.Event = "limit"
	default:
		e.Event = "pause"
	}
	if window := intent.WindowOf(op); window != "" {
		e.Summary += " by the window `" + window + "`"
	}
}

func endingWords(ending *api.Ending) (event, summary string) {
	if ending.Cause == api.CauseDeleted {
		return "deleted", "it was deleted, which ended its hold"
	}
	if ending.Resumer != "" {
		return string(api.EventLifted), "its hold was ended from a terminal"
	}
	if ending.Cause == api.CauseReplaced {
		return "outside-replace", "its hold was replaced outside Slack"
	}
	return string(api.EventLifted), "its hold was lifted outside kedabot"
}

func editWords(edit *api.Edit) string {
	change := edit.Schedule
	if change == nil {
		return edit.Summary
	}
	words := fmt.Sprintf("%s: %s for %s", edit.Summary, hold.Describe(&change.Spec.Hold), scheduler.FormatDuration(change.Spec.For.Duration))
	if change.Spec.Cron != "" {
		words += fmt.Sprintf(" at %q in %s", change.Spec.Cron, change.Spec.TimeZone)
	} else {
		words += " from " + change.Spec.From.UTC().Format(time.RFC3339)
	}
	if change.Skip != nil {
		words += "; the start left out is " + change.Skip.UTC().Format(time.RFC3339)
	}
	return words
}
