package scheduler

import (
	"errors"
	"strings"
	"time"
)

// LengthUntil is the length of a window that ends at a typed time, such as "7:00" or "mon 9am". from has the window's time zone.
func LengthUntil(ends, cron string, from, now time.Time) (time.Duration, error) {
	if cron == "" {
		return onceUntil(ends, from, now.In(from.Location()))
	}
	window, err := NewWindow(cron, from, time.Minute)
	if err != nil {
		return 0, err
	}
	const mostStarts = 14
	var length time.Duration
	seen := 0
	for start := range window.Starts(now) {
		// Every occurrence has the same length, so do not measure it on a night when the clocks change.
		_, offset := start.Zone()
		start = start.In(time.FixedZone("", offset))
		end, err := ParseTime(ends, start)
		switch {
		case err != nil:
			return 0, err
		case length > 0 && end.Sub(start) != length:
			return 0, errors.New("it would give the starts different lengths, so give one length, like `for 11h`")
		}
		length = end.Sub(start)
		if seen++; seen == mostStarts {
			break
		}
	}
	return length, nil
}

// onceUntil counts "tomorrow" from today, and a bare time or a weekday from the start.
func onceUntil(ends string, from, now time.Time) (time.Duration, error) {
	after := from
	if strings.Contains(ends, "today") || strings.Contains(ends, "tomorrow") {
		after = now
	}
	end, err := ParseTime(ends, after)
	if err == nil && !end.After(from) {
		err = errors.New("it is not after the start")
	}
	return end.Sub(from), err
}
