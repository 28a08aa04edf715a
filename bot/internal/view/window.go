package view

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/hold/window"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/scheduler"
)

func windowWords(spec api.ScheduleSpec) mrkdwn {
	return changeOf(spec.Object.Kind, &spec.Hold, name(spec.Object)) + " " + windowTimes(spec)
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

// ConfirmWindow asks before a window that may delete volumes is added.
func ConfirmWindow(op *api.Operation) Message {
	edit := op.Spec.Edit
	message := headed(format("✋ *Please confirm* scheduling a %s. Nothing has changed yet.", windowWords(edit.Schedule.Spec)))
	message.bullets([]string{edit.Remark})
	message.buttons(confirmButton("Schedule anyway", op), cancelButton(op))
	return message
}

// Scheduled tells the channel of a new window, and its next starts.
func Scheduled(edit *api.Edit, dryRun bool) Message {
	added := edit.Schedule
	spec := added.Spec
	message := headed(format("🗓️ %s *scheduled* a %s.", mention(spec.By.User), windowWords(spec)))
	if dryRun {
		message = headed(format("🧪 Dry run: this would schedule a %s. Nothing was changed.", windowWords(spec)))
	}
	message.quote("Reason: ", spec.Reason)
	message.quote("⚠️ ", edit.Remark)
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
		if spec.Object.Kind == keda.ScaledJob {
			end = "unless KEDA would delete running Jobs for that; then I remind you instead"
		}
		message.aside(format("Each end resumes it %s. To change this: `/keda schedule skip %s`, or `remove`.", end, sentence(added.Name)))
	}
	return message
}

func skippedStart(op *api.Operation) Message {
	change := op.Spec.Edit.Schedule
	after := &api.Schedule{Spec: change.Spec}
	after.Spec.Skip = append(slices.Clone(after.Spec.Skip), *change.Skip)
	next := mrkdwn("There is no later one.")
	for _, start := range window.Next(after, 1) {
		next = format("The next is %s.", moment(start))
	}
	message := summarized("🗓️", op, "")
	message.say(format("It will not start %s. %s", moment(change.Skip.Time), next))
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
	if skipped := slices.DeleteFunc(slices.Clone(spec.Skip), func(t metav1.Time) bool { return t.Time.Before(time.Now()) }); len(skipped) > 0 {
		parts = append(parts, plural(len(skipped), "start")+" skipped")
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
	author, id, object := mention(schedule.Spec.By.User), code(schedule.Name), name(schedule.Spec.Object)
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
