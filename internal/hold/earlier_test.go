package hold

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/internal/api"
)

func earlierUntil(deadline int, automatic api.AutoResume) api.EarlierPause {
	return api.EarlierPause{Terms: &api.Terms{Until: minute(deadline), AutoResume: automatic}}
}

// The batch came at minute 10, and its undo comes at minute 30.
func TestWhatAnUndoPutsBack(t *testing.T) {
	outside, due, overdue := api.EarlierPause{}, earlierUntil(60, ""), earlierUntil(5, "")
	ended, blocked := earlierUntil(20, api.AutoResumeSafe), earlierUntil(5, api.AutoResumeSafe)
	type pauses = []api.EarlierPause
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(30 * time.Minute)
		for name, c := range map[string]struct{ earlier, want pauses }{
			"nothing":              {nil, nil},
			"a pause made outside": {pauses{outside}, pauses{outside}},
			"one that is due":      {pauses{due}, pauses{due}},
			"one that was overdue, and still holding": {pauses{overdue}, pauses{overdue}},
			"one that had failed to end by itself":    {pauses{blocked}, pauses{blocked}},
			"what one that has since ended was over":  {pauses{ended, overdue, due}, pauses{due}},
		} {
			assert.Equal(t, c.want, beforeBatch(c.earlier, minute(10).Time, time.Now()), name)
		}
	})
}

func TestAPauseWaitsOnlyUnderOneThatEndsByItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(30 * time.Minute)
		earlier := []api.EarlierPause{earlierUntil(5, ""), earlierUntil(60, "")}
		assert.Empty(t, Waiting(api.Terms{}, earlier))

		waiting := Waiting(api.Terms{AutoResume: api.AutoResumeSafe}, earlier)
		assert.Equal(t, []api.EarlierPause{{Terms: earlier[1].Terms, Waits: true}}, waiting)
		assert.Equal(t, waiting, Waiting(api.Terms{}, waiting), "it still waits once the pause above it is held again")
	})
}
