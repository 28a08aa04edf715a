package view

import (
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/duration"
)

func inCluster(id string) mrkdwn {
	if id == "" {
		return ""
	}
	return " (cluster " + code(id) + ")"
}

// InOneCluster leaves the cluster's name out. Every view gives it, so that none can forget to where there are several.
func (m Message) InOneCluster() Message {
	without := func(text string) string { return strings.ReplaceAll(text, string(inCluster(api.LocalCluster)), "") }
	m.Text, m.Blocks = without(m.Text), slices.Clone(m.Blocks)
	for i, block := range m.Blocks {
		if section, ok := block.(*slack.SectionBlock); ok && section.Text.Type == slack.MarkdownType {
			m.Blocks[i] = slack.NewSectionBlock(markup(mrkdwn(without(section.Text.Text))), nil, nil)
		}
	}
	return m
}

// Stale says that a read shows a cluster as it was.
func (m Message) Stale(cluster string, since time.Time) Message {
	m.say(format("⚠️ *I cannot reach the cluster*%s, so this is stale: it is from %s ago, %s.",
		inCluster(cluster), sentence(duration.Format(time.Since(since))), moment(since)))
	return m
}

// Without says which clusters an answer leaves out.
func (m Message) Without(clusters []string) Message {
	if len(clusters) > 0 {
		m.say(format("⚠️ *I cannot reach* %s, so this leaves out whatever is there.", codeList(clusters)))
	}
	return m
}
