package process

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func shell(t *testing.T, script string) *Process {
	t.Helper()
	started, err := Start(filepath.Join(t.TempDir(), "log"), []string{"PATH=/usr/bin:/bin"}, "/bin/sh", "-c", script)
	require.NoError(t, err)
	t.Cleanup(started.Kill)
	return started
}

func TestACrashGivesItsCause(t *testing.T) {
	for script, cause := range map[string]string{
		"seq 100; echo no such flag; exit 2":            "no such flag",
		"seq 100; echo panic: nil map; seq 100; exit 2": "sh exited with status 2:\npanic: nil map",
	} {
		crashed := shell(t, script)
		<-crashed.Exited()
		assert.ErrorContains(t, crashed.Crash(), cause)
	}
}

func TestAProcessThatRunsOrWasKilledHasNotCrashed(t *testing.T) {
	running := shell(t, "exec sleep 600")
	require.NoError(t, running.Crash())
	running.Kill()
	assert.NoError(t, running.Crash())
}
