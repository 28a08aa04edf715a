package scheduler_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/scheduler"
)

func TestLengthUntil(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	friday := time.Date(2026, 10, 23, 12, 0, 0, 0, berlin) // the clocks go back on Sunday
	for _, c := range []struct {
		ends, cron string
		startsIn   time.Duration
		want       string
	}{
		{"18:00", "", 0, "6h0m0s"},
		{"11:00", "", 21 * time.Hour, "2h0m0s"},
		{"tomorrow 11:00", "", 21 * time.Hour, "2h0m0s"},
		{"mon 12:00", "", 0, "73h0m0s"},
		{"today 18:00", "", 21 * time.Hour, "it is not after the start"},
		{"7:00", "0 20 * * *", 0, "11h0m0s"},
		{"mon 7:00", "0 20 * * fri", 0, "59h0m0s"},
		{"mon 7:00", "0 20 * * *", 0, "it would give the starts different lengths"},
	} {
		length, err := scheduler.LengthUntil(c.ends, c.cron, friday.Add(c.startsIn), friday)
		if err != nil {
			assert.ErrorContains(t, err, c.want, c.ends)
		} else {
			assert.Equal(t, c.want, length.String(), c.ends)
		}
	}
}
