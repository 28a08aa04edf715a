package view

import (
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/explain"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/keda"
)

// Row is one object in a list.
type Row struct {
	Object api.ObjectRef
	Scaler *keda.Scaler
	Set    hold.Set
	// Snapshot and Reason are set by Explain, which a row needs before it is shown.
	Snapshot *explain.Snapshot
	Reason   explain.Reason
	// Alert is the worst that is open on it, if any.
	Alert *api.Alert
	// Bound is set in a list of those that are at one.
	Bound *fleet.Bound
}

// Explain fills in what is known of it.
func (r *Row) Explain(snapshot *explain.Snapshot) {
	r.Snapshot, r.Reason = snapshot, explain.Of(snapshot)
}

func (r Row) hold() *api.FoundPause { return r.Set.First().Pause }

// Troubled reports whether something is wrong with it.
func (r Row) Troubled() bool {
	return r.Reason.State == explain.Troubled || r.Alert != nil && config.Severity(r.Alert.Spec.Severity) != config.Info
}

// length is roughly that of its line. To word every line of a long list would take longer than the rest of the answer.
func (r Row) length() int {
	const words, holdWords = 80, 100
	return len(r.Object.Namespace) + len(r.Object.Name) + words + holdWords*min(len(r.Set), 4)
}

const rowsPerPage = 40

// ListPage returns the rows that List would show.
func ListPage(rows []Row, page int) []Row {
	paged := paginate(rows, rowsPerPage, Row.length)
	return paged[min(max(page, 1), len(paged))-1]
}

// List shows one page of the rows, counted from 1, in the order given.
func List(rows []Row, page int) Message {
	message := headed(format("*%s*, %s.", plural(len(rows), "autoscaler"), heldCounts(rows, Row.hold)))
	paged := paginate(rows, rowsPerPage, Row.length)
	pages := len(paged)
	page = min(max(page, 1), pages)
	var lines []mrkdwn
	for _, row := range paged[page-1] {
		lines = append(lines, listLine(row))
	}
	message.sayLines(lines)
	if pages > 1 {
		message.aside(format("Page %s of %s. Add `--page %s`, or narrow it down with `-n NAMESPACE` or `--paused`.",
			number(page), number(pages), number(page%pages+1)))
	}
	return message
}

func listLine(row Row) mrkdwn {
	icon, object, label := stateIcon(row.Reason.State), name(row.Object), sentence(row.Reason.Label)
	if row.Troubled() {
		icon = "⚠️"
		if label = "*" + label + "*"; row.Reason.State != explain.Troubled { // an alert stays open for a while after its cause
			label = "open alert: *" + title(row.Alert.Spec.Rule) + "*"
		}
	}
	first := row.Set.First()
	var counts mrkdwn
	switch replicas, pods := row.Snapshot.Replicas, row.Snapshot.Pods; {
	case replicas != nil && pods != nil && pods.Ready > *replicas:
		counts = format("%s wanted, %s still running", number(*replicas), number(pods.Ready))
	case replicas != nil && pods != nil:
		counts = format("%s of %s ready", number(pods.Ready), number(*replicas))
	case replicas != nil && first.Pause != nil && ptr.Equal(first.Pause.Hold.Replicas, replicas): // its hold says that
	case replicas != nil:
		counts = "at " + number(*replicas)
	case row.Snapshot.HPA != nil && row.Snapshot.HPA.Desired > 0:
		counts = number(row.Snapshot.HPA.Desired) + " wanted"
	}
	if row.Bound != nil {
		counts = join(" · ", counts, sentence(row.Bound.Words()))
		if row.Reason.State == explain.Capped && !row.Troubled() {
			label = "wants more"
		}
	}
	switch {
	case first.Pause == nil:
		return format("%s %s  %s", icon, object, join(" · ", label, counts, bounds(row.Scaler)))
	case first.Drift != nil:
		return format("⚠️ %s *no longer holds* as it was set %s%s", object, ownership(first.Pause), overdue(first.Pause))
	case row.Troubled():
	case row.Snapshot.Short():
		icon, label = "🟡", ""
	case first.Pause.Hold.Limits() && row.Reason.State != explain.Scaling: // it autoscales, so its own sign says more
	default:
		icon, label = heldIcon(&first.Pause.Hold), ""
	}
	held := format("*%s* %s%s", holdState(row.Object.Kind, first.Pause.Hold), ownership(first.Pause), overdue(first.Pause))
	return format("%s %s  %s", icon, object, join(" · ", held, label, counts, restWords(row.Object.Kind, row.Set)))
}
