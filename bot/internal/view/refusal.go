package view

import (
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/outbox"
)

// Note is a short answer. text is our own, and may set other words off in backticks.
func Note(text string) Message { return headed(sentence(text)) }

// Mistake says why a request was not carried out. text is as for Note.
func Mistake(text string) Message { return headed("🚫 " + sentence(text)) }

// Refused names the missing right. grant is YAML that would give it.
func Refused(forbidden *access.Forbidden, grant string) Message {
	resource, caller := forbidden.Resource(), forbidden.Caller
	what := code(resource.Resource + "." + resource.Group)
	if resource.Name != "" {
		what += " " + code(resource.Name)
	}
	if resource.Namespace != "" {
		what += " in " + code(resource.Namespace)
	}
	needs := format("🔒 *Not allowed here.* You need the verb %s on %s.", code(string(forbidden.Verb)),
		what+inCluster(forbidden.Object.Cluster))
	message := headed(join(" ", needs, sentence(forbidden.Why), "Nothing was changed."))
	for _, hint := range slices.Concat(forbidden.Hints, caller.Remarks) {
		message.say(sentence(hint))
	}
	message.say("This would grant it. It takes a cluster admin to apply, or someone who may `bind` the role:\n" + preformatted(grant))
	message.aside(format("Checked as %s in %s.", code(caller.Subject.User), codeList(caller.Subject.Groups)))
	return message
}

// Failed reports that the bot itself could not do something. headline is as for Note, and byHand may be empty.
func Failed(headline string, cause error, byHand string) Message {
	message := headed("⚠️ " + sentence(headline))
	first, _, _ := strings.Cut(cause.Error(), "\n") // the log has any others
	message.footnotes(first)
	if byHand != "" {
		message.say("To do it by hand:\n" + preformatted(byHand))
	}
	return message
}

// Fault reports what is wrong with the bot's own setup, with all of its causes, or that it is mended.
func Fault(fault outbox.Fault) Message {
	if fault.Cause == nil {
		return Note("✅ *Resolved*: " + fault.Headline)
	}
	message := headed("⚠️ " + sentence(fault.Headline))
	message.footnotes(fault.Cause.Error())
	return message
}

// Remark adds a sentence to a message, which may be empty. text is as for Note.
func (m Message) Remark(text string) Message {
	m.lead("💡 " + sentence(text))
	return m
}

// Help shows a heading and paragraphs that are all our own.
func Help(heading string, paragraphs ...string) Message {
	message := Note(heading)
	for _, paragraph := range paragraphs {
		var lines []mrkdwn
		for line := range strings.SplitSeq(paragraph, "\n\n") {
			lines = append(lines, sentence(line))
		}
		message.sayLines(lines)
	}
	return message
}

// ByHand says that the bot will not do something, and how to. text is as for Note.
func ByHand(text string, commands ...string) Message {
	message := Mistake(text)
	message.say(preformatted(strings.Join(commands, "\n")))
	return message
}
