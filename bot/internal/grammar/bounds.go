package grammar

import (
	"regexp"
	"strings"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
)

// boundPhrases are the ways to introduce a bound without a flag. They count only before a number, so that each can still be a name.
func boundPhrases() map[string]Option {
	return map[string]Option{
		"min": Min, "minimum": Min, "minimum of": Min, "floor": Min, "at least": Min, "to at least": Min, "no less than": Min,
		"max": Max, "maximum": Max, "maximum of": Max, "cap": Max, "at most": Max, "to at most": Max, "no more than": Max,
		"cap at": Max, "up to": Max,
	}
}

var boundLike = regexp.MustCompile(`^(?:-?\d|(?:current|peak)$)`)

// boundAhead reports the bound that some tokens begin with, and how many of them come before its count.
func boundAhead(tokens []token) (_ Option, length int) {
	const longest = 3
	for n := min(longest, len(tokens)-1); n > 0; n-- {
		option, known := boundPhrases()[phrase(tokens[:n])]
		if known && !tokens[0].quoted && boundLike.MatchString(tokens[n].word()) {
			return option, n
		}
	}
	return "", 0
}

var countRange = regexp.MustCompile(`^(\d+)[-–](\d+)$`)

// spellOutBounds rewrites the other ways to give bounds as "min N" and "max N", a window's "to 12:00" as "until", and a list's
// "at max" as its flag.
// verb is the first word, as it was typed.
func spellOutBounds(verb string, tokens []token) []token {
	var spelt []token
	word := func(i int) string {
		if i < 0 || i >= len(tokens) || tokens[i].quoted || tokens[i].flag != "" {
			return ""
		}
		return tokens[i].word()
	}
	isCount := func(i int) bool { return bareNumber.MatchString(word(i)) || word(i) == "current" }
	for i, t := range tokens {
		as := func(text string) token { return token{start: t.start, end: t.end, text: text} }
		name, count, attached := strings.Cut(word(i), "=")
		switch {
		case word(i) == "because":
			return append(spelt, tokens[i:]...)
		case attached && boundPhrases()[name] != "":
			spelt = append(spelt, as(name), as(count))
		case verb == "limit" && i > 0 && countRange.MatchString(word(i)):
			counts := countRange.FindStringSubmatch(word(i))
			spelt = append(spelt, as("min"), as(counts[1]), as("max"), as(counts[2]))
		case verb == "schedule" && word(i) == "to" && strings.Contains(word(i+1), ":"):
			spelt = append(spelt, as("until"))
		case (verb == "list" || verb == "ls") && word(i) == "at" && boundPhrases()[word(i+1)] != "":
		case (verb == "list" || verb == "ls") && word(i-1) == "at" && boundPhrases()[word(i)] != "":
			spelt = append(spelt, token{start: t.start, end: t.end, text: t.text, flag: "at-" + string(boundPhrases()[word(i)])})
		case word(i) == "between" && isCount(i+1) && word(i+2) == "and":
			spelt = append(spelt, as("min"))
		case word(i) == "and" && word(i-2) == "between" && isCount(i-1):
			spelt = append(spelt, as("max"))
		// "cap checkout at 5" and "limit checkout to 5" can mean only one thing.
		case isCount(i+1) && word(i-1) != "up" && word(i-1) != "cap" &&
			(verb == "cap" && word(i) == "at" || (verb == "cap" || verb == "limit") && word(i) == "to"):
			spelt = append(spelt, as("max"))
		default:
			spelt = append(spelt, t)
		}
	}
	return spelt
}

func (p *parser) readBound(bound **int32, own *intent.Own) error {
	if p.takeIf(string(intent.Current), string(intent.Peak)) {
		*own = intent.Own(p.last.word())
		return nil
	}
	count, err := parseCount(p.take().word())
	if err != nil {
		return mistake(quote(p.last.text), " is not a replica count. Give a whole number, like `min 2` or `max 30`, or `current` or `peak`.")
	}
	*bound = &count
	p.takeIf("replicas", "replica", "pods", "pod", "jobs", "job")
	return nil
}

// checkTerms takes arguments that are otherwise complete.
func checkTerms(args *Args, syntax Syntax) error {
	if args.Limits() && (args.Counted() || args.Only != "") {
		return mistake("A limit keeps it autoscaling, so `min` and `max` cannot go with `at` or `--only`. Give one or the other.")
	}
	for _, found := range args.Mistakes(syntax.Verb == "limit" && args.number == span{}) {
		return mistake(found.Problem, " ", found.Advice)
	}
	return nil
}

// Mistakes checks the terms and bounds. With limit, there must be a bound.
func (a Args) Mistakes(limit bool) []intent.Mistake {
	return intent.Typed{
		Bounds: api.Bounds{Min: a.Min, Max: a.Max}, Own: a.Own, Reason: a.Reason,
		Limit: limit, Forever: a.Forever, AutoResume: a.AutoResume != "",
	}.Mistakes()
}
