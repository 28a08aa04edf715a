package view

import (
	"slices"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/internal/alert"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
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

func addFinding(m *Message, spec *api.AlertSpec) {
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
	icon, subject := mark(first.Spec.Severity), andMore(first.Spec.Object, len(open))
	if silenced {
		icon = "🔕"
	}
	message := headed(format("%s *%s*: %s", icon, title(first.Spec.Rule), subject))
	addFinding(&message, &first.Spec)
	if len(alerts) > 1 {
		message.sayLines(fitting(memberLines(alerts, open), "`/keda alerts -n NAMESPACE` lists them"))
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
	buttons := alertButtons(first)
	if silenced {
		buttons[0] = button{label: "Unsilence", action: Action{Verb: Unsilence, Record: first.Name}}
	}
	if first.Spec.Removable {
		buttons = append(buttons, removeButton(first.Name))
	}
	message.buttons(buttons...)
	return message
}

func alertButtons(alert *api.Alert) []button {
	buttons := []button{
		{label: "Silence", action: Action{Verb: Silence, Record: alert.Name}},
		{label: "Re-check", action: Action{Verb: Recheck, Record: alert.Name}},
	}
	if alert.Spec.CallsFor > 0 {
		buttons = append(buttons, raiseButton(alert.Spec.Object, alert.Spec.CallsFor))
	}
	if alert.Spec.Object.Kind != keda.KindHPA {
		buttons = append(buttons, whyButton(alert.Spec.Object))
	}
	return buttons
}

// memberLines lists what one cause hits. It names a rule that is not the first's, and calls no object resolved that is still hit.
func memberLines(alerts, open []*api.Alert) []mrkdwn {
	hit := map[api.ObjectRef]bool{}
	for _, alert := range open {
		hit[alert.Spec.Object] = true
	}
	alerts = slices.DeleteFunc(slices.Clone(alerts), func(a *api.Alert) bool { return !a.Open() && hit[a.Spec.Object] })
	lines := alertNames(alerts)
	for i, alert := range alerts {
		if alert.Open() && alert.Spec.Rule != open[0].Spec.Rule {
			lines[i] += " · " + title(alert.Spec.Rule)
		}
	}
	return lines
}

// byCause puts together the items whose findings have one cause, and keeps their order.
func byCause[T any](items []T, spec func(T) *api.AlertSpec) (causes [][]T) {
	index := map[string]int{}
	for _, item := range items {
		if i, known := index[spec(item).Group]; known && spec(item).Group != "" {
			causes[i] = append(causes[i], item)
		} else {
			index[spec(item).Group], causes = len(causes), append(causes, []T{item})
		}
	}
	return causes
}

func andMore(first api.ObjectRef, all int) mrkdwn {
	if all == 1 {
		return name(first)
	}
	return format("%s and %s more", name(first), number(all-1))
}

func closedAlert(alerts []*api.Alert) Message {
	last := slices.MaxFunc(alerts, func(a, b *api.Alert) int { return a.Status.Since.Compare(b.Status.Since.Time) })
	subject := andMore(last.Spec.Object, len(alerts))
	state, how := mrkdwn("✅ *Resolved*"), mrkdwn("fixed")
	switch last.Status.State {
	case api.AlertDeleted:
		how = "deleted"
	case api.AlertIgnored:
		state, how = "🔕 *Ignored*", "muted by `"+api.AnnotationIgnore+"` or the config"
	case api.AlertUnwatched:
		state, how = "🔕 *No longer watched*", "its cluster left my config"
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
		case alert.Status.State == api.AlertUnwatched:
			lines[i] += " no longer watched"
		case !alert.Open():
			lines[i] += " ✅ resolved"
		case alert.Status.Silence != nil:
			lines[i] += " 🔕 silenced"
		}
	}
	return lines
}

// WithMentions mentions the user groups that a route names for critical alerts.
func WithMentions(m Message, groups []string) Message {
	if len(groups) > 0 {
		m.say(format("%s this is critical.", mentions(groups...)))
	}
	return m
}
