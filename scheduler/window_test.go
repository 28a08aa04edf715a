package scheduler_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/scheduler"
)

func TestWindowsAndDaylightSaving(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	spring, autumn := time.Date(2026, 3, 28, 12, 0, 0, 0, berlin), time.Date(2026, 10, 24, 12, 0, 0, 0, berlin)
	for _, test := range []struct {
		cron string
		from time.Time
		want string
	}{
		{"30 2 * * *", spring, "29 03:00 CEST, 30 02:30 CEST, 31 02:30 CEST"},
		{"*/30 2-3 * * *", spring, "29 03:00 CEST, 29 03:30 CEST, 30 02:00 CEST"},
		{"30 2 * * *", autumn, "25 02:30 CEST, 26 02:30 CET, 27 02:30 CET"},
		{"30 2,3 * * *", autumn, "25 02:30 CEST, 25 03:30 CET, 26 02:30 CET"},
		{"0 20 * * 1-5", spring, "30 20:00 CEST, 31 20:00 CEST, 01 20:00 CEST"},
		{"30 2 * * 7", spring, "29 03:00 CEST, 05 02:30 CEST, 12 02:30 CEST"},
		{"0 20 * * 5-7", spring, "28 20:00 CET, 29 20:00 CEST, 03 20:00 CEST"},
		{"@daily", spring, "29 00:00 CET, 30 00:00 CEST, 31 00:00 CEST"},
		{"0 12 * * *", spring, "28 12:00 CET, 29 12:00 CEST, 30 12:00 CEST"},
		{"", spring, "28 12:00 CET"},
	} {
		window, err := scheduler.NewWindow(test.cron, test.from, time.Hour)
		require.NoError(t, err)
		var starts []string
		for start := range window.Starts(test.from.AddDate(0, -1, 0)) {
			starts = append(starts, start.Format("02 15:04 MST"))
			if len(starts) == 3 {
				break
			}
		}
		assert.Equal(t, test.want, strings.Join(starts, ", "), test.cron)
	}
}

func TestOnlyAWindowThatIsStillOpenIsJoined(t *testing.T) {
	at := func(day, hour int) time.Time { return time.Date(2026, 6, day, hour, 0, 0, 0, time.UTC) }
	nightly, err := scheduler.NewWindow("0 20 * * *", at(1, 21), 11*time.Hour)
	require.NoError(t, err)
	overlapping, err := scheduler.NewWindow("0 * * * *", at(1, 0), 3*time.Hour)
	require.NoError(t, err)
	open := func(window scheduler.Window, now time.Time) time.Time {
		start, _ := window.Open(now)
		return start
	}
	assert.Zero(t, open(nightly, at(1, 22)), "it began before the window was made")
	assert.Equal(t, at(2, 20), open(nightly, at(2, 20)))
	assert.Equal(t, at(8, 20), open(nightly, at(9, 6)))
	assert.Zero(t, open(nightly, at(9, 7)))
	assert.Equal(t, at(9, 7), open(overlapping, at(9, 7).Add(time.Minute)))
}

func TestABadWindowIsNamed(t *testing.T) {
	for expression, complaint := range map[string]string{"0 20 * *": "5 fields", "0 0 30 2 *": "never",
		"@every 1h": "five fields", "TZ=UTC": "time zone", "61 * * * *": "above maximum"} {
		_, err := scheduler.NewWindow(expression, time.Now(), time.Hour)
		assert.ErrorContains(t, err, complaint)
	}
}

func TestWindowsAreComparedByTheirStarts(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	window := func(cron, zone string) scheduler.Window {
		location, err := time.LoadLocation(zone)
		require.NoError(t, err)
		made, err := scheduler.NewWindow(cron, now.In(location), time.Hour)
		require.NoError(t, err)
		return made
	}
	berlin := window("0 20 * * *", "Europe/Berlin")
	assert.True(t, berlin.Includes(window("0 19 * * *", "Europe/London"), now))
	assert.True(t, berlin.Includes(window("0 20 * * MON-FRI", "Europe/Paris"), now))
	assert.False(t, window("0 20 * * 1-5", "Europe/Berlin").Includes(berlin, now))
	assert.False(t, berlin.Includes(window("0 19 * * *", "UTC"), now), "they part in summer")
}
