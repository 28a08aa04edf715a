package view

import (
	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/internal/api"
)

// Overview shows what is paused and alerting, with buttons for the first few.
// troubled holds the others that do not scale, and have no open alert.
func Overview(paused, troubled []Row, alerts []*api.Alert) Message {
	const mostPaused, mostAlerts = 8, 5
	causes := byCause(alerts, func(a *api.Alert) *api.AlertSpec { return &a.Spec })
	message := headed(format("*%s*, and *%s* open.", heldCounts(paused, Row.hold), plural(len(causes), "alert")))
	if len(paused)+len(troubled)+len(alerts) == 0 {
		message = headed("✅ Nothing that you may see is paused or alerting.")
	}
	for _, row := range paused[:min(mostPaused, len(paused))] {
		message.say(listLine(row))
		addRowButtons(&message, row)
	}
	if len(paused) > mostPaused {
		message.aside(format("And %s more: `/keda list --paused`.", number(len(paused)-mostPaused)))
	}
	var lines []mrkdwn
	for _, row := range troubled {
		lines = append(lines, listLine(row))
	}
	message.sayLines(firstOf(lines, "see `/keda list`"))
	for _, cause := range causes[:min(mostAlerts, len(causes))] {
		spec := cause[0].Spec
		message.say(format("%s *%s*: %s", mark(spec.Severity), title(spec.Rule), andMore(spec.Object, len(cause))))
		// Here a button acts on one alert, so those that share a cause are left to their own message.
		if len(cause) == 1 {
			message.buttons(alertButtons(cause[0])...)
		}
	}
	if len(causes) > mostAlerts {
		message.aside(format("And %s more: `/keda alerts`.", number(len(causes)-mostAlerts)))
	}
	message.aside("`/keda help` lists the commands.")
	message.buttons(button{label: "Pause something…", action: Action{Verb: Pause, Record: "form"}, style: slack.StylePrimary})
	return message
}
