package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/alert"
	"github.com/kedabot/kedabot/internal/api"
)

// fitting cuts lines down to what one message holds with ease, and says how to see the rest.
func fitting(lines []mrkdwn, how mrkdwn) []mrkdwn {
	length := 0
	for i, line := range lines {
		if length += len(line); length > maxRowText {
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
	counts := heldCounts(held, func(one api.Held) *api.FoundPause { return one.Pause })
	message := headed(format("🗓️ *Digest*: %s open, %s.", plural(len(open), "alert"), counts))
	var lines []mrkdwn
	for _, pause := range held {
		// A digest comes every day, and must not notify each owner each time.
		line := format("%s %s *%s* outside kedabot", heldIcon(&pause.Pause.Hold), name(pause.Object),
			holdState(pause.Object.Kind, pause.Pause.Hold))
		if owner := pause.Pause.Owner; pause.Pause.Owned() {
			line = format("%s %s *%s* by %s %s%s", heldIcon(&pause.Pause.Hold), name(pause.Object), holdState(pause.Object.Kind, pause.Pause.Hold),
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
	for _, cause := range byCause(findings, func(f api.AlertSpec) *api.AlertSpec { return &f }) {
		finding := cause[0]
		message.say(format("%s *%s*: %s · %s", mark(finding.Severity), title(finding.Rule), andMore(finding.Object, len(cause)),
			code(finding.Rule)))
		addFinding(&message, &finding)
	}
	// Beside a finding, the built-in rules that are undecided are mostly its symptoms.
	undecided = slices.DeleteFunc(slices.Clone(undecided), func(rule string) bool { return len(findings) > 0 && !strings.Contains(rule, "/") })
	if len(undecided) > 0 {
		message.aside(format("I cannot judge %s just now: it is paused, or I got no answer.", codeList(undecided)))
	}
	return message
}
