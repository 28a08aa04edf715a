package view

import (
	"cmp"

	"github.com/kedabot/kedabot/internal/api"
)

// podsWords is "20 wanted, 5 ready".
func podsWords(pods *api.Pods) mrkdwn {
	return format("%s wanted, %s ready", number(pods.Wanted), number(pods.Ready))
}

func startingWords(target *api.Target, pods *api.Pods) mrkdwn {
	state := mrkdwn("resumed")
	if target.Hold != nil {
		state = holdState(target.Object.Kind, *target.Hold)
	}
	if pods.Unknown != "" {
		return "is " + state
	}
	return format("is %s, with *%s*", state, podsWords(pods))
}

func addPods(m *Message, pods *api.Pods) {
	switch {
	case pods == nil:
	case pods.Unknown != "":
		m.footnotes("I cannot tell whether its Pods are ready: " + pods.Unknown)
	case pods.Stuck != "":
		m.quote("⚠️ The others cannot start: ", pods.Stuck)
	case pods.Short():
		m.aside("Waiting for the others.")
	default:
		m.say(format("✅ *%s ready.*", plural(pods.Ready, "Pod")))
	}
}

// Ready tells the author that the Pods of some targets have all become ready.
func Ready(op *api.Operation, targets []int) Message {
	by := mention(op.Spec.By.User)
	if len(targets) > 1 {
		return someOf(op, targets, format("✅ %s *All Pods are ready* for these %s.", by, plural(len(targets), "autoscaler")))
	}
	i := targets[0]
	return headed(format("✅ %s *All Pods are ready* for %s: %s.", by, name(op.Spec.Targets[i].Object), podsWords(op.Status.Results[i].Pods)))
}

// loadWords is empty if the load is not known.
func loadWords(callsFor, held *int32) mrkdwn {
	if callsFor == nil || held == nil {
		return ""
	}
	return format("The load calls for *%s*; it is held at %s.", number(*callsFor), number(*held))
}

// Overload tells an owner that the load calls for at least twice what they hold some targets at.
func Overload(op *api.Operation, owner string, targets []int) Message {
	lines, objects := make([]mrkdwn, len(targets)), make([]api.ObjectRef, len(targets))
	for n, i := range targets {
		result := &op.Status.Results[i]
		objects[n], lines[n] = op.Spec.Targets[i].Object, loadWords(&result.Overload.CallsFor, cmp.Or(result.Overload.Replicas, result.Replicas))
		if len(targets) > 1 {
			lines[n] = format("• %s: %s", name(objects[n]), lines[n])
		}
	}
	hold, remedy := op.Spec.Targets[targets[0]].Hold, mrkdwn("Resume")
	if hold.Limits() {
		remedy = "Give it a higher `max`, or resume,"
	}
	message := headed(format("📈 %s the load has outgrown your %s of %s.", mention(owner), sentence(hold.Noun()), subjectOf(objects)))
	message.sayLines(firstOf(lines, "`/keda list --paused` shows them all"))
	message.say(format("Work may be piling up. %s if that is not what you meant. I say this only once.", remedy))
	if len(objects) == 1 {
		message.buttons(whyButton(objects[0]))
	}
	return message
}
