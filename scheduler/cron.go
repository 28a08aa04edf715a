package scheduler

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/robfig/cron/v3"
)

const lateSunday = 7

// ParseCron reads five fields, or a word like @daily. The schedule keeps to the zone of the time that it is asked about.
// Sunday is 0 or 7, so this is not for KEDA's cron triggers, which refuse 7.
func ParseCron(expression string) (cron.Schedule, error) {
	if strings.Contains(expression, "TZ=") {
		return nil, errors.New("it must not name a time zone")
	}
	fields := strings.Fields(expression)
	if len(fields) != 5 {
		return cron.ParseStandard(expression)
	}
	items := strings.Split(fields[4], ",")
	for i, item := range items {
		days, err := sundayAsZero(item)
		if err != nil {
			return nil, fmt.Errorf("day of the week %q: %w", item, err)
		}
		items[i] = days
	}
	fields[4] = strings.Join(items, ",")
	return cron.ParseStandard(strings.Join(fields, " "))
}

// sundayAsZero lists the days of an item that ends on day 7, since the library knows only 0 to 6. Any other item is
// left to the library, so "1/2" stops at Saturday, as it does in the windows that are already stored.
func sundayAsZero(item string) (string, error) {
	span, stepText, hasStep := strings.Cut(item, "/")
	low, high, isRange := strings.Cut(span, "-")
	if !isRange {
		high = low
	}
	first, last := dayNumber(low), dayNumber(high)
	if first > 0 && strings.EqualFold(high, "sun") {
		last = lateSunday
	}
	if max(first, last) > lateSunday {
		return "", errors.New("the days are 0 to 7")
	}
	if first < 0 || last != lateSunday {
		return item, nil
	}

	step := 1
	if hasStep {
		var err error
		step, err = strconv.Atoi(stepText)
		if err != nil || step < 1 {
			return "", errors.New("the step must be a positive number")
		}
	}
	var days []string
	for day := first; day <= last; day++ {
		if (day-first)%step == 0 {
			days = append(days, strconv.Itoa(day%lateSunday))
		}
	}
	return strings.Join(days, ","), nil
}

// dayNumber is negative for text that is neither a number nor the name of a day.
func dayNumber(text string) int {
	if number, err := strconv.Atoi(text); err == nil {
		return number
	}
	return slices.Index([]string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}, strings.ToLower(text))
}
