package view

import (
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
)

// pageRows is the most on one page.
const pageRows = 20

// row is one object of a batch. The rows that need a look come first.
type row struct {
	urgency int
	outcome mrkdwn
	line    mrkdwn
}

const (
	needsALook = iota
	leftAlone
	underWay
	finished
)

func newRow(urgency int, icon, outcome mrkdwn, object api.ObjectRef, details ...mrkdwn) row {
	return row{urgency, outcome, join(" ", icon, name(object), join(" · ", details...))}
}

// brief is for a sentence that may hold the cluster's words.
func brief(text string) mrkdwn { return sentence(clip(strings.Join(strings.Fields(text), " "), 200)) }

func skippedRows(op *api.Operation) (rows []row) {
	for _, skip := range op.Spec.Skipped {
		icon, why := mrkdwn("⏭️"), brief(string(skip.Why))
		if skip.Why == api.SkipRefused {
			icon = "🔒"
		}
		rows = append(rows, newRow(leftAlone, icon, why, skip.Object, "*"+why+"*", brief(skip.Detail)))
	}
	return rows
}

// tally is "180 done, 2 blocked".
func tally(rows []row) mrkdwn {
	counts := map[mrkdwn]int{}
	var outcomes []mrkdwn
	for _, r := range rows {
		if counts[r.outcome] == 0 {
			outcomes = append(outcomes, r.outcome)
		}
		counts[r.outcome]++
	}
	for i, outcome := range outcomes {
		outcomes[i] = number(counts[outcome]) + " " + outcome
	}
	return join(", ", outcomes...)
}

// addPage shows one page of rows, with buttons to the others if the Operation is stored.
func addPage(m *Message, op *api.Operation, rows []row, page int) {
	slices.SortStableFunc(rows, func(a, b row) int { return a.urgency - b.urgency })
	paged := paginate(rows, pageRows, func(r row) int { return len(r.line) })
	pages := len(paged)
	page = min(page, pages-1)
	var lines []mrkdwn
	for _, r := range paged[page] {
		lines = append(lines, r.line)
	}
	m.sayLines(lines)
	if pages == 1 {
		return
	}
	if op.Status.Phase == "" {
		m.aside(format("And %s more.", number(len(rows)-len(lines))))
		return
	}
	m.aside(format("Page %s of %s.", number(page+1), number(pages)))
	var turns []button
	if page > 0 {
		turns = append(turns, button{label: "Previous page", action: Action{Verb: Page, Record: op.Name, Number: page - 1}})
	}
	if page < pages-1 {
		turns = append(turns, button{label: "Next page", action: Action{Verb: Page, Record: op.Name, Number: page + 1}})
	}
	m.buttons(turns...)
}

// batchNoun is "freeze of 12 autoscalers".
func batchNoun(op *api.Operation) mrkdwn {
	targets := op.Spec.Targets
	subject := plural(len(targets), "autoscaler")
	if len(targets) == 0 {
		return "change of " + subject
	}
	first := &targets[0]
	differs := func(t api.Target) bool {
		return holdNoun(t.Object.Kind, t.Hold) != holdNoun(first.Object.Kind, first.Hold)
	}
	switch {
	case intent.Of(op).Kind == intent.Adopt:
		return "adoption of " + subject
	case !slices.ContainsFunc(targets, differs):
		return changeOf(first.Object.Kind, first.Hold, subject)
	case warmsUp(op):
		return "resume of " + subject
	case op.Spec.Action == api.ActionResume:
		return "undo of " + subject
	}
	return sortOf(first.Hold) + " of " + subject
}

// batchTerms says for how long, unless each target has its own terms.
func batchTerms(op *api.Operation) mrkdwn {
	if op.Spec.Action == api.ActionResume || len(op.Spec.Targets) == 0 || op.Spec.Targets[0].Terms != nil {
		return ""
	}
	return " " + lasting(op)
}

func addDropped(m *Message, op *api.Operation, counts func(index int) bool) bool {
	dropped := 0
	var peak *api.Peak
	for i := range op.Spec.Targets {
		if target := &op.Spec.Targets[i]; target.FrozenBelowPeak() && counts(i) {
			dropped++
			peak = target.Peak
		} else if peak == nil {
			peak = target.Peak
		}
	}
	if dropped > 0 {
		m.say(format("📉 *%s of them dropped* %s. To hold more, pause `at peak`; to let them grow back, freeze `--only scale-in`.",
			number(dropped), peakSpan(peak)))
	} else if peak != nil && peak.Watched != nil && op.Status.StartedAt == nil {
		m.aside(format("Peaks are those %s.", peakSpan(peak)))
	}
	return dropped > 0
}
