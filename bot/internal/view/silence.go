package view

import (
	"slices"

	"github.com/kedabot/kedabot/internal/alert"
	"github.com/kedabot/kedabot/internal/api"
)

func silenceScope(silence api.SilenceSpec) mrkdwn {
	return sentence(alert.Describe(silence)) + inCluster(silence.Scope.Cluster)
}

func silenceScopes(silences []api.SilenceSpec) mrkdwn {
	if len(silences) == 1 {
		return silenceScope(silences[0])
	}
	return format("%s and %s more", silenceScope(silences[0]), number(len(silences)-1))
}

// addSilences describes each silence after some words of ours.
func addSilences(m *Message, words mrkdwn, silences []api.SilenceSpec) {
	lines := make([]mrkdwn, len(silences))
	for i, silence := range silences {
		lines[i] = format("%s the silence of %s by %s, until %s.", words, silenceScope(silence),
			mention(silence.By.User), moment(silence.Until.Time))
	}
	m.sayLines(firstOf(lines, "see `/keda alerts`"))
}

// ofColleagues keeps the silences that somebody other than the author of op has made.
func ofColleagues(op *api.Operation, silences []api.SilenceSpec) []api.SilenceSpec {
	return slices.DeleteFunc(slices.Clone(silences), func(silence api.SilenceSpec) bool { return silence.By.User == op.Spec.By.User })
}

func silenced(op *api.Operation) Message {
	made := inState(op, op.Spec.Edit.Silences, api.EditMade)
	message := headed(format("🔕 %s *silenced* %s until %s.", mention(op.Spec.By.User), silenceScopes(made), moment(made[0].Until.Time)))
	message.quote("Reason: ", op.Spec.Reason)
	addSilences(&message, "It replaces", slices.DeleteFunc(ofColleagues(op, op.Spec.Edit.EndedSilences), func(ended api.SilenceSpec) bool {
		return !slices.ContainsFunc(made, func(silence api.SilenceSpec) bool { return silence.Name() == ended.Name() })
	}))
	return message
}

func unsilenced(op *api.Operation) Message {
	ended := inState(op, op.Spec.Edit.EndedSilences, api.EditMade)
	message := headed(join(" ", format("🔔 %s ended the silence of %s.", mention(op.Spec.By.User), silenceScopes(ended)),
		sentence(op.Spec.Edit.Remark)))
	if len(ended) == 1 {
		addSilences(&message, "That was", ofColleagues(op, ended))
	} else {
		addSilences(&message, "Ended:", ended)
	}
	return message
}

// ConfirmSilence asks before a colleague's silence is cut short, or one is ended that covers more than the alert that was clicked.
func ConfirmSilence(op *api.Operation) Message {
	edit := op.Spec.Edit
	if len(edit.Silences) == 0 {
		message := headed("✋ *Please confirm*: this alert is under a silence that covers more than it. Nothing has changed yet.")
		addSilences(&message, "This would end", edit.EndedSilences)
		message.buttons(confirmButton("Unsilence anyway", op), cancelButton(op))
		return message
	}
	message := headed(format("✋ *Please confirm* the silence of %s until %s. Nothing has changed yet.",
		silenceScopes(edit.Silences), moment(edit.Silences[0].Until.Time)))
	addSilences(&message, "This would *replace*", edit.EndedSilences)
	message.buttons(confirmButton("Replace it", op), cancelButton(op))
	return message
}
