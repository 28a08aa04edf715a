// Package view words every message and lays it out in Block Kit. It is the only place that escapes text.
package view

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/slack-go/slack"
)

// Block Kit's limits.
const (
	maxBlocks      = 50
	maxText        = 3000
	maxButtonLabel = 75
	// maxSummary keeps the notification text under chat.update's 4000 bytes, at four bytes a character.
	maxSummary = 900
)

// Message is ready to send. The zero value is no message.
type Message struct {
	// Text is what a notification shows.
	Text   string
	Blocks []slack.Block

	chartAsText mrkdwn
	// whole is true if a part of it would be worse than no message.
	whole bool
}

// Empty reports whether there is nothing to send.
func (m Message) Empty() bool { return m.Text == "" }

// headed starts a message with the line that its notification shows too.
func headed(headline mrkdwn) Message {
	// Notification text cannot be marked verbatim, so a word joiner keeps "@here" in it from being parsed.
	summary := strings.ReplaceAll(strings.ReplaceAll(string(headline), "@", "@\u2060"), "<@\u2060", "<@")
	// It shows no bold, but a star between backticks is part of a glob or a cron line.
	spans := strings.Split(summary, "`")
	for i := 0; i < len(spans); i += 2 {
		spans[i] = strings.ReplaceAll(spans[i], "*", "")
	}
	message := Message{Text: clipMarkup(mrkdwn(strings.Join(spans, "`")), maxSummary)}
	message.say(headline)
	return message
}

// add never writes into spare capacity, which copies of the message share.
func (m *Message) add(block slack.Block) {
	if len(m.Blocks) < maxBlocks {
		m.Blocks = append(slices.Clip(m.Blocks), block)
	}
}

// markup is always verbatim, or Slack would make mentions and links of bare words.
func markup(text mrkdwn) *slack.TextBlockObject {
	return &slack.TextBlockObject{Type: slack.MarkdownType, Text: clipMarkup(text, maxText), Verbatim: true}
}

func plain(text string, most int) *slack.TextBlockObject {
	return &slack.TextBlockObject{Type: slack.PlainTextType, Text: clip(text, most), Emoji: new(false)}
}

// section is never folded. Slack would hide the rows of a preview behind "see more", and leave its Confirm in view.
func section(text *slack.TextBlockObject) slack.Block {
	return slack.NewSectionBlock(text, nil, nil, slack.SectionBlockOptionExpand(true))
}

func (m *Message) say(text mrkdwn) {
	if text != "" {
		m.add(section(markup(text)))
	}
}

// lead adds a line that heads the message if it is the first.
func (m *Message) lead(headline mrkdwn) {
	if m.Empty() {
		*m = headed(headline)
	} else {
		m.say(headline)
	}
}

// sayLines packs lines into as few sections as hold them.
func (m *Message) sayLines(lines []mrkdwn) {
	var packed mrkdwn
	for _, line := range lines {
		if utf8.RuneCountInString(string(packed+line)) >= maxText {
			m.say(packed)
			packed = ""
		}
		packed = join("\n", packed, line)
	}
	m.say(packed)
}

// quote shows text that is not ours, with no markup of any kind.
func (m *Message) quote(label, text string) {
	if text != "" {
		m.add(section(plain(label+text, maxText)))
	}
}

// bullets shows sentences that may hold text that is not ours.
func (m *Message) bullets(items []string) {
	if len(items) == 1 {
		m.quote("", items[0])
	} else if len(items) > 1 {
		m.quote("• ", strings.Join(items, "\n• "))
	}
}

func (m *Message) aside(text mrkdwn) {
	if text != "" {
		m.add(slack.NewContextBlock("", markup(text)))
	}
}

// footnotes are asides that may hold text that is not ours.
func (m *Message) footnotes(notes ...string) {
	if text := strings.TrimSpace(strings.Join(notes, "\n")); text != "" {
		m.add(slack.NewContextBlock("", plain(text, maxText)))
	}
}

type button struct {
	label  string
	action Action
	style  slack.Style
}

func (m *Message) buttons(buttons ...button) {
	elements := make([]slack.BlockElement, len(buttons))
	for i, b := range buttons {
		id := string(b.action.Verb) + "-" + strconv.Itoa(i)
		elements[i] = slack.NewButtonBlockElement(id, b.action.Value(), plain(b.label, maxButtonLabel)).WithStyle(b.style)
	}
	m.add(slack.NewActionBlock("", elements...))
}

// Then adds another message to one that may be empty.
func (m Message) Then(next Message) Message {
	m.Text = cmp.Or(m.Text, next.Text)
	for _, block := range next.Blocks {
		m.add(block)
	}
	return m
}
