package rules

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a time zone must check out the same on every machine

	"github.com/robfig/cron/v3"

	"github.com/kedabot/kedabot/internal/keda"
)

// window is a cron trigger.
type window struct {
	start, end cron.Schedule
	zone       *time.Location
	replicas   int64
}

// readCron words each fault to follow the trigger's label.
func readCron(trigger keda.Trigger) (w window, faults []Finding) {
	setting := func(key string) string { return strings.TrimSpace(trigger.Metadata[key]) }
	schedule := func(key string) cron.Schedule {
		text := setting(key)
		if strings.Contains(text, "TZ=") && !strings.Contains(text, " ") {
			text += " " // the library panics on a zone with nothing after it
		}
		parsed, err := cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).Parse(text)
		if err != nil {
			faults = append(faults, problem("has the %s %q, which is not a schedule: %v.", key, setting(key), err).
				fix(`Give five fields, like "0 8 * * 1-5". Sunday is 0.`))
		}
		return parsed
	}
	w.start, w.end = schedule("start"), schedule("end")
	if len(faults) == 0 && reflect.DeepEqual(w.start, w.end) {
		faults = append(faults, problem("starts and ends at the same time, %q.",
			setting("start")).fix("Give it an end that differs from its start."))
	}
	var err error
	w.zone, err = time.LoadLocation(setting("timezone"))
	if err != nil || setting("timezone") == "" {
		faults = append(faults, problem("has the timezone %q, which does not exist.",
			setting("timezone")).fix("Give an IANA name, like Europe/Berlin or Etc/UTC."))
	}
	w.replicas, err = strconv.ParseInt(setting("desiredReplicas"), 10, 64)
	if err != nil || w.replicas <= 0 {
		faults = append(faults, problem("has desiredReplicas %q, and KEDA needs a whole number above 0.", setting("desiredReplicas")).
			fix("Give the count to run inside the window. Outside it, minReplicaCount applies."))
	}
	return w, faults
}

// step is a change from one count to another.
type step struct{ from, to int64 }

// cronSteps plays the windows through a year, or as much of it as is cheap, and returns the changes that they ask for.
func cronSteps(windows []window, floor, ceiling int64) []step {
	const (
		mostEvents  = 200
		mostWindows = 200
		// The HPA does not follow a dip that is shorter than its stabilization window.
		shortestDip = 5 * time.Minute
	)
	if len(windows) > mostWindows {
		return nil
	}
	var steps []step
	var level int64
	now := time.Date(2029, time.January, 1, 0, 0, 0, 0, time.UTC) // any fixed Monday keeps this pure
	for range mostEvents {
		want, next := floor, time.Time{}
		for _, w := range windows {
			start, end := w.start.Next(now.In(w.zone)), w.end.Next(now.In(w.zone))
			if !start.Before(end) {
				want = max(want, min(w.replicas, ceiling))
			}
			for _, edge := range []time.Time{start, end} {
				if !edge.IsZero() && (next.IsZero() || edge.Before(next)) {
					next = edge
				}
			}
		}
		if next.IsZero() {
			break
		}
		if want > level || want < level && next.Sub(now) >= shortestDip {
			if change := (step{level, want}); level > 0 && !slices.Contains(steps, change) {
				steps = append(steps, change)
			}
			level = want
		}
		now = next
	}
	return steps
}
