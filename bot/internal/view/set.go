package view

import (
	"slices"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/hold"
)

// foundWords is "freeze by @owner until 18:00".
func foundWords(kind string, found *api.FoundPause) mrkdwn {
	noun := holdNoun(kind, &found.Hold)
	if !found.Owned() {
		noun += " made"
	}
	return noun + " " + ownership(found)
}

// theHolds is "the freeze by @owner until 18:00, the limit to …". Of many, it names the first few.
func theHolds(kind string, holds []api.FoundPause) mrkdwn {
	const most = 3
	var words []mrkdwn
	for i := range holds[:min(len(holds), most)] {
		words = append(words, "the "+foundWords(kind, &holds[i]))
	}
	if len(holds) > most {
		words = append(words, "and "+number(len(holds)-most)+" more")
	}
	return join("; ", words...)
}

// standingWords says whether one of several holds decides.
func standingWords(one hold.Standing) mrkdwn {
	if one.Overridden {
		return "overridden"
	}
	return "*decides*"
}

// addSet lists the holds of an object that has several.
func addSet(m *Message, kind string, set hold.Set) {
	if len(set) < 2 {
		return
	}
	lines := []mrkdwn{format("It has %s. The newest pause decides, and so does the newest limit for each bound:", plural(len(set), "hold"))}
	for _, one := range set {
		lines = append(lines, join(" · ", format("• %s%s", foundWords(kind, one.Pause), overdue(one.Pause)),
			standingWords(one), brief(one.Pause.Reason)))
	}
	m.sayLines(lines)
}

// restWords follows the first hold of a set, in one line.
func restWords(kind string, set hold.Set) mrkdwn {
	var words []mrkdwn
	for _, overridden := range []bool{false, true} {
		some := slices.DeleteFunc(slices.Clone(set[1:]), func(one hold.Standing) bool { return one.Overridden != overridden })
		if len(some) > 0 && overridden {
			words = append(words, "overridden: "+theHolds(kind, some.Holds()))
		} else if len(some) > 0 {
			words = append(words, "also "+theHolds(kind, some.Holds()))
		}
	}
	return join(" · ", words...)
}

// addStays says what a change leaves in the set, as that was then.
func addStays(m *Message, target *api.Target) {
	kind, overrides := target.Object.Kind, target.Overrides()
	others := slices.DeleteFunc(slices.Clone(target.Stays), func(found api.FoundPause) bool {
		return slices.ContainsFunc(overrides, func(one api.FoundPause) bool { return one.ID() == found.ID() })
	})
	if len(overrides) > 0 {
		m.say(format("This overrides %s. That stays, and decides again if it outlasts this one.", theHolds(kind, overrides)))
		m.quote("The reason for that: ", overrides[0].Reason)
	}
	if len(others) > 0 {
		m.say(format("It leaves in place %s.", theHolds(kind, others)))
	}
}

// othersWords says, in a message about one hold, what else is in its set.
func othersWords(due outbox.Due) mrkdwn {
	switch kind := due.Record.Spec.Object.Kind; {
	case len(due.Others) == 0:
		return ""
	case due.Overridden:
		return format("It is *overridden* just now, by %s.", overrider(due))
	default:
		return format("When it ends, %s will still be in force.", theHolds(kind, due.Others))
	}
}

// stillHeldWords follows the name of an object on which a change has ended holds, while a pause stays. replicas is the count then.
func stillHeldWords(target *api.Target, replicas *int32) mrkdwn {
	kind, decider := target.Object.Kind, target.Stays[0].Hold
	ended, next := holdNoun(kind, &target.Ends.Hold), "the "+holdNoun(kind, &decider)
	if next == "the "+ended {
		next = "another"
	}
	return format("%s (the %s is over, and %s decides)", observed(kind, decider, replicas), ended, next)
}

// overrider names the first of the other holds that names what a hold does.
func overrider(due outbox.Due) mrkdwn {
	i := slices.IndexFunc(due.Others, func(found api.FoundPause) bool { return found.Hold.Rows()&due.Record.Spec.Hold.Rows() != 0 })
	if i < 0 {
		return "another hold"
	}
	return theHolds(due.Record.Spec.Object.Kind, due.Others[i:i+1])
}
