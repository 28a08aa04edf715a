package grammar

import (
	"slices"
	"strings"
)

// meaning is what some everyday words may stand for, the likeliest command first.
type meaning struct {
	// It needs one of the words, and one of with if there are any.
	words, with string
	// named is for a sentence that names a TARGET, counted for one that has a COUNT too, and bare for one with no name.
	// The other words in capitals are Blanks.
	named, counted, bare []string
}

// Blanks are what a guess may need to know besides the words. A command that needs an empty one is left out.
type Blanks struct {
	// More and Fewer are counts to either side of the present one, and Room is a higher maximum.
	More, Fewer, Room string
	// Mine names what the caller has held last.
	Mine string
}

const questionWords = "why what what's whats which who who's when where how is isn't are was were did does has have any anything"

// laterWords and denyingWords turn a change into something that its command alone does not say.
const (
	laterWords   = "tomorrow tonight every daily nightly weekdays weekends"
	denyingWords = "not don't dont don’t no never except but without unless"
)

// pairMeanings come before all else, since one of their words alone means something else.
func pairMeanings() []meaning {
	type list = []string
	const stop, end = "stop disable halt prevent block off pause " + denyingWords, "remove delete clear cancel lift end drop"
	return []meaning{
		{words: stop, with: "alert alerts alerting", named: list{"silence TARGET"}},
		{words: stop, with: "down shrink shrinking", named: list{"freeze TARGET --only scale-in"}},
		{words: stop, with: "up out grow growing", named: list{"freeze TARGET --only scale-out"}},
		{words: stop, with: "scale scaling autoscale autoscaling autoscaler keda", named: list{"freeze TARGET"}},
		{words: end, with: "schedule window", named: list{"schedule remove TARGET"}},
		{words: end, with: "limit cap pause freeze hold min max", named: list{"resume TARGET"}},
	}
}

// changeMeanings are tried in order, and then readMeanings. A question has only the latter.
func changeMeanings() []meaning {
	type list = []string
	return []meaning{
		{words: "undo revert rollback cancel start wake enable continue release restore reset unhold unpin unlock unsuspend unlimit uncap",
			named: list{"resume TARGET"}, counted: list{"resume TARGET at COUNT"}, bare: list{"resume MINE"}},
		{words: "turn switch back", with: "on", named: list{"resume TARGET"}},
		{words: "min minimum minreplicas floor", named: list{"limit TARGET min current"}, counted: list{"limit TARGET min COUNT"}},
		{words: "max maximum maxreplicas ceiling", named: list{"limit TARGET max ROOM", "limit TARGET max current"},
			counted: list{"limit TARGET max COUNT"}},
		{words: "hold pin lock keep suspend", named: list{"freeze TARGET"}, counted: list{"pause TARGET at COUNT"}},
		{words: "stop halt kill disable off shut shutdown sleep drain zero", named: list{"pause TARGET at 0", "freeze TARGET"},
			counted: list{"pause TARGET at COUNT"}},
		{words: "up out bump boost raise increase grow more",
			named:   list{"limit TARGET min MORE", "limit TARGET max ROOM", "pause TARGET at MORE"},
			counted: list{"limit TARGET min COUNT", "limit TARGET max COUNT", "pause TARGET at COUNT"}},
		{words: "down shrink reduce decrease lower throttle", named: list{"limit TARGET max FEWER", "pause TARGET at FEWER", "pause TARGET at 0"},
			counted: list{"pause TARGET at COUNT", "limit TARGET max COUNT"}},
		{words: "snooze ack acknowledge", named: list{"silence TARGET"}},
		{words: "take own claim", named: list{"adopt TARGET"}},
		{words: "prolong renew", named: list{"extend TARGET"}},
		{counted: list{"pause TARGET at COUNT", "limit TARGET min COUNT"}}, // whatever the verb, such as "scale" or "set"
		{named: list{"limit TARGET"}},                                      // which is a command only with bounds, such as max=30
	}
}

func readMeanings() []meaning {
	type list = []string
	return []meaning{
		{words: "when", with: "resume end over", named: list{"status TARGET"}, bare: list{"list --paused"}},
		{words: "skip", bare: list{"schedule list"}},
		{words: "who when happened changed did log logs events audit", named: list{"history TARGET"}, bare: list{"history"}},
		{words: "paused frozen held limited pinned stopped holds pauses", named: list{"status TARGET"}, bare: list{"list --paused"}},
		{words: "max maximum maxed capped", named: list{"why TARGET"}, bare: list{"list --at-max"}},
		{words: "scaling scaled stuck slow wrong broken failing debug diagnose", named: list{"why TARGET"}, bare: list{"list"}},
		{words: "alerting firing problems issues validate lint", named: list{"check TARGET"}, bare: list{"alerts"}},
		{words: "window windows scheduled", named: list{"schedule list TARGET"}, bare: list{"schedule list"}},
		{words: "rights permissions allowed", bare: list{"whoami"}},
		{words: "hi hello commands usage man", bare: list{"help"}},
		{words: "get describe show info inspect view top what which", named: list{"status TARGET"}, bare: list{"list"}},
	}
}

func among(word, words string) bool { return slices.Contains(strings.Fields(words), word) }

func isEverydayWord(word string) bool {
	return among(word, questionWords) ||
		slices.ContainsFunc(slices.Concat(changeMeanings(), readMeanings()), func(m meaning) bool { return among(word, m.words) })
}
