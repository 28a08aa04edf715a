package grammar

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/spelling"
	"github.com/kedabot/kedabot/scheduler"
)

// mostLooseWords bounds the work of a guess.
const mostLooseWords = 30

// Sentence is text that is no command, and may still say what is wanted.
type Sentence struct {
	// Names are the workloads, Pods and namespaces that it names.
	Names []Target

	commands []Syntax
	now      time.Time
	args     Args
	// words are those before any reason that are no names. tail is the reason, with its keyword.
	words []token
	tail  string
	typed []string
}

// ReadSentence picks the names out of a text. If isName takes none of its words, near may give one that a word is a slip for.
func ReadSentence(text string, commands []Syntax, now time.Time, isName func(Target) bool, near func(word string) string) *Sentence {
	s := &Sentence{commands: commands, now: now, args: Args{text: clean(text), mentions: mentionsIn(text)}}
	tokens := tokenize(s.args.text)
	if i := slices.IndexFunc(tokens, func(t token) bool { return t.word() == "because" }); i >= 0 {
		tokens, s.tail = tokens[:i], s.args.text[tokens[i].start:]
	}
	s.words = tokens[:min(len(tokens), mostLooseWords)]
	if !s.has("between") {
		s.words = slices.DeleteFunc(s.words, func(t token) bool { return t.word() == "and" })
	}
	s.pickNames(func(word string) string {
		if target, ok := lookup.ParseTarget(word); ok && !target.Glob() && isName(target) {
			return word
		}
		return ""
	})
	if len(s.Names) == 0 {
		s.pickNames(func(word string) string {
			if _, isKeyword := optionForWord(word); len(word) < 5 || isKeyword || isEverydayWord(word) {
				return ""
			}
			return near(word)
		})
	}
	return s
}

func (s *Sentence) pickNames(nameOf func(word string) string) {
	var rest []token
	for i, t := range s.words {
		// A verb in front is no name, nor is the value of a flag, nor a namespace after "in".
		_, verbErr := findVerb(t, s.commands)
		name := strings.TrimSuffix(strings.TrimSuffix(t.word(), "'s"), "’s")
		isValue := i > 0 && s.takesValue(s.words[i-1]) && (s.words[i-1].flag != "" || len(s.Names) > 0)
		if t.flag != "" || verbErr == nil || isValue || nameOf(name) == "" {
			rest = append(rest, t)
			continue
		}
		name = nameOf(name)
		target, _ := lookup.ParseTarget(name)
		s.Names, s.typed = append(s.Names, target), append(s.typed, name)
	}
	s.words = rest
}

func (*Sentence) takesValue(t token) bool {
	info, _ := optionFor(t.flag)
	return info.Value != "" || t.word() == "in"
}

// Guess returns the commands that it may stand for, the likeliest first. They all read, or all change something.
func (s *Sentence) Guess(blanks Blanks) (guesses []Args) {
	asks := len(s.words) > 0 && among(s.words[0].word(), questionWords) && !s.has("i to")
	for _, meaning := range s.meanings(asks) {
		at := slices.IndexFunc(s.words, func(t token) bool { return t.flag == "" && among(t.word(), meaning.words) })
		if at < 0 && meaning.words != "" || meaning.with != "" && !s.has(meaning.with) {
			continue
		}
		rest, templates := slices.Clone(s.words), meaning.named
		if at >= 0 {
			rest = slices.Delete(rest, at, at+1)
		}
		count, others := countIn(rest)
		if len(s.Names) == 0 {
			templates = meaning.bare
		} else if count != "" && meaning.counted != nil {
			templates, rest = meaning.counted, others
		}
		fill := strings.NewReplacer("TARGET", strings.Join(s.typed, " "), "COUNT", count, "MORE", cmp.Or(blanks.More, "?"),
			"FEWER", cmp.Or(blanks.Fewer, "?"), "ROOM", cmp.Or(blanks.Room, "?"), "MINE", cmp.Or(blanks.Mine, "--?"))
		for _, template := range templates {
			args, ok := s.complete(fill.Replace(template), rest)
			pointless := count == "0" && args.Limits() && len(guesses) > 0
			if ok && !pointless && !s.contradicts(args, meaning) {
				guesses = append(guesses, args)
			}
		}
		if len(guesses) > 0 {
			break
		}
	}
	return guesses
}

// contradicts reports whether a change would leave out something that may turn its sense: a "not", a time or a number.
func (s *Sentence) contradicts(guess Args, meaning meaning) bool {
	if slices.ContainsFunc(s.commands, func(syntax Syntax) bool { return syntax.Verb == guess.Verb && syntax.Reads }) {
		return false
	}
	used := guess.Typed()
	if meaning.with != "" && !s.has("except but without unless") { // a pair takes a "not" into account
		used += " " + meaning.words
	}
	return slices.ContainsFunc(s.words, func(t token) bool {
		word := t.word()
		weighty := among(word, laterWords+" "+denyingWords+" by") || strings.ContainsAny(word, "0123456789")
		return weighty && !slices.ContainsFunc(tokenize(used), func(kept token) bool { return kept.word() == word })
	})
}

func (s *Sentence) has(words string) bool {
	return slices.ContainsFunc(s.words, func(t token) bool { return among(t.word(), words) })
}

// meanings puts the commands' own verbs, wherever they stand, before everyday words. The first word may be a slip for one.
func (s *Sentence) meanings(asks bool) (all []meaning) {
	if !asks {
		all = pairMeanings()
	}
	for i, t := range s.words {
		syntax, err := findVerb(t, s.commands)
		if err != nil && i == 0 && !isEverydayWord(t.word()) {
			var verbs []string
			for _, command := range s.commands {
				if !strings.Contains(command.Verb, " ") {
					verbs = append(verbs, command.Verb)
				}
			}
			syntax, err = findVerb(token{text: cmp.Or(spelling.Near(t.word(), verbs)...)}, s.commands)
		}
		if err != nil || asks && !syntax.Reads {
			continue
		}
		own := meaning{words: t.word(), named: []string{syntax.Verb + " TARGET"}}
		if slices.Contains(syntax.Aliases, t.word()) { // "cap" says more than "limit"
			own.named = []string{t.word() + " TARGET"}
		}
		switch {
		case !syntax.Reads && s.has("how"):
			own.bare = []string{"help " + syntax.Verb}
		case !syntax.Reads, syntax.Operand == RequiredTarget:
		case syntax.Operand == NoOperand || i > 0 || len(s.words) == 1: // a word to spare after the verb may be a wrong name
			own.bare = []string{syntax.Verb}
		}
		if syntax.Operand == OptionalVerb {
			own.named = nil
		}
		all = append(all, own)
	}
	if !asks {
		all = append(all, changeMeanings()...)
	}
	return append(all, readMeanings()...)
}

// countIn finds a number that is no length, and returns the other words without what has led up to it.
func countIn(words []token) (count string, others []token) {
	for i, t := range words {
		if !bareNumber.MatchString(t.word()) || i > 0 && among(words[i-1].word(), "for until since page min max") {
			continue
		}
		if _, err := scheduler.ParseDuration(phrase(words[i:min(i+2, len(words))])); err == nil && i+1 < len(words) {
			continue
		}
		from := i
		if i > 0 && (among(words[i-1].word(), "at to") || words[i-1].flag == string(Replicas)) {
			from--
		}
		return t.word(), slices.Concat(words[:from], words[i+1:])
	}
	return "", words
}

// complete adds to a command each run of the other words that it takes as an option. It reports false if that is still no command.
func (s *Sentence) complete(command string, words []token) (args Args, ok bool) {
	named := strings.FieldsFunc(command, func(r rune) bool { return r == ' ' || r == '/' })[1:]
	parse := func(text string) bool {
		parsed, err := Parse(asDelivered(text, s.args.mentions), s.commands, s.now)
		// The names have been picked out, so a word that reads as one is a word to spare.
		spare := slices.ContainsFunc(parsed.Query().Targets(), func(t Target) bool { return t.Name != "" && !slices.Contains(named, t.Name) })
		if err != nil || parsed.Blank || spare {
			return false
		}
		command, args, ok = text, parsed, true
		return true
	}
	parse(command)
	for len(words) > 0 && args.Verb != "help" { // which ignores the rest
		length := min(len(words), maxPhrase)
		for length > 0 && !parse(command+" "+s.textOf(words[:length])) {
			length--
		}
		words = words[max(length, 1):]
	}
	if s.tail != "" {
		parse(command + " " + s.tail)
	}
	return args, ok
}

// textOf gives words as they were typed.
func (s *Sentence) textOf(words []token) (text string) {
	for _, t := range words {
		separator := " "
		if t.attached {
			separator = "="
		}
		text += separator + s.args.text[t.start:t.end]
	}
	return text[1:]
}
