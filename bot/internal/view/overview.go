package view

import (
	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/internal/api"
)

// Overview shows what is paused and alerting, with buttons for the first few.
// troubled holds the others that do not scale, and have no open alert.
func Overview(paused, troubled []Row, alerts []*api.Alert) Message {
	const mostPaused, mostAlerts = 8, 5
	message := headed(format("*%s paused*, and *%s* open.", number(len(paused)), plural(len(alerts), "alert")))
	if len(paused)+len(troubled)+len(alerts) == 0 {
		message = headed("✅ Nothing that you may see is paused or alerting.")
	}
	for _, row := range paused[:min(mostPaused, len(paused))] {
		message.say(listLine(row))
		message.rowButtons(row)
	}
	if len(paused) > mostPaused {
		message.aside(format("And %s more: `/keda list --paused`.", number(len(paused)-mostPaused)))
	}
	var lines []mrkdwn
	for _, row := range troubled {
		lines = append(lines, listLine(row))
	}
	message.sayLines(firstOf(lines, "see `/keda list`"))
	for _, alert := range alerts[:min(mostAlerts, len(alerts))] {
		message.say(format("%s *%s*: %s", mark(alert.Spec.Severity), title(alert.Spec.Rule), name(alert.Spec.Object)))
		message.buttons(button{label: "Silence", action: Action{Verb: Silence, Record: alert.Name}},
			button{label: "Re-check", action: Action{Verb: Recheck, Record: alert.Name}})
	}
	if len(alerts) > mostAlerts {
		message.aside(format("And %s more: `/keda alerts`.", number(len(alerts)-mostAlerts)))
	}
	message.aside("`/keda help` lists the commands.")
	message.buttons(button{label: "Pause something…", action: Action{Verb: Pause, Record: "form"}, style: slack.StylePrimary})
	return message
}
