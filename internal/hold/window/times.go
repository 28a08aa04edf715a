package window

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/scheduler"
)

// Of reads when a Schedule is open.
func Of(spec api.ScheduleSpec) (scheduler.Window, error) {
	zone, err := time.LoadLocation(spec.TimeZone)
	if err != nil {
		return scheduler.Window{}, err
	}
	return scheduler.NewWindow(spec.Cron, spec.From.In(zone), spec.For.Duration)
}

// over reports whether a window that comes only once has ended.
func over(spec api.ScheduleSpec) bool {
	return spec.Cron == "" && time.Since(spec.From.Time) > spec.For.Duration
}

func skips(spec api.ScheduleSpec, start time.Time) bool {
	return slices.ContainsFunc(spec.Skip, func(skipped metav1.Time) bool { return skipped.Time.Equal(start) })
}

// Skipped lists the starts to come that are left out, the earliest first.
func Skipped(spec api.ScheduleSpec) (starts []time.Time) {
	for _, start := range spec.Skip {
		if start.After(time.Now()) {
			starts = append(starts, start.Time)
		}
	}
	slices.SortFunc(starts, time.Time.Compare)
	return starts
}

// Next lists up to so many of the starts to come.
func Next(schedule *api.Schedule, most int) (starts []time.Time) {
	window, err := Of(schedule.Spec)
	if err != nil {
		return nil
	}
	for start := range window.Starts(time.Now()) {
		if !skips(schedule.Spec, start) {
			starts = append(starts, start)
			if len(starts) == most {
				break
			}
		}
	}
	return starts
}

// due reports whether a start has yet to be dealt with.
func due(schedule *api.Schedule, start time.Time) bool {
	last := schedule.Status.LastStart
	return !skips(schedule.Spec, start) && (last == nil || start.After(last.Time) || retrying(schedule, start))
}

func retrying(schedule *api.Schedule, start time.Time) bool {
	return schedule.Status.Retrying && schedule.Status.LastStart != nil && schedule.Status.LastStart.Time.Equal(start)
}

// lastOverdue is the latest start that was due, and whose time is over. One that was over before the Schedule was made never was due.
func lastOverdue(schedule *api.Schedule, window scheduler.Window, now time.Time) (latest time.Time, found bool) {
	length := schedule.Spec.For.Duration
	after := schedule.CreationTimestamp.Add(-length)
	if last := schedule.Status.LastStart; last != nil {
		after = last.Add(-time.Second)
	}
	for start := range window.Starts(after) {
		if start.Add(length).After(now) {
			break
		}
		if due(schedule, start) {
			latest, found = start, true
		}
	}
	return latest, found
}
