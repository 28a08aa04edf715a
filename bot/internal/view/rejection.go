package view

import (
	"github.com/kedabot/kedabot/internal/alert/admission"
)

// Rejection tells an alert route of a write that the webhook has denied.
func Rejection(rejection admission.Rejection) Message {
	const mostFindings = 5
	message := headed(format("⛔ *Rejected*: %s tried to %s %s.", code(rejection.User), sentence(rejection.Verb), name(rejection.Object)))
	for _, finding := range rejection.Findings[:min(mostFindings, len(rejection.Findings))] {
		message.say(format("%s *%s* · %s", mark(string(finding.Severity)), title(finding.Rule), code(finding.Rule)))
		message.quote("", finding.Message)
		message.quote("Fix: ", finding.Fix)
	}
	message.aside("Nothing was changed. I do not post further tries of this for a day.")
	return message
}
