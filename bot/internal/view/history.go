package view

import (
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/scheduler"
)

// History shows one page of the entries, counted from 1, in the order given. kept is how much the bot keeps.
func History(entries []journal.Entry, page int, kept config.History) Message {
	const perPage = 20
	message := headed("*History*, the newest first.")
	if len(entries) == 0 {
		message = Note("I have no history of that, as far as you may see.")
	}
	paged := paginate(entries, perPage, func(entry journal.Entry) int { return len(entryWords(entry)) + len(entryDetail(entry)) + dateLength })
	if page > len(paged) {
		message.aside(format("There is no page %s, so this is the last.", number(page)))
	}
	page = min(max(page, 1), len(paged))
	for _, entry := range paged[page-1] {
		if entry.Rescale != nil {
			message.say(entryWords(entry))
			continue
		}
		message.say(moment(entry.At) + "  " + entryWords(entry))
		message.footnotes(entryDetail(entry))
	}
	if page < len(paged) {
		message.aside(format("Page %s of %s. Add `page %s` for earlier ones, or narrow it down with `since 2h` or `by @someone`.",
			number(page), number(len(paged)), number(page+1)))
	} else {
		message.aside(format("I keep %s of history, and at most %s each of people's changes, automatic ones, alerts and outside events. "+
			"Anything older is *gone*.",
			sentence(scheduler.FormatDuration(kept.MaxAge.Duration)), number(int(kept.MaxRecords))))
	}
	return message
}

// dateLength is about that of a moment's markup.
const dateLength = 70

// entryDetail is other people's words.
func entryDetail(entry journal.Entry) string {
	const longest = 300
	if entry.Reason == "" || entry.Operation.Spec.Note != nil {
		return clip(entry.Reason, longest)
	}
	return "Reason: " + clip(entry.Reason, longest)
}

// whichWindow says what a window did, since its ID tells nothing once it is gone.
func whichWindow(change *api.ScheduleEdit) mrkdwn {
	switch {
	case change == nil:
		return ""
	case change.Skip != nil:
		return format(": a %s, due %s", holdNoun(change.Spec.Object.Kind, &change.Spec.Hold), moment(change.Skip.Time))
	}
	return format(": a %s %s", holdNoun(change.Spec.Object.Kind, &change.Spec.Hold), windowTimes(change.Spec))
}

func entryWords(entry journal.Entry) mrkdwn {
	if entry.Rescale != nil {
		return runWords(*entry.Rescale)
	}
	op := entry.Operation
	by := who(op.Spec.By)
	if note := op.Spec.Note; note != nil {
		return andMore(note.Object, entry.More+1) + ": " + sentence(note.Summary)
	}
	if edit := op.Spec.Edit; edit != nil {
		words := by + " " + sentence(edit.Summary) + whichWindow(edit.Schedule)
		if entry.Until != nil {
			words += " " + untilPhrase(entry.Until)
		}
		return words + editOutcome(entry)
	}

	target := entry.Target
	object, noun := andMore(target.Object, entry.More+1), holdNoun(target.Object.Kind, target.Hold)
	switch {
	case entry.Ending != nil && entry.Ending.Cause == api.CauseDeleted:
		return format("%s was *deleted*, ending the %s", object, noun)
	case entry.Ending != nil && entry.Ending.Resumer != "":
		return format("%s: the %s was *ended* %s", object, noun, whereEnded(entry.Ending))
	case entry.Ending != nil && entry.Ending.Cause == api.CauseReplaced:
		return format("%s: the %s was *replaced outside Slack*%s", object, noun, byManager(entry.Ending.Manager))
	case entry.Ending != nil:
		return format("%s: the %s was *lifted outside kedabot*%s", object, noun, byManager(entry.Ending.Manager))
	case entry.Outcome == journal.Failed:
		return format("%s: a %s by %s *failed*", object, noun, by)
	case entry.Outcome == journal.Unknown:
		return format("%s: a %s by %s *may not have gone through*", object, noun, by)
	case target.Hold == nil && target.Effect().Pauses():
		return format("%s: a %s was *ended* for %s, and then the %s decided", object, holdNoun(target.Object.Kind, &target.Ends.Hold), by,
			holdNoun(target.Object.Kind, &target.Stays[0].Hold))
	case target.Hold == nil && intent.Of(op).Kind == intent.Expire:
		return format("%s: *resumed* automatically, for %s", object, by)
	case target.Hold.WarmsUp():
		return format("%s: *%s* began, by %s", object, noun, by)
	case target.Hold == nil:
		return format("%s: *resumed* by %s", object, by)
	}
	return format("%s: *%s* %s %s", object, holdState(target.Object.Kind, *target.Hold), howPaused(op), untilPhrase(entry.Until))
}

func howPaused(op *api.Operation) mrkdwn {
	by := who(op.Spec.By)
	switch intent.Of(op).Kind {
	case intent.Expire:
		return "again, as before the hold by " + by
	case intent.OpenWindow:
		return "by the window " + code(intent.WindowOf(op))
	case intent.Follow:
		return "outside Slack by " + by
	case intent.Adopt:
		return "outside kedabot, and adopted by " + by
	case intent.HoldAgain, intent.Undo, intent.UndoResume:
		return "again by " + by
	case intent.Pause, intent.ChangeHold:
	case intent.Resume, intent.Lift, intent.Extend, intent.TakeOver, intent.Silence, intent.Unsilence,
		intent.AddWindow, intent.SkipWindow, intent.UnskipWindow, intent.RemoveWindow, intent.TakeWindow,
		intent.SetTolerance, intent.RemoveHPA: // these start no pause
	}
	return "by " + by
}

// editOutcome is empty for parts of an Edit that were made.
func editOutcome(entry journal.Entry) mrkdwn {
	var which mrkdwn
	if entry.More+1 < len(entry.Operation.Status.Edits) {
		which = " for " + andMore(entry.Object, entry.More+1)
	}
	switch entry.Outcome {
	case journal.Unknown:
		return ", which *may not have gone through*" + which
	case journal.Failed:
		return ", which *failed*" + which
	case journal.Made:
	}
	return ""
}
