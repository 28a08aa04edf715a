package grammar

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/scheduler"
)

const (
	// maxPhrase is the most words that a duration or a time can have.
	maxPhrase = 8
)

func parseCount(word string) (int32, error) {
	if word == "zero" {
		return 0, nil
	}
	count, ok := intent.ParseCount(word)
	if !ok {
		return 0, mistake(quote(word), " is not a replica count. Give a whole number, like `at 0` or `at 3`, or `at current`.")
	}
	return count, nil
}

func (p *parser) readReplicas() error {
	if p.takeIf(string(intent.Peak)) {
		p.args.Own.Replicas = intent.Peak
		return nil
	}
	p.args.Previous = p.takeIf("previous", "prev")
	if p.args.Previous || p.takeIf("current") {
		return nil
	}
	count, err := parseCount(p.take().word())
	if err != nil && p.resumes() {
		return mistake(quote(p.last.text), " is not a replica count. Resume `at previous`, or at a count like `at 12`.")
	}
	if err != nil {
		return err
	}
	p.args.Replicas = &count
	p.takeIf("replicas", "replica", "pods", "pod")
	return nil
}

func (p *parser) readDirection() error {
	p.takeIf("scale")
	if len(p.tokens) > 0 && p.tokens[0].flag == "" {
		p.take()
	}
	switch strings.TrimLeft(strings.TrimPrefix(p.last.word(), "scale"), "-_") {
	case "in", "down":
		p.args.Only = "scale-in"
	case "out", "up":
		p.args.Only = "scale-out"
	default:
		return mistake(quote(p.last.text), " is not a direction. Give `--only scale-in` or `--only scale-out`.")
	}
	return nil
}

// longest returns how many of the next words make the longest phrase that try accepts. If there is none,
// it returns try's complaint about the first word.
func (p *parser) longest(try func(phrase string) error) (length int, err error) {
	for n := 1; n <= min(maxPhrase, len(p.tokens)) && p.tokens[n-1].flag == ""; n++ {
		switch tryErr := try(phrase(p.tokens[:n])); {
		case tryErr == nil && p.tokens[n-1].word() != "and":
			length, err = n, nil
		case n == 1:
			err = tryErr
		}
	}
	return length, err
}

func phrase(tokens []token) string {
	words := make([]string, len(tokens))
	for i, t := range tokens {
		words[i] = t.word()
	}
	return strings.Join(words, " ")
}

func (p *parser) takePhrase(length int) string {
	taken := phrase(p.tokens[:length])
	p.tokens = p.tokens[length:]
	return taken
}

func (*parser) tryDuration(phrase string) error {
	_, err := scheduler.ParseDuration(phrase)
	return err
}

// failedPhrase is the words that were probably meant as one value, for a complaint about them.
func (p *parser) failedPhrase() string {
	length := 1
	for length < min(3, len(p.tokens)) && p.tokens[length].flag == "" {
		if _, isKeyword := optionForWord(p.tokens[length].word()); isKeyword {
			break
		}
		length++
	}
	return p.takePhrase(length)
}

func (p *parser) readDuration() (err error) {
	p.args.Forever = p.takeIf(intent.ForeverWords()...)
	if p.args.Forever {
		return nil
	}
	var typed string
	if length, _ := p.longest(p.tryDuration); length > 0 {
		typed = p.takePhrase(length)
	} else {
		typed = p.failedPhrase()
	}
	if p.args.For, err = scheduler.ParseDuration(typed); err != nil {
		return mistake(quote(typed), " is not a duration: ", err.Error(), ".")
	}
	return nil
}

func (p *parser) readTime() (err error) {
	if p.takes(Cron) {
		p.args.Ends = p.windowTime()
		return nil
	}
	length, _ := p.longest(func(phrase string) error {
		_, err := scheduler.ParseTime(phrase, p.now)
		return err
	})
	var typed string
	if length > 0 {
		typed = p.takePhrase(length)
	} else {
		typed = p.failedPhrase()
	}
	if p.args.Until, err = scheduler.ParseTime(typed, p.now); err != nil {
		return mistake(quote(typed), " is not a time that I can wait for: ", err.Error(), ".")
	}
	return nil
}

func (p *parser) readReason() error {
	fromFlag := p.last.flag != ""
	first := p.take()
	opening, _ := utf8.DecodeRuneInString(first.text)
	switch {
	case fromFlag && !first.quoted && strings.ContainsRune(doubleQuotes+singleQuotes, opening):
		return mistake("The quote before ", quote(first.word()), " is never closed.")
	case fromFlag, first.quoted && p.atOptionOrEnd():
		p.args.Reason = strings.TrimSpace(first.text)
	default:
		for len(p.tokens) > 0 && p.tokens[0].flag == "" {
			p.take()
		}
		p.args.Reason = p.args.text[first.start:p.last.end]
		if info, _ := optionForWord(p.last.word()); info.Option == DryRun && p.takes(DryRun) {
			return mistake("The reason ends in ", quote(p.last.text),
				", so I did nothing. For a dry run write `--dry-run`; otherwise put the reason in quotes.")
		}
	}
	return nil
}

func (p *parser) atOptionOrEnd() bool {
	return len(p.tokens) == 0 || p.tokens[0].flag != "" || slices.Contains([]string{"at", "for", "until"}, p.tokens[0].word())
}

// findSwallowed notices "because migration for 2h", whose author may expect a reminder in two hours.
func (p *parser) findSwallowed() {
	tokens := tokenize(p.args.Reason)
	for i, t := range tokens {
		info, isKeyword := optionForWord(t.word())
		timed := p.given[For] || p.given[Until]
		missing := info.Option == Replicas && t.word() == "at" && !p.given[Replicas] && !p.args.Limits() ||
			(info.Option == For || info.Option == Until) && !timed || info.Option == Notify ||
			(info.Option == AutoResume || info.Option == DryRun) && !p.given[info.Option]
		if !isKeyword || !missing || !p.takes(info.Option) {
			continue
		}
		trial := &parser{syntax: p.syntax, now: p.now, tokens: tokens[i+1:], given: map[Option]bool{},
			args: Args{text: p.args.Reason, mentions: p.args.mentions}}
		if trial.option(info, t) == nil {
			p.args.Swallowed = strings.TrimSpace(p.args.Swallowed + " " + phrase(tokens[i:len(tokens)-len(trial.tokens)]))
		}
	}
}

func (p *parser) readPage() error {
	page, err := parseCount(p.take().word())
	p.args.Page = int(page)
	if err != nil || page == 0 {
		return mistake(quote(p.last.text), " is not a page's number.")
	}
	return nil
}
