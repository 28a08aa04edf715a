package view

import (
	"cmp"
	"slices"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/hold/window"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/scheduler"
)

func windowWords(spec api.ScheduleSpec) mrkdwn {
	return changeOf(spec.Object.Kind, &spec.Hold, windowSubject(spec)) + " " + windowTimes(spec)
}

func windowSubject(spec api.ScheduleSpec) mrkdwn {
	if spec.Members != nil {
		return sentence(spec.Members.Words()) + inCluster(spec.Object.Cluster)
	}
	return name(spec.Object)
}

func coveredRows(added *api.ScheduleEdit) (rows []row) {
	for _, object := range added.Covers {
		rows = append(rows, newRow(finished, "•", "covered now", object, holdNoun(object.Kind, added.Spec.HoldOn(object))))
	}
	return rows
}

func windowTimes(spec api.ScheduleSpec) mrkdwn {
	length := "for " + sentence(scheduler.FormatDuration(spec.For.Duration))
	if spec.Cron == "" {
		return length + ", once"
	}
	return format("%s, at %s in %s", length, code(spec.Cron), code(spec.TimeZone))
}

// unmentioned names someone without notifying them, for what comes every night.
func unmentioned(person api.Person) mrkdwn { return code(cmp.Or(person.Name, person.User)) }

// ConfirmWindow asks before a window is added that is for many, or may delete volumes.
func ConfirmWindow(op *api.Operation) Message {
	if intent.Of(op).Batch {
		return Preview(op, 0)
	}
	edit := op.Spec.Edit
	message := headed(format("✋ *Please confirm* scheduling a %s. Nothing has changed yet.", windowWords(edit.Schedule.Spec)))
	message.bullets([]string{edit.Remark})
	message.buttons(confirmButton("Schedule anyway", op), cancelButton(op))
	return message
}

// Scheduled tells the channel of a new window, and its next starts.
func Scheduled(op *api.Operation, dryRun bool) Message {
	edit := op.Spec.Edit
	added := edit.Schedule
	spec := added.Spec
	message := headed(format("🗓️ %s *scheduled* a %s.", mention(spec.By.User), windowWords(spec)))
	if dryRun {
		message = headed(format("🧪 Dry run: this would schedule a %s. Nothing was changed.", windowWords(spec)))
	}
	message.quote("Reason: ", spec.Reason)
	message.quote("⚠️ ", edit.Remark)
	if rows := append(coveredRows(added), skippedRows(op)...); spec.Members != nil {
		message.say(format("%s. I work out what it covers, and your rights to that, at each start.", tally(rows)))
		if dryRun {
			addPage(&message, op, rows, 0)
		}
	}
	if count := spec.Hold.Replicas; count != nil && *count > 0 {
		message.say(format("💡 It holds exactly %s, so it also *lowers* a higher count. "+
			"For a floor that it can grow from, remove this window and use `min %s`.",
			number(*count), number(*count)))
	}
	starts := window.Next(&api.Schedule{Spec: spec}, 3)
	if len(starts) == 0 {
		message.say("It starts now.")
		return message
	}
	lines := []mrkdwn{"Next runs:"}
	for _, start := range starts {
		lines = append(lines, format("• %s to %s", moment(start), moment(start.Add(spec.For.Duration))))
	}
	message.sayLines(lines)
	if !dryRun {
		end := mrkdwn("without asking")
		if slices.ContainsFunc(spec.Subjects(), func(object api.ObjectRef) bool { return object.Kind == keda.ScaledJob }) {
			end = "unless KEDA would delete running Jobs for that; then I remind you instead"
		}
		message.aside(format("It is resumed at the end, %s. To change this: `/keda schedule skip %s`, or `remove`.", end, sentence(added.Name)))
	}
	return message
}

// changedWindow tells the channel, and so the window's author, of a skip or a removal.
func changedWindow(op *api.Operation) Message {
	change, kind := op.Spec.Edit.Schedule, intent.Of(op).Kind
	message := summarized("🗓️", op, "")
	if kind == intent.SkipWindow {
		message.say(notStarting(change))
	}
	if kind == intent.UnskipWindow {
		message.say(format("It will start %s after all.", moment(change.Skip.Time)))
	}
	if author := change.Spec.By.User; author != op.Spec.By.User {
		message.say(format("%s had scheduled it: a %s.", mention(author), windowWords(change.Spec)))
	}
	if kind == intent.SkipWindow {
		message.buttons(button{label: "Undo the skip", action: Action{Verb: Unskip, Record: op.Name}})
	}
	return message
}

func notStarting(change *api.ScheduleEdit) mrkdwn {
	after := &api.Schedule{Spec: change.Spec}
	after.Spec.Skip = append(slices.Clone(after.Spec.Skip), *change.Skip)
	next := mrkdwn("There is no other.")
	for _, start := range window.Next(after, 1) {
		next = format("The next is %s.", moment(start))
	}
	return format("It will not start %s. %s", moment(change.Skip.Time), next)
}

// SkippedAlready answers a second skip of one start.
func SkippedAlready(change *api.ScheduleEdit) Message {
	id := sentence(change.Name)
	message := headed(format("That start is *skipped already*, so I changed nothing. %s", notStarting(change)))
	message.aside(format("To skip a later one: `/keda schedule skip %s from TIME`. To take it back: `/keda schedule unskip %s`.", id, id))
	return message
}

func windowLine(schedule window.Listed) mrkdwn {
	spec, status := schedule.Spec, schedule.Status
	parts := []mrkdwn{format("🗓️ %s: %s, by %s", code(schedule.Name), windowWords(spec), unmentioned(spec.By))}
	switch {
	case schedule.Open:
		parts = append(parts, "*open now*")
	case status.Retrying:
		parts = append(parts, "⚠️ it *could not start*, and I keep trying")
	case status.Missed != "":
		parts = append(parts, "⚠️ its last start was *missed*")
	}
	if skipped := window.Skipped(spec); len(skipped) > 0 {
		parts = append(parts, format("%s skipped, from %s", plural(len(skipped), "start"), moment(skipped[0])))
	}
	for _, start := range window.Next(schedule.Schedule, 1) {
		parts = append(parts, "next "+moment(start))
	}
	return join(" · ", parts...)
}

// Windows lists schedules.
func Windows(schedules []window.Listed) Message {
	if len(schedules) == 0 {
		return Note("There are no windows that you may see. `/keda help schedule` shows how to add one.")
	}
	message := headed(format("*%s*.", plural(len(schedules), "window")))
	lines := make([]mrkdwn, len(schedules))
	for i, schedule := range schedules {
		lines[i] = windowLine(schedule)
	}
	message.sayLines(fitting(lines, "narrow it down with `-n NAMESPACE`"))
	return message
}

// Missed tells a window's author that it did not start.
func Missed(miss window.Miss) Message {
	schedule := miss.Schedule
	author, id, object := mention(schedule.Spec.By.User), code(schedule.Name), windowSubject(schedule.Spec)
	message := headed(format("⚠️ %s the window %s *did not start*, so I left %s as it is.", author, id, object))
	if miss.Unclear {
		message = headed(format("⚠️ %s *I cannot tell whether* the window %s started. It is not holding %s now.", author, id, object))
	}
	message.quote("", miss.Why)
	switch stop := format("To stop that: `/keda schedule remove %s`.", sentence(schedule.Name)); {
	case miss.Retrying:
		message.aside(format("I keep trying until it would end, %s. %s", moment(miss.Start.Add(schedule.Spec.For.Duration)), stop))
	case schedule.Spec.Cron != "":
		message.aside("I try again at its next start. " + stop)
	}
	return message
}
