package view

import (
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
)

// byline says who made a change to one object, on what terms, and which holds it ended.
func byline(op *api.Operation) mrkdwn {
	target, kind := &op.Spec.Targets[0], intent.Of(op).Kind
	switch {
	case intent.WindowOf(op) != "" && op.Status.Results[0].Terms == nil:
		return windowByline(op)
	case kind == intent.Expire && target.Ends != nil && target.Ends.Hold.WarmUp:
		return format("After its warm-up, as %s asked.", mention(op.Spec.By.User))
	case kind == intent.Expire && target.Hold == nil:
		return format("Automatically, as %s asked.", who(op.Spec.By))
	}
	var ended []mrkdwn
	for _, found := range target.Ended() {
		switch noun := holdNoun(target.Object.Kind, &found.Hold); {
		case !found.Owned():
			ended = append(ended, format("a %s made %s", noun, ownership(&found)))
		case found.IsOf(op.Spec.By):
			ended = append(ended, "their own "+noun)
		default:
			ended = append(ended, format("the %s by %s", noun, mention(found.Owner.User)))
		}
	}
	return join(", ending ", authorWords(op), join(" and ", ended...)) + "."
}

func authorWords(op *api.Operation) mrkdwn {
	target, terms, by := &op.Spec.Targets[0], op.Terms(0), mention(op.Spec.By.User)
	switch {
	case target.Hold.Resumes():
		return "By " + by
	case op.Stage(0) == api.StageEnded:
		return format("Started by %s %s", by, moment(op.Status.StartedAt.Time))
	case terms.Owner.User != op.Spec.By.User:
		return format("By %s, now with %s", by, termsWords(terms))
	case op.Status.Results[0].Terms != nil || target.Terms != nil:
		return "By " + termsWords(terms)
	case intent.Of(op).Kind == intent.Adopt:
		return format("Made outside kedabot, and adopted by %s %s", by, lasting(op))
	}
	return format("By %s %s", by, lasting(op))
}

// windowByline mentions nobody, since it may come every night.
func windowByline(op *api.Operation) mrkdwn {
	id, terms := code(intent.WindowOf(op)), op.Terms(0)
	if intent.Of(op).Kind == intent.OpenWindow {
		return format("By the window %s of %s, %s.", id, unmentioned(op.Spec.By), untilPhrase(terms.Until))
	}
	return format("The window %s is over.", id)
}
