package view

import (
	"slices"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
)

// An edit notifies nobody, so whatever someone is waiting for comes as a new message that mentions them.

// Stalled tells the author that a change has not taken effect on some targets.
func Stalled(op *api.Operation, targets []int) Message {
	by := mention(op.Spec.By.User)
	if intent.Of(op).Batch {
		return someOf(op, targets, format("⚠️ %s your change has *not taken effect* for %s. I keep checking.",
			by, plural(len(targets), "autoscaler")))
	}
	target := &op.Spec.Targets[0]
	message := headed(format("⚠️ %s your %s has *not taken effect*. I keep checking.",
		by, changeOf(target.Object.Kind, target.Hold, name(target.Object))))
	if op.Spec.By.User == "" {
		message = headed(format("⚠️ The %s has *not taken effect*. I keep checking.",
			changeOf(target.Object.Kind, target.Hold, name(target.Object))))
	}
	message.bullets(op.Status.Results[0].Problems)
	return message
}

// Drained tells the author that nothing runs any more.
func Drained(op *api.Operation) Message {
	by, object := mention(op.Spec.By.User), op.Spec.Targets[0].Object
	if !intent.Of(op).Batch {
		return headed(format("✅ %s *%s* for %s.", by, noneLeft(object.Kind), name(object)))
	}
	empty := slices.DeleteFunc(op.In(api.StageHolding), func(i int) bool { return op.Status.Results[i].Drain == nil })
	return someOf(op, empty, format("✅ %s *No Pods left* for these %s.", by, plural(len(empty), "autoscaler")))
}

// Overruled tells an owner that somebody in another channel has ended their pause of some targets, or changed what was theirs.
func Overruled(op *api.Operation, owner string, targets []int) Message {
	by, from := mention(op.Spec.By.User), channelLink(op.Spec.By.Channel)
	if edit := op.Spec.Edit; edit != nil {
		what := mrkdwn("silence")
		if len(edit.Amendments) > 0 {
			what = sortOf(&edit.Amendments[0].Pause.Hold)
		} else if edit.Schedule != nil {
			what = "window"
		}
		return headed(format("%s %s has changed your %s, from %s.", mention(owner), by, what, from)).Then(Edited(op))
	}
	if intent.Of(op).Batch {
		return someOf(op, targets, format("%s your hold on %s no longer applies: %s changed that, from %s.",
			mention(owner), plural(len(targets), "autoscaler"), by, from))
	}

	var message Message
	target := &op.Spec.Targets[0]
	kind, object := target.Object.Kind, name(target.Object)
	for _, ended := range target.Ended() {
		if ended.Owner.User == owner {
			message.lead(format("%s your %s is over: %s ended it with a %s, from %s.",
				mention(owner), changeOf(kind, &ended.Hold, object), by, holdNoun(kind, target.Hold), from))
		}
	}
	for _, overridden := range target.Overrides() {
		if overridden.Owner.User == owner {
			message.lead(format("%s your %s is *overridden*: %s put a %s over it, from %s. Yours stays, and decides again when that ends.",
				mention(owner), changeOf(kind, &overridden.Hold, object), by, holdNoun(kind, target.Hold), from))
		}
	}
	message.quote("Their reason: ", op.Spec.Reason)
	return message
}

// WithRerouteNote says why a message is in an alert route.
func WithRerouteNote(m Message, meant api.Person) Message {
	m.aside(format("This is here because I can reach neither %s nor %s.", channelLink(meant.Channel), mention(meant.User)))
	return m
}
