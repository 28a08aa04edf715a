package view

import (
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/diagnose/explain"
	"github.com/kedabot/kedabot/internal/hold"
)

func stateIcon(state explain.State) mrkdwn {
	switch state {
	case explain.Scaling:
		return "▶️"
	case explain.Starting:
		return "🟡"
	case explain.Capped:
		return "📈"
	case explain.Held:
		return "⏸️"
	case explain.Troubled:
		return "⚠️"
	case explain.Unknown:
	}
	return "❔"
}

// explained opens a message with why an object is at its count, whose pause that is, and what the cluster has said.
func explained(status *hold.Status, reason explain.Reason) Message {
	state, claim := reason.State, "*"+sentence(reason.Claim)+"*"
	icon, first := stateIcon(state), status.Set.First()
	if first.Pause != nil && state == explain.Scaling {
		icon = heldIcon(&first.Pause.Hold) // in one direction, or by a limit
	}
	if !reason.Since.IsZero() {
		claim += " since " + moment(reason.Since)
	}
	message := headed(format("%s %s: %s.", icon, name(status.Object), join(": ", claim, sentence(reason.Because))))
	if first.Drift != nil && first.Drift.Hold == nil {
		message = headed(format("⚠️ %s is paused, but %s.", name(status.Object), driftWords(status.Object.Kind, first.Drift, first.Held)))
	}
	if found := first.Pause; len(status.Set) == 1 {
		how := mrkdwn("Paused")
		if reason.State != explain.Held || found.Hold.WarmUp { // the sentence has not said how
			how = "It is " + holdState(status.Object.Kind, found.Hold)
		}
		message.say(format("%s %s%s.", how, ownership(found), overdue(found)))
		message.quote("Reason: ", found.Reason)
	}
	addSet(&message, status.Object.Kind, status.Set)
	message.bullets(reason.Quotes)
	return message
}

// Why gives the reason for an object's count, and the evidence.
func Why(status *hold.Status, reason explain.Reason, past Past) Message {
	message := explained(status, reason)
	message.bullets(reason.Evidence)
	if replicas := status.Seen.Replicas; replicas != nil {
		addRescales(&message, past)
		addChart(&message, past, *replicas)
	} else if past.Asked {
		message.say("It has no replica count, so there are no rescales to show. `/keda history` has its other events.")
	}
	message.footnotes(reason.Unseen...)
	message.aside(settings(status.Seen.Scaler))
	if reason.Raise > 0 {
		message.buttons(raiseButton(status.Object, reason.Raise))
	}
	return message
}

func whyButton(object api.ObjectRef) button {
	return button{label: "Why?", action: Action{Verb: Explain, Record: api.PauseName(object)}}
}
