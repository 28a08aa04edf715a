package view

import (
	"cmp"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/hold"
)

// byline says who made a change to one object, on what terms, and which pause it ended.
func byline(op *api.Operation) mrkdwn {
	target, kind := &op.Spec.Targets[0], intent.Of(op).Kind
	switch {
	case intent.WindowOf(op) != "" && op.Status.Results[0].Terms == nil:
		return windowByline(op)
	case kind == intent.Expire && target.Ends != nil && target.Ends.Hold.WarmUp:
		return format("After its warm-up, as %s asked.", mention(op.Spec.By.User))
	case kind == intent.Expire && target.Hold == nil:
		return format("Automatically, as %s asked.", who(op.Spec.By))
	case kind == intent.Expire:
		return restoredWords(op)
	case kind == intent.Undo && target.Hold != nil:
		return format("By %s. %s", mention(op.Spec.By.User), restoredWords(op))
	}

	line, ends := authorWords(op), target.Ends
	if ends == nil {
		return line + "."
	}
	switch noun := holdNoun(target.Object.Kind, &ends.Hold); {
	case target.Hold != nil && op.Stage(0) != api.StageEnded && hold.Returning(op.FirstTerms(target), target.Earlier) != nil:
		return format("%s. After it, the %s comes back.", line, earlierWords(target.Object.Kind, target.Earlier[0]))
	case op.Stage(0) != api.StageEnded && hold.CoversLimit(target) && len(target.Earlier) > 0:
		return format("%s. The %s is set aside, and a resume asks whether to restore it.",
			line, earlierWords(target.Object.Kind, target.Earlier[0]))
	case len(target.Earlier) > 0 && target.Hold != nil && (hold.CoversLimit(target) || op.FirstTerms(target).AutoResume != ""):
		return format("%s, in place of the %s.", line, earlierWords(target.Object.Kind, target.Earlier[0]))
	case !ends.Owned():
		return format("%s, ending a %s made %s.", line, noun, ownership(ends))
	case ends.Owner.User == op.Spec.By.User:
		return format("%s, ending their own %s.", line, noun)
	default:
		return format("%s, ending the %s by %s.", line, noun, mention(ends.Owner.User))
	}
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

// restoredWords is for a change that has ended one pause and brought back an earlier one.
func restoredWords(op *api.Operation) mrkdwn {
	target, terms := &op.Spec.Targets[0], op.Terms(0)
	ends := ptr.Deref(target.Ends, api.FoundPause{})
	over := format("The %s by %s is over", sortOf(&ends.Hold), mention(cmp.Or(ends.Owner.User, op.Spec.By.User)))
	switch {
	case op.Stage(0) == api.StageEnded:
		return format("It was restored %s.", moment(op.Status.StartedAt.Time))
	case !intent.MakesPause(target):
		return over + format(", and the %s made outside kedabot before it is back.", sortOf(target.Hold))
	}
	return format("%s, and the earlier %s by %s is back, %s%s.",
		over, sortOf(target.Hold), mention(terms.Owner.User), untilPhrase(terms.Until), thenResumes(terms.AutoResume))
}

// windowByline mentions nobody, since it may come every night.
func windowByline(op *api.Operation) mrkdwn {
	id, terms := code(intent.WindowOf(op)), op.Terms(0)
	switch {
	case intent.Of(op).Kind == intent.OpenWindow:
		return format("By the window %s of %s, %s.", id, unmentioned(op.Spec.By), untilPhrase(terms.Until))
	case op.Spec.Targets[0].Hold == nil:
		return format("The window %s is over.", id)
	case terms.Window != "":
		return format("The window %s is over, and the window %s goes on %s.", id, code(terms.Window), untilPhrase(terms.Until))
	}
	return format("The window %s is over, and an earlier one goes on %s.", id, untilPhrase(terms.Until))
}
