package view

import (
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/pause"
)

// Row is one object in a list.
type Row struct {
	Object api.ObjectRef
	Scaler *keda.Scaler
	pause.Standing
}

// List shows one page of the rows, counted from 1, in the order given.
func List(rows []Row, page int) Message {
	const perPage = 40
	paused := 0
	for _, row := range rows {
		if row.Pause != nil {
			paused++
		}
	}
	message := headed(format("*%s*, %s paused.", plural(len(rows), "autoscaler"), number(paused)))
	pages := max((len(rows)+perPage-1)/perPage, 1)
	page = min(max(page, 1), pages)
	var lines []mrkdwn
	for _, row := range rows[(page-1)*perPage : min(page*perPage, len(rows))] {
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
	switch object := name(row.Object); {
	case row.Pause != nil && row.Drift != nil:
		return format("⚠️ %s *no longer holds* as it was paused %s%s", object, ownership(row.Pause), overdue(row.Pause))
	case row.Pause != nil:
		return format("⏸️ %s  *%s* %s%s", object, holdState(row.Object.Kind, row.Pause.Hold), ownership(row.Pause), overdue(row.Pause))
	case row.Scaler.NotReady() != "":
		return format("⚠️ %s  *not ready*", object)
	default:
		return format("▶️ %s  %s", object, bounds(row.Scaler))
	}
}
