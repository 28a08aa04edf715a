package view

import (
	"errors"
	"maps"
	"strings"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/keda"
)

// Change is the one message about a change. With direct, it is worded for somewhere other than its own channel.
func Change(op *api.Operation, direct bool) Message {
	var shown Message
	if intent.Of(op).Batch {
		shown = Batch(op, 0)
	} else {
		shown = single(op)
	}
	if direct && access.Direct(op.Spec.By.Channel) {
		shown.aside("I cannot post in a direct message between people, so updates and reminders come here.")
	} else if direct {
		shown.aside(format("I cannot post in %s, so updates and reminders come here. `/invite` me there to change that.",
			channelLink(op.Spec.By.Channel)))
	}
	return WithUnreached(shown, op.Spec.Unreached)
}

func single(op *api.Operation) Message {
	target, result, terms, stage := &op.Spec.Targets[0], &op.Status.Results[0], op.Terms(0), op.Stage(0)
	message := headed(changeHeadline(stage, target, result) + "\n" + byline(op))
	message.quote("Reason: ", terms.Reason)
	byWindow := intent.WindowOf(op) != ""
	if target.Ends != nil && target.Ends.Owner.User != op.Spec.By.User && !byWindow {
		message.quote("The reason for that "+target.Ends.Hold.Noun()+" was: ", target.Ends.Reason)
	}
	if !stage.InForce() {
		return message
	}
	addStays(&message, target)
	if stage == api.StageStalled {
		message.bullets(result.Problems)
	}
	if result.Drain != nil && (stage == api.StageDraining || stage == api.StageHolding) {
		addDrain(&message, target.Object.Kind, result.Drain)
	}
	if stage != api.StageDrifted && stage != api.StageOverridden {
		addPods(&message, result.Pods)
	}
	if target.Hold.WarmsUp() {
		message.aside("I hand it back to KEDA once all are ready. *Resume* does that now.")
	}
	if target.Hold != nil && target.Hold.Mode == api.ModeCurrent && !byWindow && stage != api.StageDrifted && stage != api.StageOverridden {
		addPeak(&message, target.Replicas, target.Peak, true)
	}
	for _, caveat := range target.Caveats {
		message.quote("⚠️ ", caveat)
	}
	message.footnotes(result.Notes...)
	if len(terms.Notify) > 0 {
		message.aside(format("Reminders also go to %s.", mentions(terms.Notify...)))
	}
	if intent.MakesPause(target) {
		addPauseButtons(&message, pauses{operation: op.Name}.from(target.Hold, target.Previous), stage == api.StageDrifted)
		if target.FrozenBelowPeak() && !byWindow {
			addPeakButtons(&message, op.Name)
		}
	}
	return message
}

func changeHeadline(stage api.Stage, target *api.Target, result *api.Result) mrkdwn {
	kind, object := target.Object.Kind, name(target.Object)
	noun := holdNoun(kind, target.Hold)
	switch stage {
	case api.StageFailed:
		if result.Failure.Needless {
			return format("%s needed no second %s, so I changed nothing.", object, noun)
		}
		return format("🚫 %s: the %s *failed*, and nothing was changed.", object, noun)
	case api.StageUnknown:
		return format("⚠️ %s: *I cannot tell whether* the %s went through. `/keda status` shows how it is now.", object, noun)
	case api.StageEnded:
		return endedHeadline(target, result.Ending)
	case api.StageDrifted:
		return format("⚠️ %s %s.", object, driftWords(kind, result.Drift, result.Replicas))
	case api.StageOverridden:
		return format("⏬ %s: this %s is *overridden* for now. It decides once the holds ahead of it have ended.", object, noun)
	case api.StageStalled:
		return format("⚠️ %s: %s was requested, but is *not confirmed*.", object, noun)
	case api.StageStarting:
		return format("🟡 %s %s.", object, startingWords(target, result.Pods))
	case api.StageResumed:
		return resumedHeadline(target, result.Replicas)
	case api.StageDraining, api.StageHolding:
		if target.Hold.Limits() {
			return limitedHeadline(target, result.Replicas)
		}
		var was mrkdwn
		if target.Hold.Mode == api.ModeReplicas && target.Replicas != nil && result.Replicas != nil && *target.Replicas != *result.Replicas {
			was = format(" (was %s)", number(*target.Replicas))
		}
		return format("%s %s %s%s.", heldIcon(target.Hold), object, observed(kind, *target.Hold, result.Replicas), was)
	case api.StagePending, api.StageRequested:
	}
	return format("⏳ %s: %s *requested*. Waiting for KEDA.", object, noun)
}

// endedState returns final, unless the pause goes on.
func endedState(ending *api.Ending, final mrkdwn) mrkdwn {
	if ending.Cause == api.CauseContinued {
		return "renewed"
	}
	return final
}

// handedBack reports whether a warm-up has ended as it was meant to.
func handedBack(target *api.Target, ending *api.Ending) bool {
	return target.Hold.WarmsUp() && ending.Automatic && ending.Cause == api.CauseResumed
}

func endedHeadline(target *api.Target, ending *api.Ending) mrkdwn {
	switch object := name(target.Object); {
	case handedBack(target, ending):
		return format("✅ %s *warmed up* at %s, and I handed it back to KEDA %s.", object, number(*target.Hold.Replicas), moment(ending.At.Time))
	case target.Hold != nil:
		return format("⏹️ %s: this %s is *%s*. %s", object, holdNoun(target.Object.Kind, target.Hold), endedState(ending, "over"),
			endingWords(target, ending))
	case ending.Cause == api.CauseDeleted:
		return format("⏹️ %s was deleted before its resume was confirmed.", object)
	default:
		return format("⏹️ %s was paused or limited again before this resume was confirmed.", object)
	}
}

func resumedHeadline(target *api.Target, replicas *int32) mrkdwn {
	object := target.Object
	switch {
	case len(target.Stays) > 0 && !target.Effect().Pauses() && maps.Equal(keda.Holding(target.Before), target.Write):
		return format("⏹️ %s: the %s is *over*. That changes nothing just now.", name(object), holdNoun(object.Kind, &target.Ends.Hold))
	case target.Effect().Pauses():
		return format("⏸️ %s %s.", name(object), stillHeldWords(target, replicas))
	case target.Effect().Limits():
		return format("▶️ %s is *resumed*, but still limited: %s.", name(object), scalesWithin(object.Kind, target.Bounds))
	case target.Bounds != nil && target.Ends != nil && target.Ends.Hold.Limits():
		return format("▶️ %s is *resumed*, with its own bounds: %s.", name(object), scalesWithin(object.Kind, target.Bounds))
	case object.Kind == keda.ScaledJob:
		return format("▶️ %s is *resumed*: it may start Jobs again.", name(object))
	case replicas != nil:
		return format("▶️ %s is *resumed*: its HPA is back, and it is at %s.", name(object), plural(*replicas, "replica"))
	}
	return format("▶️ %s is *resumed*.", name(object))
}

// endingWords says who did it only for a pause: nothing records who overtakes a resume.
func endingWords(target *api.Target, ending *api.Ending) mrkdwn {
	when := moment(ending.At.Time)
	switch {
	case ending.Cause == api.CauseDeleted:
		return format("The object was deleted %s.", when)
	case target.Hold == nil:
		return format("It was paused or limited again %s.", when)
	case !intent.MakesPause(target):
		return format("It was changed again %s.", when)
	case ending.By == nil && ending.Cause == api.CauseReplaced && ending.Resumer == "":
		return format("It was replaced outside Slack%s %s.", byManager(ending.Manager), when)
	case ending.By == nil:
		return format("It was lifted %s %s.", whereEnded(ending), when)
	case ending.Cause == api.CauseCovered:
		return format("Another hold took its place %s.", when)
	case ending.Cause == api.CauseContinued:
		return format("%s held it again %s. See the newer message.", mention(ending.By.User), when)
	case ending.Automatic && (ending.StillHeld || ending.Cause == api.CauseReplaced):
		return format("It ended %s, and left another hold in force.", when)
	case ending.StillHeld:
		return format("%s ended it %s, and left another hold in force.", mention(ending.By.User), when)
	case ending.Automatic:
		return format("I lifted it automatically %s.", when)
	case ending.Cause == api.CauseReplaced:
		return format("%s replaced it %s.", mention(ending.By.User), when)
	}
	return format("%s lifted it %s.", mention(ending.By.User), when)
}

func addDrain(m *Message, kind string, drain *api.Drain) {
	switch {
	case drain.Unknown != "":
		m.say("⚠️ I cannot tell whether anything is still running. Check before you rely on it.")
		m.footnotes(drain.Unknown)
	case drain.Done:
		m.say(format("✅ *%s.*", noneLeft(kind)))
	case drain.Pods+drain.Jobs > 0:
		m.say(format("🟡 *%s.* I will tell you when none is left.", stillRunning(drain.Pods, drain.Jobs)))
		m.footnotes(strings.Join(drain.Names, ", "))
	default:
		m.say("⏳ Checking whether anything still runs.")
	}
}

// NotInChannel stands in for Change in a channel where the bot can only reply, and can edit nothing.
func NotInChannel(op *api.Operation) Message {
	target := &op.Spec.Targets[0]
	message := headed(format("%s: %s *requested*.\n%s", name(target.Object), holdNoun(target.Object.Kind, target.Hold), byline(op)))
	if intent.Of(op).Batch {
		message = headed(format("The %s was *requested*.\n%s", batchNoun(op), batchByline(op)))
	}
	message.quote("Reason: ", op.Spec.Reason)
	where := mrkdwn("I am not in this channel, so %s gets the result and any reminder by direct message. `/invite` me to have them here.")
	if access.Direct(op.Spec.By.Channel) {
		where = "I cannot post in a direct message between people, so %s gets the result and any reminder in their own messages with me."
	}
	message.say(format(where, mention(op.Spec.By.User)))
	return message
}

// Stored tells the author of a change that is made, while its own message has to wait for a slow cluster or for Slack.
func Stored(op *api.Operation, unfinished *hold.UnfinishedError) Message {
	later := mrkdwn("The cluster is slow")
	if errors.Is(unfinished, outbox.ErrNotPosted) {
		later = "Slack is not taking my posts here just now"
	}
	later += ", so my message about it and the confirmation will follow. Do not send it again."
	target := &op.Spec.Targets[0]
	if !intent.Of(op).Batch {
		return headed(format("⏳ Your %s is *stored*. %s", changeOf(target.Object.Kind, target.Hold, name(target.Object)), later))
	}
	message := headed(format("⏳ Your %s is *stored for %s* of them. %s", batchNoun(op), number(unfinished.Stored), later))
	if unfinished.Unclear > 0 {
		message.say(format("For %s more I have no answer yet. My message will say what has become of each.", number(unfinished.Unclear)))
	}
	return message
}

// Failure tells the author of a change to one object that it did not go through, or may not have, and what to do about it.
func Failure(op *api.Operation) Message {
	result := &op.Status.Results[0]
	message := headed(changeHeadline(op.Stage(0), &op.Spec.Targets[0], result))
	addFailure(&message, result.Failure)
	if result.Failure.Removable != "" {
		message.buttons(removeButton(op.Name))
	}
	return message
}

func addFailure(m *Message, failure *api.Failure) {
	m.quote("", failure.Summary)
	if failure.Quote != "" {
		m.footnotes("It said: " + failure.Quote)
	}
	if len(failure.Commands) > 0 {
		m.say(sentence(failure.Advice) + "\n" + preformatted(strings.Join(failure.Commands, "\n")))
	}
}
