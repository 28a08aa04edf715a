package view

import (
	"slices"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
)

// inState keeps the parts of an Edit that are in one of some states.
func inState[T any](op *api.Operation, parts []T, states ...api.EditState) (kept []T) {
	for i, part := range parts {
		if slices.Contains(states, op.Status.Edits[i]) {
			kept = append(kept, part)
		}
	}
	return kept
}

// summarized is the announcement that needs no more than the Edit's own summary.
func summarized(icon mrkdwn, op *api.Operation, more mrkdwn) Message {
	edit := op.Spec.Edit
	message := headed(join(" ", format("%s %s %s.", icon, mention(op.Spec.By.User), sentence(edit.Summary)), sentence(edit.Remark), more))
	message.quote("Reason: ", op.Spec.Reason)
	return message
}

// Edited tells the channel of the parts of an Edit that were made. There must be one.
func Edited(op *api.Operation) Message {
	switch intent.Of(op).Kind {
	case intent.Extend, intent.TakeOver:
		return amended(op)
	case intent.Silence:
		return silenced(op)
	case intent.Unsilence:
		return unsilenced(op)
	case intent.AddWindow:
		return Scheduled(op, false)
	case intent.SkipWindow, intent.UnskipWindow, intent.RemoveWindow:
		return changedWindow(op)
	case intent.TakeWindow:
		return summarized("🗓️", op, "")
	case intent.SetTolerance:
		return summarized("🎯", op, "")
	case intent.RemoveHPA:
		return summarized("🗑️", op, "")
	case intent.Pause, intent.Resume, intent.Adopt, intent.Follow, intent.Lift, intent.HoldAgain, intent.ChangeHold,
		intent.Undo, intent.UndoResume, intent.Expire, intent.OpenWindow:
	}
	return Message{} // those have no Edit
}

// EditFailure tells the author of the parts of an Edit that were not made, or may not have been.
func EditFailure(op *api.Operation) Message {
	var message Message
	by, status := mention(op.Spec.By.User), &op.Status
	if failed := status.EditsIn(api.EditFailed); failed > 0 {
		outcome := mrkdwn("*failed*")
		if failed == len(status.Edits) {
			outcome += ", and nothing was changed"
		}
		message.lead(format("🚫 %s your %s %s. Send it again if you still want it.", by, editNoun(op, api.EditFailed), outcome))
		message.quote("", status.EditFailure)
	}
	if status.EditsIn(api.EditUnknown) > 0 {
		message.lead(format("⚠️ %s *I cannot tell whether* your %s went through: I got no answer, and it has been changed since.",
			by, editNoun(op, api.EditUnknown)))
	}
	return message
}

// editNoun names the parts of an Edit that are in a state, to follow "your".
func editNoun(op *api.Operation, state api.EditState) mrkdwn {
	switch edit := op.Spec.Edit; {
	case len(edit.Amendments) > 0:
		return "change to the " + sortOf(&edit.Amendments[0].Pause.Hold) + " of " + subjectOf(objectsOf(inState(op, edit.Amendments, state)))
	case len(edit.Silences) > 0:
		return "silence of " + silenceScopes(inState(op, edit.Silences, state))
	case len(edit.EndedSilences) > 0:
		return "request to end the silence of " + silenceScopes(inState(op, edit.EndedSilences, state))
	case edit.Schedule != nil:
		return format("change to the window %s of %s", code(edit.Schedule.Name), windowSubject(edit.Schedule.Spec))
	case edit.HPA != nil:
		return "removal of the " + name(*edit.HPA)
	default:
		return "change to " + name(edit.Scope.Ref())
	}
}
