package scheduler_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/scheduler"
)

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"1s": time.Second, "90s": 90 * time.Second, "1h30m": 90 * time.Minute, "2d": 48 * time.Hour, "1W": 168 * time.Hour,
		"45 min": 45 * time.Minute, "1.5 hours": 90 * time.Minute, "1,5h": 90 * time.Minute, ".5d": 12 * time.Hour,
		"1 hour and 30 minutes": 90 * time.Minute, "1h, 5m": 65 * time.Minute, "an hour": time.Hour, "half an hour": 30 * time.Minute,
		"0.1h": 6 * time.Minute, "24h0m0s": 24 * time.Hour, "52w": 52 * 168 * time.Hour,
	} {
		got, err := scheduler.ParseDuration(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for text, want := range map[string]string{
		"": "empty", "30": "needs a number and a unit", "1h30": "needs a number and a unit", "-5m": "needs a number and a unit",
		"1,000s": "needs a number and a unit", "1 month": "its unit", "500ms": "its unit", "0s": "at least one second",
		"53w": "at most 52 weeks", "99999999999999999999999d": "at most 52 weeks",
	} {
		_, err := scheduler.ParseDuration(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestParseTime(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	now := time.Date(2026, 3, 28, 15, 0, 0, 0, berlin) // a Saturday, and the clocks go forward that night
	for text, want := range map[string]string{
		"18:00":                     "2026-03-28T17:00:00Z",
		"6 PM":                      "2026-03-28T17:00:00Z",
		"6:30pm":                    "2026-03-28T17:30:00Z",
		"15:00":                     "2026-03-29T13:00:00Z",
		"12am":                      "2026-03-28T23:00:00Z",
		"midnight":                  "2026-03-28T23:00:00Z",
		"noon":                      "2026-03-29T10:00:00Z",
		"18:00 UTC":                 "2026-03-28T18:00:00Z",
		"tomorrow 18:00":            "2026-03-29T16:00:00Z",
		"9am tomorrow":              "2026-03-29T07:00:00Z",
		"mon at 9am":                "2026-03-30T07:00:00Z",
		"saturday 9:00":             "2026-04-04T07:00:00Z",
		"2026-04-01 09:00":          "2026-04-01T07:00:00Z",
		"2026-04-01t09:00":          "2026-04-01T07:00:00Z",
		"2026-04-01t09:00:00+05:00": "2026-04-01T04:00:00Z",
	} {
		got, err := scheduler.ParseTime(text, now)
		require.NoError(t, err, text)
		assert.Equal(t, want, got.UTC().Format(time.RFC3339), text)
	}
	for text, want := range map[string]string{
		"6": "needs a time of day", "tomorrow": "needs a time of day", "25:00": "no such time", "13pm": "no such time",
		"today 9:00": "in the past", "someday 9:00": "its day", "2030-01-01 09:00": "at most 52 weeks",
	} {
		_, err := scheduler.ParseTime(text, now)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestNextReminder(t *testing.T) {
	deadline := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	last := deadline.Add(100 * time.Hour)
	assert.Equal(t, deadline, scheduler.NextReminder(deadline, 0, time.Time{}, time.Hour))
	for sent, hours := range map[int]time.Duration{1: 1, 2: 2, 3: 4, 5: 16, 6: 24, 1000: 24} {
		assert.Equal(t, last.Add(hours*time.Hour), scheduler.NextReminder(deadline, sent, last, time.Hour), "after %d", sent)
	}
	assert.Equal(t, last.Add(48*time.Hour), scheduler.NextReminder(deadline, 3, last, 48*time.Hour), "a long gap is not shortened")
}

func FuzzTimes(f *testing.F) {
	for _, seed := range []string{"1h30m", "half an hour", "1,5 days and 2 min", "tomorrow at 9 am",
		"2026-06-02T09:00:00Z", "mon noon utc", "*/5 1-3 * * mon", "@weekly"} {
		f.Add(seed)
	}
	zone, err := time.LoadLocation("Australia/Lord_Howe")
	require.NoError(f, err)
	now := time.Date(2026, 4, 5, 1, 0, 0, 0, zone)
	f.Fuzz(func(t *testing.T, text string) {
		const year = 52 * 7 * 24 * time.Hour
		if length, err := scheduler.ParseDuration(text); err == nil {
			assert.True(t, length >= time.Second && length <= year && length%time.Second == 0, length)
		}
		if moment, err := scheduler.ParseTime(text, now); err == nil {
			assert.WithinRange(t, moment, now.Add(1), now.Add(year))
		}
		if window, err := scheduler.NewWindow(text, now, time.Hour); err == nil {
			for start := range window.Starts(now) {
				latest, _ := window.Open(start)
				assert.True(t, start.After(now) && latest.Equal(start), start)
				break
			}
		}
	})
}
