package view

import (
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/intent"
	"github.com/kedabot/kedabot/internal/journal"
)

// History shows entries in the order given, as many as one message holds with ease.
func History(entries []journal.Entry) Message {
	const most = 20
	if len(entries) == 0 {
		return Note("I have no history of anything there that you may see.")
	}
	message := headed("*History*, the newest first.")
	for _, entry := range entries[:min(most, len(entries))] {
		message.say(moment(entry.At) + "  " + entryWords(entry))
		if reason := entry.Operation.Spec.Reason; reason != "" && entry.Ending == nil {
			message.footnotes("Reason: " + clip(reason, 300))
		}
	}
	if len(entries) > most {
		message.aside(format("And %s earlier. Name a target, or see `kubectl get operations -o wide` in my namespace.",
			number(len(entries)-most)))
	}
	return message
}

func entryWords(entry journal.Entry) mrkdwn {
	op := entry.Operation
	by := mention(op.Spec.By.User)
	if edit := op.Spec.Edit; edit != nil {
		words := by + " " + sentence(edit.Summary)
		if op.Spec.Until != nil {
			words += " " + untilPhrase(op.Spec.Until)
		}
		return words + editOutcome(&op.Status)
	}

	target := &op.Spec.Targets[entry.Target]
	object, noun := name(target.Object), holdNoun(target.Object.Kind, target.Hold)
	if entry.More > 0 {
		object += format(" and %s more", number(entry.More))
	}
	switch stage := op.Stage(entry.Target); {
	case entry.Ending != nil && entry.Ending.Cause == api.CauseDeleted:
		return format("%s was *deleted*, ending the %s", object, noun)
	case entry.Ending != nil:
		return format("%s: the %s was *lifted outside kedabot*%s", object, noun, byManager(entry.Ending.Manager))
	case stage == api.StageFailed:
		return format("%s: a %s by %s *failed*", object, noun, by)
	case stage == api.StageUnknown, stage == api.StagePending:
		return format("%s: a %s by %s *may not have gone through*", object, noun, by)
	case target.Hold == nil && intent.Of(op).Kind == intent.Expire:
		return format("%s: *resumed* automatically, for %s", object, by)
	case target.Hold.WarmsUp():
		return format("%s: *%s* began, by %s", object, noun, by)
	case target.Hold == nil:
		return format("%s: *resumed* by %s", object, by)
	}
	return format("%s: *%s* %s %s", object, holdState(target.Object.Kind, *target.Hold), howPaused(op),
		untilPhrase(op.FirstTerms(target).Until))
}

func howPaused(op *api.Operation) mrkdwn {
	by := mention(op.Spec.By.User)
	switch intent.Of(op).Kind {
	case intent.Expire:
		return "again, as before the hold by " + by
	case intent.OpenWindow:
		return "by the window " + code(intent.WindowOf(op))
	case intent.Adopt:
		return "outside kedabot, and adopted by " + by
	case intent.HoldAgain, intent.Undo, intent.UndoResume:
		return "again by " + by
	case intent.Pause, intent.ChangeHold:
	case intent.Resume, intent.Lift, intent.Extend, intent.TakeOver, intent.Silence, intent.Unsilence,
		intent.AddWindow, intent.SkipWindow, intent.RemoveWindow, intent.SetTolerance, intent.RemoveHPA: // these start no pause
	}
	return "by " + by
}

// editOutcome is empty for an Edit that was made in full.
func editOutcome(status *api.OperationStatus) mrkdwn {
	switch failed := status.EditsIn(api.EditFailed); {
	case status.EditsIn(api.EditPending)+status.EditsIn(api.EditUnknown) > 0:
		return ", which *may not have gone through*"
	case failed > 0 && failed < len(status.Edits):
		return format(", which *failed* for %s of them", number(failed))
	case failed > 0, status.EditFailure != "":
		return ", which *failed*"
	}
	return ""
}
