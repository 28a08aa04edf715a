package scheduler_test

import (
	"strings"
	"testing"
	"time"

	"github.com/robfig/cron/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/scheduler"
)

func TestSundayIsAlsoSeven(t *testing.T) {
	const everyDay = "Mon Tue Wed Thu Fri Sat Sun"
	monday := time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
	for field, want := range map[string]string{
		"7":                       "Sun",
		"0,7":                     "Sun",
		"7-7":                     "Sun",
		"7/2":                     "Sun",
		"1,3,7":                   "Mon Wed Sun",
		"5-7":                     "Fri Sat Sun",
		"fri-7":                   "Fri Sat Sun",
		"SAT-Sun":                 "Sat Sun",
		"2,6-7":                   "Tue Sat Sun",
		"1-7/2":                   "Mon Wed Fri Sun",
		"2-7/2":                   "Tue Thu Sat",
		"mon-sun/3":               "Mon Thu Sun",
		"1-7/7":                   "Mon",
		"1-7/9223372036854775807": "Mon",
		"0-7":                     everyDay,
		"1-7":                     everyDay,
		"sun-7":                   everyDay,
		"mon-sun":                 everyDay,
	} {
		schedule, err := scheduler.ParseCron("0 9 * * " + field)
		require.NoError(t, err, field)
		var days []string
		for at := schedule.Next(monday); !at.IsZero() && at.Before(monday.AddDate(0, 0, 7)); at = schedule.Next(at) {
			days = append(days, at.Format("Mon"))
		}
		assert.Equal(t, want, strings.Join(days, " "), field)
	}
}

func TestWhatTheLibraryAcceptsKeepsItsMeaning(t *testing.T) {
	for _, expression := range []string{
		"7 7 7 7 *", "0 9 1 * ?", "0 9 * * */7", "0 9 * * 1/2", "0 9 * * 1-5/7", "0 9 * * sun", "0 9 * * sun-sun", "0 9 * * 0-sun",
		"0 9 * * sun-tue", "@weekly",
	} {
		want, err := cron.ParseStandard(expression)
		require.NoError(t, err, expression)
		got, err := scheduler.ParseCron(expression)
		require.NoError(t, err, expression)
		assert.Equal(t, want, got, expression)
	}
}

func TestAMistakeIsNamed(t *testing.T) {
	for expression, complaint := range map[string]string{
		"0 9 * * 8":       `"8": the days are 0 to 7`,
		"0 9 * * 1,5-8":   `"5-8": the days are 0 to 7`,
		"0 9 * * 9-7":     "the days are 0 to 7",
		"0 9 * * 7-2":     "beyond end of range",
		"0 9 * * 1-7/0":   "the step must be a positive number",
		"0 9 * * 1-7/2/2": "the step must be a positive number",
		"0 9 * * x-7":     "failed to parse",
		"0 9 * * 1-3-7":   "too many hyphens",
		"0 9 * 7":         "5 fields",
		"TZ=UTC":          "time zone",
		"":                "empty",
	} {
		_, err := scheduler.ParseCron(expression)
		assert.ErrorContains(t, err, complaint, expression)
	}
}
