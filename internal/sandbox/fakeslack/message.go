package fakeslack

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Content is what a message shows.
type Content struct {
	Text   string  `json:"text"`
	Blocks []Block `json:"blocks"`
}

// Message is one of the app's messages, or one in which a person mentions it.
type Message struct {
	Content
	Channel string `json:"channel"`
	TS      string `json:"ts"`
	// Thread is the TS of the message that this one answers.
	Thread string `json:"thread"`
	// From is set for a person's message.
	From string `json:"from,omitempty"`
	// OnlyFor is set for an ephemeral message.
	OnlyFor string `json:"onlyFor"`
	// Notified lists the user IDs, user group IDs, "here" and "channel" that were notified. An edit adds none.
	Notified []string `json:"notified"`
	// Earlier holds what it showed before each edit.
	Earlier []Content `json:"earlier"`

	// frozen is true if it came through a command's response URL, and so has no handle to edit it by.
	frozen bool
}

// Messages returns every message, the oldest first.
func (s *Server) Messages() []Message {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	messages := make([]Message, len(s.messages))
	for i, message := range s.messages {
		messages[i] = *message
	}
	return messages
}

// Restore adds a message that was posted before the stand-in started. It keeps its TS, by which records name it.
func (s *Server) Restore(message Message) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.messages = append(s.messages, &message)
}

func (s *Server) store(message Message) *Message {
	s.lastTS = max(s.lastTS+1, time.Now().UnixMicro())
	message.TS = timestamp(s.lastTS)
	if message.OnlyFor == "" {
		message.Notified = message.Mentions()
	}
	s.messages = append(s.messages, &message)
	return &message
}

func (s *Server) message(channel, ts string) *Message {
	if i := slices.IndexFunc(s.messages, func(m *Message) bool { return m.Channel == channel && m.TS == ts }); i >= 0 {
		return s.messages[i]
	}
	return nil
}

func (m *Message) replace(content Content) {
	m.Earlier = append(slices.Clone(m.Earlier), m.Content)
	m.Content = content
}

var (
	explicitMention = regexp.MustCompile(`<(?:@|!subteam\^)([A-Z0-9]+)[|>]|<!(here|channel|everyone)[|>]`)
	bareMention     = regexp.MustCompile(`(?:^|[^\w<])@(here|channel|everyone)\b`)
)

// Mentions lists whom the content would notify.
func (c Content) Mentions() []string {
	var found []string
	for _, text := range append(c.texts(), Text{Type: "mrkdwn", Text: c.Text}) {
		if text.Type != "mrkdwn" {
			continue
		}
		for _, match := range explicitMention.FindAllStringSubmatch(text.Text, -1) {
			found = append(found, match[1]+match[2])
		}
		if text.Verbatim == nil || !*text.Verbatim {
			for _, match := range bareMention.FindAllStringSubmatch(text.Text, -1) {
				found = append(found, match[1])
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func (c Content) texts() []Text {
	var texts []Text
	for _, block := range c.Blocks {
		if block.Text != nil {
			texts = append(texts, *block.Text)
		}
		texts = append(texts, block.Fields...)
		for _, element := range block.Elements {
			if element.Text != nil {
				texts = append(texts, *element.Text)
			}
		}
	}
	return texts
}

func (c Content) length() (characters int) {
	for _, text := range c.texts() {
		characters += utf8.RuneCountInString(text.Text)
	}
	return characters
}

// foldAfter is how many lines of a section Slack shows before "see more".
const foldAfter = 5

// unfolded leaves out what a reader sees only after a click.
func (c Content) unfolded() Content {
	c.Blocks = slices.Clone(c.Blocks)
	for i, block := range c.Blocks {
		if block.Type == "section" && block.Text != nil && !block.Expand {
			if lines := strings.Split(block.Text.Text, "\n"); len(lines) > foldAfter {
				c.Blocks[i].Text = &Text{Type: block.Text.Type, Text: strings.Join(lines[:foldAfter], "\n") + "\nsee more"}
			}
		}
	}
	return c
}

var codeOrStar = regexp.MustCompile("(?s)(```.*?```|`[^`]*`)|\\*")

// Shown is the text that a reader sees, with Slack's markup for mentions and dates left in.
func (c Content) Shown() string {
	if len(c.Blocks) == 0 {
		return c.Text
	}
	var lines []string
	for _, text := range c.unfolded().texts() {
		if text.Type == "mrkdwn" {
			text.Text = codeOrStar.ReplaceAllString(text.Text, "$1")
			text.Text = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(text.Text)
		}
		lines = append(lines, text.Text)
	}
	return strings.Join(lines, "\n")
}

// Buttons lists the content's buttons.
func (c Content) Buttons() []Button {
	var buttons []Button
	for _, block := range c.Blocks {
		for _, element := range block.Elements {
			if element.Button != nil {
				buttons = append(buttons, *element.Button)
			}
		}
	}
	return buttons
}
