package view

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/duration"
	"github.com/kedabot/kedabot/internal/window"
)

func windowWords(spec api.ScheduleSpec) mrkdwn {
	words := format("%s of %s for %s", holdNoun(spec.Object.Kind, &spec.Hold), name(spec.Object), sentence(duration.Format(spec.For.Duration)))
	if spec.Cron == "" {
		return words + ", once"
	}
	return format("%s, at %s in %s", words, code(spec.Cron), code(spec.TimeZone))
}

// unmentioned names someone without notifying them, for what comes every night.
func unmentioned(person api.Person) mrkdwn { return code(cmp.Or(person.Name, person.User)) }

func windowByline(op *api.Operation, index int) mrkdwn {
	id, terms := code(op.Spec.Window), op.Terms(index)
	switch {
	case !op.Spec.Automatic:
		return format("By the window %s of %s, %s.", id, unmentioned(op.Spec.By), untilPhrase(terms.Until))
	case op.Spec.Targets[index].Hold != nil:
		return format("The window %s is over, and an earlier one goes on %s.", id, untilPhrase(terms.Until))
	}
	return format("The window %s is over.", id)
}

// Scheduled tells the channel of a new window, and its next starts.
func Scheduled(schedule *api.Schedule, starts []time.Time, dryRun bool) Message {
	spec := schedule.Spec
	message := headed(format("🗓️ %s *scheduled* a %s.", mention(spec.By.User), windowWords(spec)))
	if dryRun {
		message = headed(format("🧪 Dry run: this would schedule a %s. Nothing was changed.", windowWords(spec)))
	}
	message.quote("Reason: ", spec.Reason)
	lines := []mrkdwn{"Next runs:"}
	for _, start := range starts {
		lines = append(lines, format("• %s to %s", moment(start), moment(start.Add(spec.For.Duration))))
	}
	if len(starts) == 0 {
		lines = []mrkdwn{"It starts now."}
	}
	if message.sayLines(lines); !dryRun && len(starts) > 0 {
		message.aside(format("Each end resumes it without asking. To change this: `/keda schedule skip %s`, or `remove`.", sentence(schedule.Name)))
	}
	return message
}

// SkippedStart tells the channel that the first of starts is left out.
func SkippedStart(op *api.Operation, starts []time.Time) Message {
	message := Edited("🗓️", op, "")
	next := mrkdwn("There is no later one.")
	if len(starts) > 1 {
		next = format("The next is %s.", moment(starts[1]))
	}
	message.say(format("It will not start %s. %s", moment(starts[0]), next))
	return message
}

func windowLine(schedule *api.Schedule) mrkdwn {
	spec, status := schedule.Spec, schedule.Status
	parts := []mrkdwn{format("🗓️ %s: %s, by %s", code(schedule.Name), windowWords(spec), unmentioned(spec.By))}
	if status.Missed != "" {
		parts = append(parts, "⚠️ its last start was *missed*")
	} else if status.LastStart != nil && time.Since(status.LastStart.Time) < spec.For.Duration {
		parts = append(parts, "*open now*")
	}
	if skipped := slices.DeleteFunc(slices.Clone(spec.Skip), func(t metav1.Time) bool { return t.Time.Before(time.Now()) }); len(skipped) > 0 {
		parts = append(parts, plural(len(skipped), "start")+" skipped")
	}
	for _, start := range window.Next(schedule, 1) {
		parts = append(parts, "next "+moment(start))
	}
	return join(" · ", parts...)
}

// Windows lists schedules.
func Windows(schedules []*api.Schedule) Message {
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
func Missed(schedule *api.Schedule, why string) Message {
	message := headed(format("⚠️ %s the window %s *did not start*, so I left %s as it is.", mention(schedule.Spec.By.User), code(schedule.Name), name(schedule.Spec.Object)))
	message.quote("", why)
	if schedule.Spec.Cron != "" {
		message.aside(format("I try again at its next start. To stop that: `/keda schedule remove %s`.", sentence(schedule.Name)))
	}
	return message
}
