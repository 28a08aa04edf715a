package grammar

import (
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/spelling"
)

func asksForHelp(t token) bool { return t.flag == "help" || t.text == "-h" }

// verb reads one word, or two that make a verb together.
func (p *parser) verb(commands []Syntax) (Syntax, error) {
	if len(p.tokens) > 1 {
		if syntax, err := findVerb(token{text: phrase(p.tokens[:2])}, commands); err == nil {
			p.takePhrase(2)
			return syntax, nil
		}
	}
	return findVerb(p.take(), commands)
}

func findVerb(typed token, commands []Syntax) (Syntax, error) {
	word := typed.word()
	if asksForHelp(typed) || typed.text == "?" {
		word = "help"
	}
	var verbs []string
	for _, command := range commands {
		if word == command.Verb || slices.Contains(command.Aliases, word) {
			return command, nil
		}
		verbs = append(verbs, command.Verb)
	}
	if near := spelling.Near(word, verbs); len(near) > 0 {
		return Syntax{}, mistake("There is no command ", quote(typed.text), ". Did you mean ", quote(near[0]), "?")
	}
	return Syntax{}, mistake("There is no command ", quote(typed.text), ". I know `", strings.Join(verbs, "`, `"), "`.")
}

// otherVerb points someone who has typed a verb like "scale" or "stop" to the commands that do that. It is nil for any other word.
func otherVerb(tokens []token) error {
	name, count := "NAME", "N"
	for _, t := range slices.Backward(tokens[1:]) {
		if bareNumber.MatchString(t.word()) {
			count = t.word()
		}
	}
	if len(tokens) > 1 && tokens[1].flag == "" && !bareNumber.MatchString(tokens[1].word()) {
		name = tokens[1].word()
	}
	command := func(verb, rest string) string { return quote("/keda " + verb + " " + name + rest) }
	switch word := tokens[0].word(); {
	case word == "stop", word == "scale" && count == "0":
		return mistake("There is no command `", word, "`. ", command("pause", " at 0"), " stops its Pods, and ", command("freeze", ""),
			" stops only its autoscaling.")
	case word == "raise":
		return mistake("There is no command `raise`. ", command("limit", " max "+count), " gives it more room for a while.")
	case word == "unlimit", word == "uncap":
		return mistake("There is no command `", word, "`. ", command("resume", ""), " ends a limit.")
	case word == "scale":
		return mistake("There is no command `scale`, since KEDA would undo it. ", command("pause", " at "+count), " holds it at that count, and ",
			command("limit", " min "+count), " keeps it autoscaling from there up.")
	}
	return nil
}
