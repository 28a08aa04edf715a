package grammar

import (
	"slices"
	"strconv"
	"strings"
)

const maxNotify = 10

func (p *parser) readAutoResume() error {
	p.args.AutoResume = "safe"
	switch attached := len(p.tokens) > 0 && p.tokens[0].attached; {
	case p.takeIf("always"):
		p.args.AutoResume = "always"
	case attached && p.takeIf("false"):
		p.args.AutoResume = ""
	case attached && !p.takeIf("true", "safe"):
		return mistake("Write `--auto-resume`, or `--auto-resume=always` to accept a drop to zero or the loss of running Jobs.")
	}
	return nil
}

// readMentions reads one or more, with spaces, commas or "and" between.
func (p *parser) readMentions() error {
	for first := true; len(p.tokens) > 0 && p.tokens[0].flag == ""; first = false {
		if !first && len(p.tokens) > 1 && strings.HasPrefix(p.tokens[1].text, "@") {
			p.takeIf("and", "")
		}
		if !first && !strings.HasPrefix(p.tokens[0].text, "@") {
			break
		}
		if err := p.readMention(); err != nil {
			return err
		}
	}
	if len(p.args.Notify) > maxNotify {
		return mistake("I remind at most ", strconv.Itoa(maxNotify), " more people. Use a user group.")
	}
	return nil
}

func (p *parser) readMention() error {
	// A name may hold a space, so it is looked for in the text and not in the token.
	start := p.take().start
	if p.last.quoted {
		start = strings.Index(p.args.text[start:], p.last.text) + start
	}
	for at := start; at < p.last.end; {
		rest := strings.TrimLeft(p.args.text[at:], " "+decoration+".")
		at = len(p.args.text) - len(rest)
		if at >= p.last.end && at > start && len(p.args.Notify) > 0 {
			break
		}
		typed, _, _ := strings.Cut(rest, " ")
		name, id := p.mentionAt(rest)
		if id == "" {
			return mistake("I cannot tell who ", quote(typed), " is. Type `@` and pick a person or a user group from Slack's list.")
		}
		if !slices.Contains(p.args.Notify, id) {
			p.args.Notify = append(p.args.Notify, id)
		}
		for at += len(name); len(p.tokens) > 0 && p.tokens[0].start < at; {
			p.take()
		}
	}
	return nil
}

// mentionAt reads the name that text begins with. A bare ID will do too.
func (p *parser) mentionAt(text string) (name, id string) {
	for _, name := range longestFirst(p.args.mentions) {
		if strings.HasPrefix(text, name) {
			return name, p.args.mentions[name]
		}
	}
	name = text[:strings.IndexAny(text+" ", " ,")]
	id = strings.TrimPrefix(name, "@")
	if !memberID.MatchString(id) {
		return "", ""
	}
	return name, id
}
