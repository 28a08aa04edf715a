package scheduler

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Window is a period of time that occurs once or repeats.
type Window struct {
	// starts is nil for one that comes once.
	starts cron.Schedule
	from   time.Time
	length time.Duration
}

// NewWindow starts whenever the clocks of from's time zone show a time of the cron expression, but not before from.
// With no expression, it starts only at from. Its length is elapsed time, so a clock change does not alter it.
func NewWindow(expression string, from time.Time, length time.Duration) (Window, error) {
	const longestWindow = 4 * week
	window := Window{from: from, length: length}
	switch {
	case length <= 0 || length > longestWindow:
		return Window{}, errors.New("a window can last up to 4 weeks")
	case expression == "":
		return window, nil
	case strings.Contains(expression, "TZ=") || strings.HasPrefix(expression, "@every"):
		return Window{}, errors.New("its cron must be five fields, with no time zone in it")
	}
	starts, err := ParseCron(strings.TrimSpace(expression))
	if err != nil {
		return Window{}, fmt.Errorf("its cron is not valid: %w", err)
	}
	if starts.Next(from.UTC()).IsZero() {
		return Window{}, errors.New("its cron never comes")
	}
	window.starts = starts
	return window, nil
}

// Starts yields, in order, the starts after a time. A time that the clocks skip counts as the moment of the skip,
// and one that they repeat counts the first time.
func (w Window) Starts(after time.Time) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		if w.starts == nil {
			if w.from.After(after) {
				yield(w.from)
			}
			return
		}
		last := slices.MaxFunc([]time.Time{after, w.from.Add(-1)}, time.Time.Compare)
		// The library is given a clock that never changes: in a real zone it drops a skipped time, and runs a repeated one twice.
		for wallTime := w.starts.Next(wallTimeOf(last.In(w.from.Location()))); !wallTime.IsZero(); wallTime = w.starts.Next(wallTime) {
			if start := firstShowing(wallTime, w.from.Location()); start.After(last) {
				last = start
				if !yield(start) {
					return
				}
			}
		}
	}
}

// Includes reports whether each start that another window has left is one of this one's, however the two are written.
// It compares a year, which has every change of the clocks, or so many starts.
func (w Window) Includes(other Window, now time.Time) bool {
	const mostStarts, year = 2000, 366 * day
	count := 0
	for start := range other.Starts(now.Add(-other.length)) {
		if count++; count > mostStarts || count > 1 && start.Sub(now) > year {
			break
		}
		if !w.Next(start.Add(-time.Second)).Equal(start) {
			return false
		}
	}
	return count > 0 && w.length == other.length
}

// Next is the first start after a time, or zero if there is none.
func (w Window) Next(after time.Time) time.Time {
	for start := range w.Starts(after) {
		return start
	}
	return time.Time{}
}

// Open returns the latest start of a window that has not ended by now.
func (w Window) Open(now time.Time) (latest time.Time, open bool) {
	for start := range w.Starts(now.Add(-w.length)) {
		if start.After(now) {
			break
		}
		latest, open = start, true
	}
	return latest, open
}

// wallTimeOf is the local time of a moment, written as UTC.
func wallTimeOf(moment time.Time) time.Time {
	_, offset := moment.Zone()
	return moment.UTC().Add(time.Duration(offset) * time.Second)
}

// firstShowing is the first moment at which a zone's local time is wallTime or later.
func firstShowing(wallTime time.Time, zone *time.Location) time.Time {
	for period := wallTime.Add(-day).In(zone); ; {
		_, offset := period.Zone()
		begin, end := period.ZoneBounds()
		switch moment := wallTime.Add(-time.Duration(offset) * time.Second).In(zone); {
		case moment.Before(begin):
			return begin
		case end.IsZero() || moment.Before(end):
			return moment
		}
		period = end
	}
}
