package grammar

import (
	"slices"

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
	if isEverydayWord(word) {
		return Syntax{}, mistake("I see nothing for ", quote(typed.text),
			" to act on. Name a workload that you may see: `/keda list` shows them, ",
			"and `/keda help` lists the commands.")
	}
	if near := spelling.Near(word, verbs); len(near) > 0 {
		return Syntax{}, mistake("There is no command ", quote(typed.text), ". Did you mean ", quote(near[0]), "?")
	}
	return Syntax{}, mistake("There is no command ", quote(typed.text), ", and that names no workload that you may see. ",
		"`/keda list` shows what there is, `/keda why NAME` explains one, and `/keda help` lists the commands.")
}
