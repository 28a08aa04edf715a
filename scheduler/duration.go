// Package scheduler works out what is due when: durations, times of day, cron, windows and the gaps between reminders.
// Every function is pure, since the caller supplies the clock.
package scheduler

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	day  = 24 * time.Hour
	week = 7 * day

	// longest keeps a typo from becoming a pause whose reminder never comes.
	longest = 52 * week
)

// A comma is a decimal point only before one or two digits: "1,000s" is not guessed at.
var durationTerm = regexp.MustCompile(`^(\d+(?:\.\d+|,\d{1,2})?|\.\d+|half an? |an? |one )\s*([a-z]+)(?:,? and |,? )?`)

// ParseDuration reads a length of time as people write it: "90s", "1h30m", "2d", "45 min", "1.5 hours".
// The result is a whole number of seconds, from one second to 52 weeks.
func ParseDuration(text string) (time.Duration, error) {
	rest := strings.Join(strings.Fields(strings.ToLower(text)), " ")
	if rest == "" {
		return 0, errors.New("it is empty")
	}
	var seconds float64
	for rest != "" {
		term := durationTerm.FindStringSubmatch(rest)
		if term == nil {
			return 0, errors.New("it needs a number and a unit, like 30m, 2h or 1d")
		}
		unit, known := unitOf(term[2])
		if !known {
			return 0, errors.New("its unit must be seconds, minutes, hours, days or weeks")
		}
		amount, err := amountOf(term[1])
		if err != nil {
			return 0, err
		}
		seconds += amount * unit.Seconds()
		rest = rest[len(term[0]):]
	}
	switch {
	case seconds < 1:
		return 0, errors.New("it must be at least one second")
	case seconds > longest.Seconds():
		return 0, fmt.Errorf("it must be at most %d weeks", longest/week)
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Second), nil
}

func amountOf(word string) (float64, error) {
	switch strings.TrimSpace(word) {
	case "a", "an", "one":
		return 1, nil
	case "half a", "half an":
		return 0.5, nil
	}
	amount, err := strconv.ParseFloat(strings.Replace(word, ",", ".", 1), 64)
	if err != nil {
		return 0, errors.New("its number is too large")
	}
	return amount, nil
}

func unitOf(word string) (time.Duration, bool) {
	switch word {
	case "s", "sec", "secs", "second", "seconds":
		return time.Second, true
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute, true
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour, true
	case "d", "day", "days":
		return day, true
	case "w", "wk", "wks", "week", "weeks":
		return week, true
	}
	return 0, false
}

// FormatDuration writes a duration as it could be typed: "90s" is "1m30s", and "36h" is "1d12h".
func FormatDuration(d time.Duration) string {
	var out strings.Builder
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "d"}, {time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}} {
		if d >= unit.size {
			fmt.Fprintf(&out, "%d%s", d/unit.size, unit.name)
			d %= unit.size
		}
	}
	if out.Len() == 0 {
		return "0s"
	}
	return out.String()
}
