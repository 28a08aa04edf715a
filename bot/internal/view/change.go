package view

import (
	"strings"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

// each calls visit for the targets of a started Operation whose result matches.
func each(op *api.Operation, matches func(api.Result) bool, visit func(*api.Target, api.Result)) {
	for i, result := range op.Status.Results {
		if matches(result) {
			visit(&op.Spec.Targets[i], result)
		}
	}
}

// lead adds a line that heads the message if it is the first.
func (m *Message) lead(headline mrkdwn) {
	if m.Empty() {
		*m = headed(headline)
	} else {
		m.say(headline)
	}
}

func resumeButton(operation string, style slack.Style) button {
	return button{label: "Resume", action: Action{Verb: Resume, Record: operation}, style: style}
}

// Change is the one message about a change. With direct, it is worded for somewhere other than its own channel.
func Change(op *api.Operation, direct bool) Message {
	var shown Message
	if op.Spec.Bulk {
		shown = Batch(op, 0)
	} else {
		shown = single(op)
	}
	if direct {
		shown.aside(format("I cannot post in %s, so updates and reminders come here. `/invite` me there to change that.", channelLink(op.Spec.By.Channel)))
	}
	return shown.Without(op.Spec.Unreached)
}

func single(op *api.Operation) Message {
	var message Message
	ours, disturbed := false, false
	for i, result := range op.Status.Results {
		if !result.Written() {
			continue
		}
		target, terms := &op.Spec.Targets[i], op.Terms(i)
		message.lead(changeHeadline(target, result) + "\n" + byline(op, i))
		message.quote("Reason: ", terms.Reason)
		if target.Ends != nil && (!target.Ends.Owned() || target.Ends.Owner.User != op.Spec.By.User) {
			message.quote("The reason for that pause was: ", target.Ends.Reason)
		}
		if result.Ending != nil {
			continue
		}
		ours, disturbed = ours || target.Hold != nil && !target.HandsBack, disturbed || result.Drift != nil
		if result.Drift == nil {
			message.bullets(result.Problems)
		}
		if result.State == api.StateConfirmed && result.Drain != nil && result.Drift == nil {
			message.drain(target.Object.Kind, result.Drain)
		}
		if target.Hold != nil && target.Hold.Mode == api.ModeCurrent && op.Spec.Window == "" {
			message.peak(target.Replicas, target.Peak, true)
		}
		for _, caveat := range target.Caveats {
			message.quote("⚠️ ", caveat)
		}
		message.footnotes(result.Notes...)
		if len(terms.Notify) > 0 {
			message.aside(format("Reminders also go to %s.", mentions(terms.Notify...)))
		}
	}
	switch {
	case disturbed:
		message.buttons(resumeButton(op.Name, slack.StyleDefault), takeOverButton(op.Name), holdAgainButton(op.Name))
	case ours:
		message.buttons(resumeButton(op.Name, slack.StyleDefault), takeOverButton(op.Name))
	}
	if ours && op.Spec.Targets[0].FrozenBelowPeak() && op.Spec.Window == "" {
		message.peakButtons(op.Name)
	}
	return message
}

func changeHeadline(target *api.Target, result api.Result) mrkdwn {
	kind, object := target.Object.Kind, name(target.Object)
	noun := holdNoun(kind, target.Hold)
	switch {
	case result.Ending != nil && target.Hold != nil:
		return format("⏹️ %s: this %s is *over*. %s", object, noun, endingWords(result.Ending))
	case result.Ending != nil && result.Ending.Cause == api.CauseDeleted:
		return format("⏹️ %s was deleted before its resume was confirmed.", object)
	case result.Ending != nil:
		return format("⏹️ %s was paused again before this resume was confirmed.", object)
	case result.Drift != nil:
		return format("⚠️ %s %s.", object, driftWords(target, result))
	case result.State == api.StateStalled:
		return format("⚠️ %s: %s was requested, but is *not confirmed*.", object, noun)
	case result.State != api.StateConfirmed:
		return format("⏳ %s: %s *requested*. Waiting for KEDA.", object, noun)
	case target.Hold == nil && kind == keda.ScaledJob:
		return format("▶️ %s is *resumed*: it may start Jobs again.", object)
	case target.Hold == nil && result.Replicas != nil:
		return format("▶️ %s is *resumed*: its HPA is back, and it is at %s.", object, plural(*result.Replicas, "replica"))
	case target.Hold == nil:
		return format("▶️ %s is *resumed*.", object)
	}
	var was mrkdwn
	if target.Hold.Mode == api.ModeReplicas && target.Replicas != nil && result.Replicas != nil && *target.Replicas != *result.Replicas {
		was = format(" (was %s)", number(*target.Replicas))
	}
	return format("⏸️ %s %s%s.", object, observed(kind, *target.Hold, result.Replicas), was)
}

func endingWords(ending *api.Ending) mrkdwn {
	when := moment(ending.At.Time)
	switch {
	case ending.Cause == api.CauseDeleted:
		return format("The object was deleted %s.", when)
	case ending.By == nil:
		return format("It was lifted outside kedabot%s %s.", byManager(ending.Manager), when)
	case ending.Automatic:
		return format("I lifted it automatically %s.", when)
	case ending.Cause == api.CauseReplaced:
		return format("%s replaced it %s.", mention(ending.By.User), when)
	}
	return format("%s lifted it %s.", mention(ending.By.User), when)
}

func byline(op *api.Operation, index int) mrkdwn {
	target, result, terms := &op.Spec.Targets[index], op.Status.Results[index], op.Terms(index)
	line := "By " + mention(op.Spec.By.User)
	switch {
	case op.Spec.Window != "" && result.Terms == nil:
		return windowByline(op, index)
	case op.Spec.Automatic && target.Hold == nil:
		return format("Automatically, as %s asked.", mention(op.Spec.By.User))
	case target.HandsBack:
		return format("The pause by %s is over, and the one made outside kedabot before it is back.", mention(op.Spec.By.User))
	case target.Hold == nil:
	case result.Ending != nil:
		line = format("Started by %s %s", mention(op.Spec.By.User), moment(op.Status.StartedAt.Time))
	case op.Spec.Automatic:
		return format("The pause by %s is over, and the earlier one by %s is back, %s%s.",
			mention(op.Spec.By.User), mention(terms.Owner.User), untilPhrase(terms.Until), thenResumes(terms.AutoResume))
	case terms.Owner.User != op.Spec.By.User:
		line += format(", now with %s %s%s", mention(terms.Owner.User), untilPhrase(terms.Until), thenResumes(terms.AutoResume))
	case result.Terms != nil || target.Terms != nil:
		line += " " + untilPhrase(terms.Until) + thenResumes(terms.AutoResume)
	case op.Spec.Adopts:
		line = format("Paused outside kedabot, and adopted by %s %s", mention(op.Spec.By.User), lasting(op))
	default:
		line += " " + lasting(op)
	}

	ends := target.Ends
	if ends == nil {
		return line + "."
	}
	noun := holdNoun(target.Object.Kind, &ends.Hold)
	switch {
	case !ends.Owned():
		return format("%s, ending a %s made %s.", line, noun, ownership(ends))
	case ends.Owner.User == op.Spec.By.User:
		return format("%s, ending their own %s.", line, noun)
	}
	return format("%s, ending the %s by %s.", line, noun, mention(ends.Owner.User))
}

func (m *Message) drain(kind string, drain *api.Drain) {
	switch {
	case drain.Unknown != "":
		m.say("⚠️ I cannot tell whether anything is still running. Check before you rely on it.")
		m.footnotes(drain.Unknown)
	case drain.Done:
		m.say(format("✅ *%s.*", noneLeft(kind)))
	case drain.Pods+drain.Jobs > 0:
		m.say(format("🟡 *%s.* I will tell you when that is over.", stillRunning(drain.Pods, drain.Jobs)))
		m.footnotes(strings.Join(drain.Names, ", "))
	default:
		m.say("⏳ Checking whether anything still runs.")
	}
}

// NotInChannel stands in for Change in a channel where the bot can only reply, and can edit nothing.
func NotInChannel(op *api.Operation) Message {
	target := &op.Spec.Targets[0]
	message := headed(format("%s: %s *requested*.\n%s", name(target.Object), holdNoun(target.Object.Kind, target.Hold), byline(op, 0)))
	if op.Spec.Bulk {
		message = headed(format("The %s was *requested*.\n%s", batchNoun(op), batchByline(op)))
	}
	message.quote("Reason: ", op.Spec.Reason)
	message.say(format("I am not in this channel, so %s gets the result and any reminder by direct message. `/invite` me to have them here.", mention(op.Spec.By.User)))
	return message
}

// Failure tells the author what was not changed, and what to do about it.
func Failure(op *api.Operation) Message {
	var message Message
	each(op, func(r api.Result) bool { return r.Failure != nil }, func(target *api.Target, result api.Result) {
		message.lead(format("🚫 %s: the %s *failed*, and nothing was changed.", name(target.Object), holdNoun(target.Object.Kind, target.Hold)))
		message.failure(result.Failure)
		if result.Failure.Removable != "" {
			message.buttons(removeButton(op.Name))
		}
	})
	return message
}

func (m *Message) failure(failure *api.Failure) {
	m.quote("", failure.Summary)
	if failure.Quote != "" {
		m.footnotes("It said: " + failure.Quote)
	}
	if len(failure.Commands) > 0 {
		m.say(sentence(failure.Advice) + "\n" + preformatted(strings.Join(failure.Commands, "\n")))
	}
}
