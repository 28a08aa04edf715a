package view

import (
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
)

func plannedRow(target *api.Target) row {
	planned := newRow(finished, "•", "to change", target.Object, holdNoun(target.Object.Kind, target.Hold),
		peakWords(target.Replicas, target.Peak))
	if target.FrozenBelowPeak() {
		planned.urgency = underWay
	}
	if target.Ends != nil {
		planned.line += " · ends " + theHolds(target.Object.Kind, target.Ended())
	}
	if overrides := target.Overrides(); len(overrides) > 0 {
		planned.line += " · overrides " + theHolds(target.Object.Kind, overrides)
	} else if len(target.Stays) > 0 {
		planned.line += " · leaves " + theHolds(target.Object.Kind, target.Stays)
	}
	if target.Terms != nil {
		planned.line += " · with " + termsWords(*target.Terms)
	}
	for _, question := range target.Questions {
		planned.urgency = needsALook
		planned.line += " ✋ " + brief(question.Text)
	}
	if len(target.Caveats) > 0 {
		planned.line += " ⚠️ " + brief(target.Caveats[0])
	}
	return planned
}

// planned names a bulk request, and gives a row for each object that it would change.
func planned(op *api.Operation) (what mrkdwn, rows []row) {
	switch edit := op.Spec.Edit; {
	case edit == nil:
		for i := range op.Spec.Targets {
			rows = append(rows, plannedRow(&op.Spec.Targets[i]))
		}
		return batchNoun(op) + batchTerms(op), rows
	case edit.Schedule != nil:
		return "window for a " + windowWords(edit.Schedule.Spec), coveredRows(edit.Schedule)
	}
	for _, one := range op.Spec.Edit.Amendments {
		rows = append(rows, newRow(finished, "•", "to change", one.Object, holdNoun(one.Object.Kind, &one.Pause.Hold)+" "+ownership(&one.Pause),
			"then with "+termsWords(one.Terms)))
	}
	if intent.Of(op).Kind == intent.TakeOver {
		return "take-over of " + plural(len(rows), "hold"), rows
	}
	return "extension of " + plural(len(rows), "hold"), rows
}

// Preview shows exactly what a bulk request would change, and asks.
func Preview(op *api.Operation, page int) Message {
	what, rows := planned(op)
	rows = append(rows, skippedRows(op)...)
	message := headed(format("✋ *Please confirm* the %s. Nothing has changed yet.\n%s.", what, tally(rows)))
	message.quote("Reason: ", op.Spec.Reason)
	if edit := op.Spec.Edit; edit != nil {
		message.quote("", edit.Remark)
	}
	addDropped(&message, op, func(int) bool { return true })
	addPage(&message, op, rows, page)
	message.buttons(confirmButton("Confirm", op), cancelButton(op))
	return message
}

func bulkDryRun(op *api.Operation) Message {
	var rows []row
	for i := range op.Spec.Targets {
		if target := &op.Spec.Targets[i]; op.Status.Results[i].Failure != nil {
			rows = append(rows, blockedRow(target, op.Status.Results[i].Failure))
		} else {
			rows = append(rows, plannedRow(target))
		}
	}
	rows = append(rows, skippedRows(op)...)
	message := headed(format("🧪 Dry run of the %s%s. Nothing was changed.\n%s.", batchNoun(op), batchTerms(op), tally(rows)))
	addPage(&message, op, rows, 0)
	return message
}

// NothingLeft answers a bulk request all of whose objects are skipped.
func NothingLeft(op *api.Operation) Message {
	rows := skippedRows(op)
	message := headed(format("*Nothing to change*: %s.", tally(rows)))
	addPage(&message, op, rows, 0)
	return message
}
