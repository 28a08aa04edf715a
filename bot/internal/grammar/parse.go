package grammar

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/kedabot/kedabot/internal/spelling"
)

// maxCommand is as long as a Slack message may be.
const maxCommand = 4000

var bareNumber = regexp.MustCompile(`^\d+$`)

type parser struct {
	syntax Syntax
	now    time.Time
	// tokens are those not read yet, and last is the one read most recently.
	tokens []token
	last   token
	given  map[Option]bool
	// from is read last, when its time zone is known.
	from string
	args Args
}

// Parse reads text as one of the commands. Times are read in now's time zone. Every error is an *Error.
func Parse(text string, commands []Syntax, now time.Time) (Args, error) {
	if utf8.RuneCountInString(text) > maxCommand {
		return Args{}, mistake("That is too long: a command can have ", strconv.Itoa(maxCommand), " characters.")
	}
	mentions := mentionsIn(text)
	text = clean(text)
	p := &parser{now: now, tokens: tokenize(text), given: map[Option]bool{}, args: Args{text: text, mentions: mentions}}
	if len(p.tokens) == 0 {
		return Args{}, nil
	}
	if err := p.command(commands); err != nil {
		return Args{}, err
	}
	return p.args, nil
}

func (p *parser) command(commands []Syntax) (err error) {
	typed := p.tokens
	if p.syntax, err = p.verb(commands); err != nil {
		return loose(err, true)
	}
	p.args.Verb = p.syntax.Verb
	if p.syntax.Operand == OptionalVerb && len(p.tokens) > 0 {
		topic, err := p.verb(commands)
		p.args.Topic = topic.Verb
		return err
	}
	if slices.ContainsFunc(p.tokens, asksForHelp) {
		p.args.Verb, p.args.Topic = "help", p.syntax.Verb
		return nil
	}
	p.args.Blank = p.syntax.Form && len(p.tokens) == 0
	if p.args.Blank {
		return nil
	}
	p.tokens = spellOutBounds(typed[0].word(), p.tokens)
	for len(p.tokens) > 0 {
		if err := p.argument(); err != nil {
			return err
		}
	}
	// "cap checkout 5" says which bound it means.
	if number := p.args.number; typed[0].word() == "cap" && !p.given[Max] && p.args.Target.Name != "" && number != (span{}) {
		p.tokens, p.args.number = []token{{text: p.args.text[number.start:number.end]}}, span{}
		if err := p.option(Max.Info(), typed[0]); err != nil {
			return err
		}
	}
	return p.finish()
}

func (p *parser) take() token {
	p.last, p.tokens = p.tokens[0], p.tokens[1:]
	return p.last
}

// takeIf takes the next token if it is one of the words.
func (p *parser) takeIf(words ...string) bool {
	if len(p.tokens) == 0 || p.tokens[0].flag != "" || !slices.Contains(words, p.tokens[0].word()) {
		return false
	}
	p.take()
	return true
}

func (p *parser) takes(option Option) bool { return slices.Contains(p.syntax.Options, option) }

func (p *parser) argument() error {
	next := p.tokens[0]
	if next.flag != "" {
		info, known := optionFor(p.take().flag)
		if !known {
			return p.unknownFlag(next)
		}
		return p.option(info, next)
	}
	named := p.args.Target.Name != "" || p.args.All || p.args.Selector != ""
	if bound, length := boundAhead(p.tokens); length > 0 && (named || p.syntax.Verb == "limit") {
		return p.option(bound.Info(), token{text: p.takePhrase(length)})
	}
	word := next.word()
	// The keyword of another command's option is free to be a name.
	if info, isKeyword := optionForWord(word); isKeyword && !next.quoted &&
		(p.takes(info.Option) || p.args.Target.Name != "" && info.Option != Since && info.Option != By) {
		return p.option(info, p.take())
	}
	switch _, durationErr := p.longest(p.tryDuration); {
	case p.takes(All) && strings.Trim(next.text, "`") == "*":
	// stray punctuation, or a filler
	case !next.quoted && (word == "" || word == "and" && p.takes(All) && p.args.Target.Name != "" ||
		word == p.syntax.Filler && named):
		p.take()
		return nil
	case named && !next.quoted && p.takes(AutoResume) && among(word, laterWords):
		return mistake("A ", p.syntax.Verb, " starts now. For one that starts later, see `/keda help schedule`.")
	case p.syntax.Operand == TargetAndShare && p.atShare() && (p.args.Target.Name != "" || !bareNumber.MatchString(word) && word != "default"):
		return p.readShare(&p.args.share)
	case !next.quoted && named && p.resumes() && bareNumber.MatchString(word):
		return mistake("A count follows `at`: write ", quote("at "+word), ".")
	case next.quoted || !p.takes(For) || p.resumes():
	case word == "forever" || word == "indefinitely", durationErr == nil && word[0] >= '0' && word[0] <= '9':
		return p.option(For.Info(), next)
	case bareNumber.MatchString(word) && len(p.tokens) > 1 && strings.TrimSuffix(p.tokens[1].word(), "s") == "replica":
		return p.option(Replicas.Info(), next)
	case bareNumber.MatchString(word) && p.args.number == span{}:
		p.args.number = span{next.start, p.take().end}
		return nil
	}
	return p.readTarget()
}

func (p *parser) option(info OptionInfo, typed token) error {
	switch {
	case !p.takes(info.Option):
		return loose(p.notTaken(info.Option, typed), p.syntax.Reads && typed.flag == "")
	case p.given[info.Option] && info.Option != Notify && info.Option != Cluster:
		return mistake(quote(typed.text), " repeats something that you have already said. Give `--", string(info.Option), "` once.")
	case info.Value != "" && (len(p.tokens) == 0 || p.tokens[0].flag != ""):
		return mistake(quote(typed.text), " needs something after it. ", info.Help)
	case info.Value == "" && len(p.tokens) > 0 && p.tokens[0].attached && info.Option != AutoResume &&
		!p.atOwnShare(info.Option) && !p.takeIf("true", "server", "client"):
		return mistake(quote(typed.text), " takes no value.")
	}
	p.given[info.Option] = true
	return info.read(p)
}

func (p *parser) notTaken(option Option, typed token) error {
	if option == Replicas && p.takes(Only) {
		return mistake(quote(p.syntax.Verb), " holds the count that runs now. To choose a count, use `pause` with `at N`.")
	}
	if option == Replicas && p.takes(Min) {
		return mistake("A limit takes `min N`, `max N` or both. To hold one count, use `pause` with `at N`.")
	}
	if (option == Min || option == Max) && p.takes(Only) {
		return mistake(quote(p.syntax.Verb), " stops autoscaling. To keep it going within other bounds, use `limit`.")
	}
	return mistake(quote(p.syntax.Verb), " does not take ", quote(typed.text), ". See `/keda help ", p.syntax.Verb, "`.")
}

func (p *parser) unknownFlag(typed token) error {
	var flags []string
	for _, option := range p.syntax.Options {
		flags = append(flags, string(option))
	}
	hint := "See `/keda help " + p.syntax.Verb + "`."
	if near := spelling.Near(typed.flag, flags); len(near) > 0 {
		hint = "Did you mean `--" + near[0] + "`?"
	} else if p.given[Reason] {
		hint = "If it is part of the reason, put the reason in quotes."
	}
	return mistake(quote(p.syntax.Verb), " has no flag ", quote("--"+typed.flag), ". ", hint)
}

// resumes reports whether the command ends a hold, where a count means a warm-up.
func (p *parser) resumes() bool { return p.syntax.Verb == "resume" }
