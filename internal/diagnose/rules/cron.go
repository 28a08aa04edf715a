package rules

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a time zone must check out the same on every machine

	"github.com/robfig/cron/v3"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

// window is a cron trigger.
type window struct {
	start, end cron.Schedule
	zone       *time.Location
	replicas   int64
}

// readCron phrases each fault to follow the trigger's label in a sentence.
func readCron(trigger keda.Trigger) (w window, faults []Finding) {
	setting := func(key string) string { return strings.TrimSpace(trigger.Metadata[key]) }
	schedule := func(key string) cron.Schedule {
		text := setting(key)
		if strings.Contains(text, "TZ=") && !strings.Contains(text, " ") {
			text += " " // the library panics on a zone with nothing after it
		}
		parsed, err := cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).Parse(text)
		const fields = `Give five fields, like "0 8 * * 1-5". Sunday is 0.`
		if err != nil && cronLike.MatchString(setting(key)) {
			faults = append(faults, problem("has the %s %q, which is not a schedule: %v.", key, setting(key), err).fix(fields))
		} else if err != nil { // the library's error repeats the value
			faults = append(faults, problem("has the %s %s, which is not a schedule.", key, quoted(setting(key))).fix(fields))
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
		faults = append(faults, problem("has the timezone %s, which does not exist.",
			quoted(setting("timezone"))).fix("Give an IANA name, like Europe/Berlin or Etc/UTC."))
	}
	w.replicas, err = strconv.ParseInt(setting("desiredReplicas"), 10, 64)
	if err != nil || w.replicas <= 0 {
		faults = append(faults, problem("has desiredReplicas %s, and KEDA needs a whole number above 0.", quoted(setting("desiredReplicas"))).
			fix("Give the count to run inside the window. Outside it, minReplicaCount applies."))
	}
	return w, faults
}

// step is a change from one count to another.
type step struct{ from, to int64 }

// cronSteps simulates the windows for up to a year, and returns the changes of count that they ask for.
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
	now := someMonday()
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

// cronIneffective finds windows whose author mistook desiredReplicas for a range or a ceiling.
func cronIneffective(s *Snapshot) []Finding {
	const mostCompared = 20
	var windows []window
	for _, trigger := range s.Scaler.Spec.Triggers {
		if trigger.Type != "cron" || len(windows) == mostCompared {
			continue
		}
		if w, faults := readCron(trigger); faults == nil {
			windows = append(windows, w)
		}
	}
	own := s.Scaler.Under(api.Bounds{})
	const onlyRaises = "A cron trigger can only raise the count. To run fewer at some times, lower minReplicaCount and give the " +
		"busy hours a window."
	return s.eachTrigger(func(t *trigger) []Finding {
		if t.Type != "cron" {
			return nil
		}
		switch w, faults := readCron(t.Trigger); {
		case faults != nil:
		case w.restarts(t.value("start")):
			return []Finding{problem("has the start %q, which comes again before its end. It is active only from the last start before each end.",
				t.value("start")).fix(`Give start and end as moments, not ranges, like "0 9 * * 1-5" and "0 18 * * 1-5".`)}
		case s.Scaler.HasFormula() || own.Kind == keda.ScaledJob:
		case w.replicas < int64(own.Floor()):
			return []Finding{problem("has desiredReplicas %d, below the minReplicaCount of %d, so it does nothing.", w.replicas, own.Floor()).
				fix(onlyRaises)}
		case slices.ContainsFunc(windows, w.isUnder):
			return []Finding{problem("has desiredReplicas %d only while another window asks for more, so it does nothing.", w.replicas).
				fix(onlyRaises)}
		case w.replicas > int64(own.Max()):
			return []Finding{problem("has desiredReplicas %d, above the maxReplicaCount of %d, so it never gets that many.", w.replicas, own.Max()).
				fix("Raise maxReplicaCount, or lower desiredReplicas.")}
		}
		return nil
	})
}

// someMonday keeps these checks pure. The clocks do not change in the weeks after it.
func someMonday() time.Time { return time.Date(2029, time.January, 1, 0, 0, 0, 0, time.UTC) }

// aWeekOrSo is how many starts are tried.
const aWeekOrSo = 8

// restarts leaves out a daily start with a rarer end, which is one way to say "on weekdays".
func (w window) restarts(start string) bool {
	daily := strings.HasSuffix(strings.Join(strings.Fields(start), " "), " * * *")
	at := w.start.Next(someMonday().In(w.zone))
	for range aWeekOrSo {
		next := w.start.Next(at)
		if next.Before(w.end.Next(at)) && (!daily || next.Sub(at) < 24*time.Hour) {
			return !next.IsZero()
		}
		at = next
	}
	return false
}

// isUnder reports whether another window asks for more during all of this one.
func (w window) isUnder(other window) bool {
	at := someMonday().In(w.zone)
	for range aWeekOrSo {
		at = w.start.Next(at)
		there := at.In(other.zone)
		if end := other.end.Next(there); other.replicas <= w.replicas || other.start.Next(there).Before(end) || end.Before(w.end.Next(at)) {
			return false
		}
	}
	return true
}

// cronLike has only numbers, signs and the names of days and months.
var cronLike = regexp.MustCompile(`^(?:@[a-z]+|(?:(?:\d{1,4}|[A-Za-z]{3}|[*?LW#])?(?:[-,/# ]+|$))+)$`)
