package view

import (
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/hold"
)

func objectsOf(amendments []api.Amendment) []api.ObjectRef {
	objects := make([]api.ObjectRef, len(amendments))
	for i, amendment := range amendments {
		objects[i] = amendment.Object
	}
	return objects
}

// amended reports pauses that were extended or taken over. Each sentence is about those that were changed in the same way.
func amended(op *api.Operation) Message {
	var ways []mrkdwn
	alike := map[mrkdwn][]api.Amendment{}
	var others, added []string
	for _, amendment := range inState(op, op.Spec.Edit.Amendments, api.EditMade) {
		way := amendmentWords(op, amendment, "")
		if alike[way] == nil {
			ways = append(ways, way)
		}
		alike[way] = append(alike[way], amendment)
		if owner := amendment.Terms.Owner.User; owner != op.Spec.By.User {
			others = append(others, owner)
		}
		if len(amendment.Terms.Notify) > len(amendment.Pause.Notify) {
			added = append(added, amendment.Terms.Notify...)
		}
	}
	lines := make([]mrkdwn, len(ways))
	for i, way := range ways {
		lines[i] = amendmentWords(op, alike[way][0], subjectOf(objectsOf(alike[way])))
	}
	message := headed(lines[0])
	message.sayLines(firstOf(lines[1:], "see `/keda list --paused`"))
	message.quote("Reason: ", op.Spec.Reason)
	message.say(sentence(op.Spec.Edit.Remark))
	if len(others) > 0 {
		message.aside(format("It stays with %s.", mentions(others...)))
	}
	if len(added) > 0 {
		message.aside(format("Reminders also go to %s.", mentions(added...)))
	}
	return message
}

func amendmentWords(op *api.Operation, amendment api.Amendment, subject mrkdwn) mrkdwn {
	kind, before, after := intent.Of(op).Kind, amendment.Pause.Terms, amendment.Terms
	subject = sortOf(&amendment.Pause.Hold) + " of " + subject
	by, runs := mention(op.Spec.By.User), untilPhrase(after.Until)+thenResumes(after.AutoResume)
	if kind == intent.TakeOver && after.Overdue(op.Started()) {
		return format("🤝 %s *took over* the %s from %s. It is *overdue*: it was planned %s. "+
			"`/keda resume` or `/keda extend` it, or I will remind you again.", by, subject, who(before.Owner), untilPhrase(after.Until))
	}
	if kind == intent.TakeOver {
		return format("🤝 %s *took over* the %s from %s. It runs %s.", by, subject, who(before.Owner), runs)
	}
	return format("🕒 %s *%s* the %s: it now runs %s.", by, sentence(hold.Amended(kind, before, after)), subject, runs)
}
