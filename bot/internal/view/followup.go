package view

import (
	"slices"

	"github.com/kedabot/kedabot/internal/api"
)

// An edit notifies nobody, so whatever someone is waiting for comes as a new message that mentions them.

// Stalled tells the author that a change has not taken effect.
func Stalled(op *api.Operation) Message {
	if op.Spec.Bulk {
		return someOf(op, func(_ *api.Target, r api.Result) bool { return r.State == api.StateStalled }, func(count mrkdwn) mrkdwn {
			return format("⚠️ %s your change has *not taken effect* for %s. I keep checking.", mention(op.Spec.By.User), count)
		})
	}
	var message Message
	each(op, func(r api.Result) bool { return r.State == api.StateStalled }, func(target *api.Target, result api.Result) {
		message.lead(format("⚠️ %s your %s of %s has *not taken effect*. I keep checking.",
			mention(op.Spec.By.User), holdNoun(target.Object.Kind, target.Hold), name(target.Object)))
		message.bullets(result.Problems)
	})
	return message
}

// Drained tells the author that nothing runs any more.
func Drained(op *api.Operation) Message {
	if op.Spec.Bulk {
		return someOf(op, func(_ *api.Target, r api.Result) bool { return r.Drain != nil && r.Drain.Done && r.Ending == nil }, func(count mrkdwn) mrkdwn {
			return format("✅ %s *No Pods left* for these %s.", mention(op.Spec.By.User), count)
		})
	}
	var message Message
	each(op, func(r api.Result) bool { return r.Drain != nil && r.Drain.Done }, func(target *api.Target, _ api.Result) {
		message.lead(format("✅ %s *%s* for %s.", mention(op.Spec.By.User), noneLeft(target.Object.Kind), name(target.Object)))
	})
	return message
}

// Overruled tells an owner that somebody in another channel ended their pause.
func Overruled(op *api.Operation, owner string) Message {
	if op.Spec.Bulk {
		theirs := func(t *api.Target, r api.Result) bool {
			return r.Written() && t.Ends != nil && t.Ends.Owned() && t.Ends.Owner.User == owner
		}
		return someOf(op, theirs, func(count mrkdwn) mrkdwn {
			return format("%s your pause of %s is over: %s ended it, from %s.", mention(owner), count, mention(op.Spec.By.User), channelLink(op.Spec.By.Channel))
		})
	}
	var message Message
	each(op, api.Result.Written, func(target *api.Target, _ api.Result) {
		if ends := target.Ends; ends != nil && ends.Owned() && ends.Owner.User == owner {
			message.lead(format("%s your %s of %s is over: %s ended it with a %s, from %s.",
				mention(owner), holdNoun(target.Object.Kind, &ends.Hold), name(target.Object),
				mention(op.Spec.By.User), holdNoun(target.Object.Kind, target.Hold), channelLink(op.Spec.By.Channel)))
		}
	})
	message.quote("Their reason: ", op.Spec.Reason)
	return message
}

// Rerouted says why a message is in an alert route.
func (m Message) Rerouted(meant api.Person) Message {
	m.Blocks = slices.Clone(m.Blocks)
	m.aside(format("This is here because I can reach neither %s nor %s.", channelLink(meant.Channel), mention(meant.User)))
	return m
}
