package view

import (
	"time"

	"github.com/kedabot/kedabot/scheduler"
)

func inCluster(id string) mrkdwn {
	if id == "" {
		return ""
	}
	return " (cluster " + code(id) + ")"
}

// WithStaleNote says that a read shows a cluster as it was.
func WithStaleNote(m Message, cluster string, since time.Time) Message {
	m.say(format("⚠️ *I cannot reach the cluster*%s, so this is stale: it is from %s ago, %s.",
		inCluster(cluster), sentence(scheduler.FormatDuration(time.Since(since))), moment(since)))
	return m
}

// WithUnreached says which clusters an answer leaves out.
func WithUnreached(m Message, clusters []string) Message {
	if len(clusters) > 0 {
		m.say(format("⚠️ *I cannot reach* %s, so this leaves out whatever is there.", codeList(clusters)))
	}
	return m
}
