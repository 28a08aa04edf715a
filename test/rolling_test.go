//go:build record

package test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/keda"
)

// TestARollingUpgrade runs today's binary beside a released one that leads, and then alone. docs/development.md has the command.
func TestARollingUpgrade(t *testing.T) {
	released := os.Getenv("RELEASE_BINARY")
	require.True(t, filepath.IsAbs(released), "set RELEASE_BINARY to the absolute path of the released kedabot")
	w := newWorld(t)
	w.options.Config = "allowLimits: true"
	w.deploy(checkout())
	w.deploy(apps("app", 2)...)
	today := w.options.Binary
	w.options.Binary = released
	w.start()
	w.change("limit checkout max 30 for 3h because sale", "limited to at most 30")
	w.change("pause checkout at 3 for 1h --auto-resume", "holding at 3")
	w.change("pause app-000 at 3 for 3d because migration", "holding at 3")
	w.change("pause app-000 at 4 for 1h --auto-resume", "holding at 4")

	old := w.bot
	w.options.Binary = today
	w.bot = w.addInstance()
	for count := 1; count < 5; count++ { // either of them may take each
		w.change(fmt.Sprint("pause app-001 at ", count), fmt.Sprint("app-001` is holding at ", count))
	}
	w.change("extend app-000 by 1h", "extended")
	old.Stop()

	w.eventually("a record of each hold", func() bool { return len(w.pauses()) == 5 })
	w.endAutomaticHolds()
	w.posted("checkout", "still limited", "and 30")
	w.posted("app-000", "holding at 3", "the pause at 4 is over")
	w.change("resume app-001", "is resumed")
	assert.Equal(t, "min=2, max=30", w.bounds(keda.ScaledObject, "checkout"))
	assert.Equal(t, "migration", w.annotation("app-000", "reason"))
	assert.Len(t, w.pauses(), 2)
}
