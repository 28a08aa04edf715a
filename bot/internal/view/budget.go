package view

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/slack-go/slack"
)

const (
	// maxMessage is for all the text of a message. Slack names no limit, and has been seen to refuse 11,341 characters.
	maxMessage = 10000
	// maxRowText leaves room for what stands round the rows of a page.
	maxRowText = 8000
)

func (m Message) length() int { return m.lengthWithin(maxText) }

// lengthWithin counts no more than so many characters of each block.
func (m Message) lengthWithin(most int) (characters int) {
	for _, block := range m.Blocks {
		if text := textOf(block); text != nil {
			characters += min(utf8.RuneCountInString(text.Text), most)
		}
	}
	return characters
}

// paginate splits rows into pages of at most mostRows, and fewer where they are long. There is always one page.
func paginate[T any](rows []T, mostRows int, length func(T) int) [][]T {
	var pages [][]T
	start, used := 0, 0
	for i, row := range rows {
		size := length(row)
		if i > start && (i-start == mostRows || used+size > maxRowText) {
			pages, start, used = append(pages, rows[start:i]), i, 0
		}
		used += size
	}
	return append(pages, rows[start:])
}

// fitted shortens the longest texts of a message that is over the budget, and says so. Lists page or count their own rows,
// so this is for other people's long words.
func (m Message) fitted() Message {
	const notice = "Some of this was too long for Slack, and is cut short."
	if m.length() <= maxMessage {
		return m
	}
	most := sort.Search(maxText, func(most int) bool { return m.lengthWithin(most+1) > maxMessage-len(notice) })
	m = m.rewritten(func(text *slack.TextBlockObject) string { return clipMarkup(mrkdwn(text.Text), most) })
	m.aside(notice)
	return m
}

// Versions lists what to send, the best first. Each is for when Slack has refused the blocks of the one before.
func (m Message) Versions() []Message {
	if m.whole || len(m.Blocks) == 0 {
		return []Message{m}
	}
	versions := []Message{m.fitted()}
	if plainer, hadChart := m.withoutChart(); hadChart {
		m = plainer
		versions = append(versions, m.fitted())
	}
	return append(versions, m.bare(), Message{Text: m.Text + "\nSlack refused the rest of this message, and its buttons."})
}

// bare is the words of a message in one section, and its buttons. Nobody may confirm a list that they cannot read in full.
func (m Message) bare() Message {
	var texts []mrkdwn
	var rows []slack.Block
	for _, block := range m.Blocks {
		switch text := textOf(block); {
		case block.BlockType() == slack.MBTAction:
			rows = append(rows, block)
		case text == nil:
		case text.Type == slack.MarkdownType:
			texts = append(texts, mrkdwn(text.Text))
		default:
			texts = append(texts, sentence(text.Text))
		}
	}
	bare, words := Message{Text: m.Text}, join("\n", texts...)
	bare.say(words)
	if utf8.RuneCountInString(string(words)) > maxText {
		rest := mrkdwn("Slack refused the full message, so this is cut short.")
		if i := slices.IndexFunc(rows, confirms); i >= 0 {
			rows, rest = slices.Delete(rows, i, i+1), rest+" To confirm, send the command again for fewer objects."
		}
		bare.say(rest)
	}
	for _, row := range rows {
		bare.add(row)
	}
	return bare
}

func confirms(row slack.Block) bool {
	actions, _ := row.(*slack.ActionBlock)
	return slices.ContainsFunc(actions.Elements.ElementSet, func(element slack.BlockElement) bool {
		button, _ := element.(*slack.ButtonBlockElement)
		return strings.HasPrefix(button.ActionID, string(Confirm)) || strings.HasPrefix(button.ActionID, string(Accept))
	})
}
