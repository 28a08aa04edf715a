package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
)

// Wording is what differs between installations. It is applied last, so that no view can forget it.
type Wording struct {
	// OneCluster leaves the cluster's name out.
	OneCluster bool
	// Command is what hints tell people to type, if that is not /keda.
	Command string
}

// Worded returns the message in the words of an installation.
func (m Message) Worded(wording Wording) Message {
	var pairs []string
	if wording.OneCluster {
		pairs = append(pairs, string(inCluster(api.LocalCluster)), "")
	}
	if command := cmp.Or(wording.Command, config.DefaultCommand); command != config.DefaultCommand {
		for _, before := range []string{"`", "\n"} {
			written := before + config.DefaultCommand
			pairs = append(pairs, written+" ", before+command+" ", written+"`", before+command+"`")
		}
	}
	replacer := strings.NewReplacer(pairs...)
	m.Text = clipMarkup(mrkdwn(replacer.Replace(m.Text)), maxSummary)
	return m.rewritten(func(text *slack.TextBlockObject) string { return replacer.Replace(text.Text) })
}

// textOf is nil for a block that is not one text.
func textOf(block slack.Block) *slack.TextBlockObject {
	switch block := block.(type) {
	case *slack.SectionBlock:
		return block.Text
	case *slack.ContextBlock:
		text, _ := block.ContextElements.Elements[0].(*slack.TextBlockObject)
		return text
	}
	return nil
}

// rewritten changes each text of a message. rewrite must keep markup safe.
func (m Message) rewritten(rewrite func(*slack.TextBlockObject) string) Message {
	m.Blocks = slices.Clone(m.Blocks)
	for i, block := range m.Blocks {
		text := textOf(block)
		if text == nil {
			continue
		}
		if text.Type == slack.MarkdownType {
			text = markup(mrkdwn(rewrite(text)))
		} else {
			text = plain(rewrite(text), maxText)
		}
		if block.BlockType() == slack.MBTSection {
			m.Blocks[i] = section(text)
		} else {
			m.Blocks[i] = slack.NewContextBlock("", text)
		}
	}
	return m
}
