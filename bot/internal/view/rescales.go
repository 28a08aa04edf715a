package view

import (
	"fmt"
	"slices"
	"time"

	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
)

// Past is the stretch of a workload's history that a message is to show.
type Past struct {
	fleet.History
	From time.Time
	// Asked is true if someone has typed that time.
	Asked bool
	// Zone is the reader's, and may be nil.
	Zone *time.Location
}

// runWords is like "03:02 to 03:09, 12 → 2, `requests` fell to 0".
func runWords(run rules.Step) mrkdwn {
	when, counts := moment(run.At), format("%s → %s", number(run.From), number(run.To))
	if run.Until.Sub(run.At) >= time.Minute {
		when += mrkdwn(fmt.Sprintf(" to <!date^%d^{time}|%s>", run.Until.Unix(), run.Until.UTC().Format("15:04 UTC")))
	}
	if run.From == run.To {
		counts = "→ " + number(run.To)
	}
	return join(", ", when, counts, sentence(clip(run.Why(), 200)))
}

func addRescales(m *Message, past Past) {
	most, runs := 5, rules.Runs(past.Steps)
	if past.Asked {
		most = 15
	}
	lines := []mrkdwn{"Last rescales:"}
	for _, run := range slices.Backward(runs[max(0, len(runs)-most):]) {
		lines = append(lines, "• "+runWords(run))
	}
	switch {
	case len(runs) > most:
		lines = append(lines, format("And %s more: see `/keda history`.", number(len(runs)-most)))
	case len(runs) > 0:
	case !past.Asked:
		lines = []mrkdwn{format("It has not been rescaled %s.", peakSpan(new(past.Peak(0))))}
	case past.Since.After(past.From):
		lines = []mrkdwn{"I know of no rescale."}
	default:
		lines = []mrkdwn{format("It has not been rescaled since %s.", moment(past.From))}
	}
	m.sayLines(lines)
	if past.Since.After(past.From) && (past.Asked || len(runs) > 0) {
		*m = WithWatching(*m, past.History)
	}
}

// WithWatching says how far back the rescales that a message shows are complete.
func WithWatching(m Message, history fleet.History) Message {
	words := format("I have been watching its count since %s, and keep a day of rescales.", moment(history.Since))
	if history.Known().Before(history.Since) {
		words += " Earlier ones are from Events, and may have gaps."
	}
	m.aside(words)
	return m
}
