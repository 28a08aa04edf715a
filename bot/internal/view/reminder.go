package view

import (
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/outbox"
)

// mostNamed is how many of a batch's objects a follow-up names.
const mostNamed = 15

// dueSubject is "`payments/checkout`", or "12 autoscalers".
func dueSubject(due []outbox.Due) mrkdwn {
	if len(due) == 1 {
		return name(due[0].Record.Spec.Object)
	}
	return plural(len(due), "autoscaler")
}

func stillHeld(due []outbox.Due) mrkdwn {
	switch spec := due[0].Record.Spec; {
	case len(due) > 1:
		return format("%s are *still %s*", dueSubject(due), heldAs(&spec.Hold))
	case due[0].Overridden:
		return format("the %s is *still in place*", changeOf(spec.Object.Kind, &spec.Hold, name(spec.Object)))
	case due[0].Drift != nil:
		return format("%s is still held, but %s", name(spec.Object), driftWords(spec.Object.Kind, due[0].Drift, due[0].Held))
	default:
		return format("%s is *still %s*", name(spec.Object), holdState(spec.Object.Kind, spec.Hold))
	}
}

func dueLine(due outbox.Due) mrkdwn {
	object := due.Record.Spec.Object
	if due.Drift != nil {
		return format("• %s %s ⚠️", name(object), driftWords(object.Kind, due.Drift, due.Held))
	}
	line := format("• %s %s", name(object), holdState(object.Kind, due.Record.Spec.Hold))
	if due.Overridden {
		line += ", but overridden by " + overrider(due)
	} else if len(due.Others) > 0 {
		line += ", beside " + theHolds(object.Kind, due.Others)
	}
	if due.CallsFor != nil {
		line += ", and the load calls for " + number(*due.CallsFor)
	}
	if len(due.Problems) > 0 {
		line += " ⚠️"
	}
	return line
}

// pausesOfDue is exactly those pauses, on the terms that they share.
func pausesOfDue(due []outbox.Due) pauses {
	first := &due[0].Record.Spec
	all := pauses{operation: first.Operation, shown: intent.Shown{Terms: first.Key()}}
	for _, one := range due {
		all = all.from(&one.Record.Spec.Hold, one.Record.Spec.Previous)
		if one.Member >= 0 {
			all.shown.Members = append(all.shown.Members, one.Member)
		}
	}
	return all
}

func audience(terms api.Terms) mrkdwn {
	if !terms.Owned() {
		return "Paused outside Slack by " + who(terms.Owner) + ", and"
	}
	return mentions(append([]string{terms.Owner.User}, terms.Notify...)...)
}

// addDetails adds what every message about a deadline shows.
func addDetails(m *Message, due []outbox.Due) {
	m.quote("Reason: ", due[0].Record.Spec.Reason)
	if len(due) == 1 {
		m.say(othersWords(due[0]))
		m.say(loadWords(due[0].CallsFor, due[0].Replicas))
		m.quote("⚠️ ", strings.Join(due[0].Problems, " "))
		return
	}
	lines := make([]mrkdwn, len(due))
	for i, d := range due {
		lines[i] = dueLine(d)
	}
	m.sayLines(firstOf(lines, "`/keda list --paused` shows them all"))
}

func firstOf(lines []mrkdwn, how mrkdwn) []mrkdwn {
	if len(lines) <= mostNamed {
		return fitting(lines, how)
	}
	return fitting(append(lines[:mostNamed:mostNamed], format("And %s more: %s.", number(len(lines)-mostNamed), how)), how)
}

// addAnswers takes two rows, since Slack folds away what follows the fifth button of one.
func addAnswers(m *Message, due []outbox.Due) {
	shown := pausesOfDue(due)
	first := append(shown.resume(slack.StylePrimary), shown.takeOver())
	if slices.ContainsFunc(due, func(d outbox.Due) bool { return d.Drift != nil && d.Member >= 0 && d.Record.Spec.Owned() }) {
		first = append(first, shown.button("Hold again", HoldAgain, slack.StyleDefault))
	}
	if len(due) == 1 {
		first = append(first, whyButton(due[0].Record.Spec.Object))
	}
	m.buttons(first...)
	if due[0].Record.Spec.Owned() {
		m.buttons(shown.extend("Extend 30m", 30), shown.extend("Extend 1h", 60), shown.extend("Extend 4h", 240), shown.extend("Extend…", 0))
	}
}

// toKeep is what someone does who wants a pause to last.
func toKeep(terms api.Terms) mrkdwn {
	if terms.Owned() {
		return "extend"
	}
	return "take it over"
}

func addObstacle(m *Message, due []outbox.Due) {
	i := slices.IndexFunc(due, func(d outbox.Due) bool { return d.Record.Status.Obstacle != nil })
	if i < 0 {
		return
	}
	record := due[i].Record
	if record.Status.Obstacle.RetryAt != nil {
		m.say(format("⚠️ *I could not resume* %s automatically, and I keep trying.", name(record.Spec.Object)))
	} else {
		m.say(format("✋ *I did not resume* %s automatically, so it is up to you.", name(record.Spec.Object)))
	}
	addFailure(m, &record.Status.Obstacle.Failure)
}

// Reminder tells the owner of some pauses that their time is up.
func Reminder(due []outbox.Due) Message {
	spec := due[0].Record.Spec
	message := headed(format("⏰ %s time is up: %s.\nIt was planned %s. Resume or %s, or I will remind you again.",
		audience(spec.Terms), stillHeld(due), untilPhrase(spec.Until), toKeep(spec.Terms)))
	if spec.Hold.WarmUp {
		message = headed(format("⏰ %s your resume has *not finished*: %s.\nResume hands back to KEDA now, whether or not the Pods are ready.",
			audience(spec.Terms), stillHeld(due)))
	}
	addObstacle(&message, due)
	addDetails(&message, due)
	addAnswers(&message, due)
	return message
}

// Escalation tells an alert route that the owner does not answer.
func Escalation(due []outbox.Due) Message {
	record := due[0].Record
	spec := record.Spec
	message := headed(format("🚨 *Escalated*: %s, and %s has not answered %s. It began in %s.\nIt was planned %s. Please resume, "+
		"extend or take over.",
		stillHeld(due), mention(spec.Owner.User), plural(record.Status.Reminders-record.Status.Inherited-1, "earlier reminder"),
		channelLink(spec.Owner.Channel), untilPhrase(spec.Until)))
	addObstacle(&message, due)
	addDetails(&message, due)
	addAnswers(&message, due)
	return message
}

// Warning comes shortly before an automatic resume.
func Warning(due []outbox.Due) Message {
	spec := due[0].Record.Spec
	message := headed(format("⏳ %s I will *resume* %s *automatically* %s. Extend if it needs longer.",
		audience(spec.Terms), dueSubject(due), moment(spec.Until.Time)))
	if !spec.Owned() && len(due) > 1 {
		message = headed(format("⏳ %s I will *resume* %s *automatically* %s. If they need longer, take them over and extend.",
			audience(spec.Terms), dueSubject(due), moment(spec.Until.Time)))
	} else if !spec.Owned() {
		message = headed(format("⏳ %s I will *resume* %s *automatically* %s. If it needs longer: `/keda adopt %s for 1h`.",
			audience(spec.Terms), dueSubject(due), moment(spec.Until.Time), sentence(spec.Object.Path())))
	}
	if spec.Hold.Is(api.ModeLimit, api.ModeWake) ||
		slices.ContainsFunc(due, func(one outbox.Due) bool { return len(one.Others) > 0 }) && spec.Owned() {
		message = headed(format("⏳ %s I will *end the %s* of %s *automatically* %s. Extend if it needs longer.",
			audience(spec.Terms), sortOf(&spec.Hold), dueSubject(due), moment(spec.Until.Time)))
	}
	if len(due) == 1 && due[0].Drift != nil && due[0].Drift.Hold != nil {
		message = headed(format("⏳ %s the time for %s is up %s, but I will *not end it* automatically: I undo only my own change.",
			audience(spec.Terms), dueSubject(due), moment(spec.Until.Time)))
	}
	if len(due) == 1 && due[0].Drift != nil {
		message.say(format("⚠️ It %s.", driftWords(spec.Object.Kind, due[0].Drift, due[0].Held)))
	}
	addDetails(&message, due)
	addAnswers(&message, due)
	return message
}

// Outage stands in for a reminder or a resume while the records are out of reach. No button would work.
func Outage(due []outbox.Due) Message {
	spec := due[0].Record.Spec
	next := mrkdwn("remind you")
	if spec.AutoResume != "" {
		next = "resume it"
	}
	message := headed(format("⚠️ %s the %s of %s was planned %s, but *I cannot reach the cluster*. I keep trying, and will %s "+
		"when it is back.",
		audience(spec.Terms), sortOf(&spec.Hold), dueSubject(due), untilPhrase(spec.Until), next))
	addDetails(&message, due)
	return message
}

// ReminderAnswered replaces a reminder, a warning or an escalation once its pauses have ended or have new terms.
func ReminderAnswered(op *api.Operation) Message {
	var subject mrkdwn
	var outcomes []mrkdwn
	for i, result := range op.Status.Results {
		target := &op.Spec.Targets[i]
		if !result.Written() || !intent.MakesPause(target) {
			continue
		}
		subject = "the " + changeOf(target.Object.Kind, target.Hold, name(target.Object))
		if terms := op.Terms(i); result.Ending == nil {
			outcomes = append(outcomes, format("It is with %s, %s.", mention(terms.Owner.User), untilPhrase(terms.Until)))
		} else {
			outcomes = append(outcomes, endingWords(target, result.Ending))
		}
	}
	if len(outcomes) > 1 {
		subject = format("the %s of %s", sortOf(op.Spec.Targets[0].Hold), plural(len(outcomes), "autoscaler"))
	}
	if len(slices.Compact(outcomes)) != 1 {
		return headed("⏰ Answered: each hold that this was about has ended, or has a new owner or deadline. " +
			"`/keda list --paused` shows what is still held.")
	}
	return headed(format("⏰ Answered: %s. %s", subject, outcomes[0]))
}
