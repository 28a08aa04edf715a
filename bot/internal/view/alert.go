package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/internal/alert"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/rules"
)

func mark(severity string) mrkdwn {
	switch config.Severity(severity) {
	case config.Critical:
		return "🔴"
	case config.Warning:
		return "🟠"
	case config.Info:
	}
	return "🔵"
}

// title can be only the name of a validator's rule.
func title(rule string) mrkdwn { return sentence(rules.Named(rule).Title) }

func removeButton(record string) button {
	return button{label: "Remove this HPA", action: Action{Verb: RemoveHPA, Record: record}, style: slack.StyleDanger}
}

func (m *Message) finding(spec *api.AlertSpec) {
	m.quote("", spec.Message)
	m.quote("Fix: ", spec.Fix)
}

// Alert is the one message about a problem. Several alerts are the objects that have it for the same cause.
func Alert(alerts []*api.Alert) Message {
	open := slices.DeleteFunc(slices.Clone(alerts), func(a *api.Alert) bool { return !a.Open() })
	if len(open) == 0 {
		return closedAlert(alerts)
	}
	first := open[0]
	silenced := !slices.ContainsFunc(open, func(a *api.Alert) bool { return a.Status.Silence == nil })
	icon, subject := mark(first.Spec.Severity), name(first.Spec.Object)
	if silenced {
		icon = "🔕"
	}
	if len(open) > 1 {
		subject += format(" and %s more", number(len(open)-1))
	}
	message := headed(format("%s *%s*: %s", icon, title(first.Spec.Rule), subject))
	message.finding(&first.Spec)
	if len(alerts) > 1 {
		message.sayLines(fitting(alertNames(alerts), "`/keda alerts -n NAMESPACE` lists them"))
	}
	if silence := first.Status.Silence; silenced {
		message.say(format("*Silenced* by %s until %s.", mention(silence.By.User), moment(silence.Until.Time)))
		if !silence.OnlyCovers(&first.Spec) {
			message.say(format("That silence covers %s.", silenceScope(*silence)))
		}
		message.quote("Reason: ", silence.Reason)
	}
	since := "since " + moment(first.Status.Since.Time)
	if first.Status.Reopened > 0 {
		since = "reopened " + moment(first.Status.Since.Time)
	}
	message.aside(join(" · ", sentence(first.Spec.Severity), code(first.Spec.Rule), since))

	if len(open) > alert.MostSharing {
		message.aside(format("To mute them: `/keda silence --rule %s -n NAMESPACE`.", sentence(first.Spec.Rule)))
		return message
	}
	buttons := []button{
		{label: "Silence", action: Action{Verb: Silence, Record: first.Name}},
		{label: "Re-check", action: Action{Verb: Recheck, Record: first.Name}},
	}
	if silenced {
		buttons[0] = button{label: "Unsilence", action: Action{Verb: Unsilence, Record: first.Name}}
	}
	if first.Spec.Object.Kind != rules.KindHPA {
		buttons = append(buttons, whyButton(first.Spec.Object))
	}
	if first.Spec.Removable {
		buttons = append(buttons, removeButton(first.Name))
	}
	message.buttons(buttons...)
	return message
}

func closedAlert(alerts []*api.Alert) Message {
	last := slices.MaxFunc(alerts, func(a, b *api.Alert) int { return a.Status.Since.Compare(b.Status.Since.Time) })
	subject := name(last.Spec.Object)
	if len(alerts) > 1 {
		subject += format(" and %s more", number(len(alerts)-1))
	}
	state, how := mrkdwn("✅ *Resolved*"), mrkdwn("fixed")
	switch last.Status.State {
	case api.AlertDeleted:
		how = "deleted"
	case api.AlertIgnored:
		state, how = "🔕 *Ignored*", "muted by `"+api.AnnotationIgnore+"` or the config"
	case api.AlertOpen, api.AlertResolved:
	}
	message := headed(format("%s: %s, %s", state, title(last.Spec.Rule), subject))
	message.footnotes("It was: " + last.Spec.Message)
	message.aside(format("%s · %s %s", code(last.Spec.Rule), how, moment(last.Status.Since.Time)))
	return message
}

func alertNames(alerts []*api.Alert) []mrkdwn {
	lines := make([]mrkdwn, len(alerts))
	for i, alert := range alerts {
		lines[i] = "• " + name(alert.Spec.Object)
		if other := alert.Spec.Other; other != nil {
			lines[i] += " and " + code(clip(other.Name, 40))
		}
		switch {
		case alert.Status.State == api.AlertIgnored:
			lines[i] += " ignored"
		case !alert.Open():
			lines[i] += " ✅ resolved"
		case alert.Status.Silence != nil:
			lines[i] += " 🔕 silenced"
		}
	}
	return lines
}

// fitting cuts lines down to what one message holds with ease, and says how to see the rest.
func fitting(lines []mrkdwn, how mrkdwn) []mrkdwn {
	const mostText = 9000
	length := 0
	for i, line := range lines {
		if length += len(line); length > mostText {
			return append(lines[:i:i], format("And %s more: %s.", number(len(lines)-i), how))
		}
	}
	return lines
}

// byRule lists alerts under a heading for each rule.
func byRule(alerts []*api.Alert) []mrkdwn {
	alerts = slices.SortedFunc(slices.Values(alerts), func(a, b *api.Alert) int { return alert.WorstFirst(a.Spec, b.Spec) })
	var lines []mrkdwn
	for i, line := range alertNames(alerts) {
		if spec := alerts[i].Spec; i == 0 || spec.Rule != alerts[i-1].Spec.Rule {
			line = format("%s *%s* %s\n%s", mark(spec.Severity), title(spec.Rule), code(spec.Rule), line)
		}
		lines = append(lines, line)
	}
	return lines
}

const checkHint = "`/keda check namespace/name` explains one and gives the fix."

// Burst lists, with none left out, findings that came too fast for a message each.
func Burst(alerts []*api.Alert) Message {
	open := 0
	for _, alert := range alerts {
		if alert.Open() {
			open++
		}
	}
	message := headed(format("📋 *Digest of %s* that came at once, %s still open.", plural(len(alerts), "finding"), number(open)))
	if open == 0 {
		message = headed(format("✅ *Resolved*: a digest of %s that came at once.", plural(len(alerts), "finding")))
	}
	message.sayLines(byRule(alerts))
	message.aside(checkHint)
	return message
}

// Digest lists what is still open or paused.
func Digest(open []*api.Alert, held []api.Held) Message {
	message := headed(format("🗓️ *Digest*: %s open, %s paused.", plural(len(open), "alert"), number(len(held))))
	var lines []mrkdwn
	for _, pause := range held {
		// A digest comes every day, and must not notify each owner each time.
		line := format("⏸️ %s *%s* outside kedabot", name(pause.Object), holdState(pause.Object.Kind, pause.Pause.Hold))
		if owner := pause.Pause.Owner; pause.Pause.Owned() {
			line = format("⏸️ %s *%s* by %s %s%s", name(pause.Object), holdState(pause.Object.Kind, pause.Pause.Hold),
				code(cmp.Or(owner.Name, owner.User)), untilPhrase(pause.Pause.Until), overdue(pause.Pause))
		}
		if pause.Disturbed {
			line += " ⚠️ *disturbed* since"
		}
		lines = append(lines, line)
	}
	message.sayLines(fitting(append(lines, byRule(open)...), "see `/keda list --paused` and `/keda alerts`"))
	return message
}

// Alerts answers the command of that name.
func Alerts(open []*api.Alert, silences []api.SilenceSpec) Message {
	message := headed(format("*%s* open.", plural(len(open), "alert")))
	if len(open) == 0 {
		message = headed("✅ No alerts are open on anything that you may see.")
	}
	var lines []mrkdwn
	for _, silence := range silences {
		lines = append(lines, format("🔕 %s silenced %s until %s", mention(silence.By.User), silenceScope(silence), moment(silence.Until.Time)))
	}
	message.sayLines(fitting(append(byRule(open), lines...), "narrow it down with `-n NAMESPACE`"))
	if len(open) > 0 {
		message.aside(checkHint)
	}
	return message
}

// Checked shows what the rules found just now. subject is our own words, as for Note.
func Checked(subject string, findings []api.AlertSpec, undecided []string) Message {
	const mostInFull = 5
	message := headed(format("*%s* in %s.", plural(len(findings), "finding"), sentence(subject)))
	switch {
	case len(findings) == 0:
		message = headed(format("✅ No findings in %s.", sentence(subject)))
	case len(findings) > mostInFull && slices.ContainsFunc(findings, func(f api.AlertSpec) bool { return f.Object != findings[0].Object }):
		alerts := make([]*api.Alert, len(findings))
		for i, finding := range findings {
			alerts[i] = &api.Alert{Spec: finding, Status: api.AlertStatus{State: api.AlertOpen}}
		}
		message.sayLines(fitting(byRule(alerts), "narrow it down with `-n NAMESPACE`"))
		message.aside(checkHint)
		return message
	}
	for _, finding := range findings {
		message.say(format("%s *%s*: %s · %s", mark(finding.Severity), title(finding.Rule), name(finding.Object), code(finding.Rule)))
		message.finding(&finding)
	}
	// Beside a finding, the built-in rules that are undecided are mostly its symptoms.
	undecided = slices.DeleteFunc(slices.Clone(undecided), func(rule string) bool { return len(findings) > 0 && !strings.Contains(rule, "/") })
	if len(undecided) > 0 {
		message.aside(format("I cannot judge %s just now: it is paused, or I got no answer.", codeList(undecided)))
	}
	return message
}

// Calling mentions the user groups that a route names for critical alerts.
func (m Message) Calling(groups []string) Message {
	if len(groups) > 0 {
		m.say(format("%s this is critical.", mentions(groups...)))
	}
	return m
}
