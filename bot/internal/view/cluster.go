package view

import (
	"time"

	"github.com/kedabot/kedabot/internal/duration"
)

func inCluster(id string) mrkdwn {
	if id == "" {
		return ""
	}
	return " (cluster " + code(id) + ")"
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
