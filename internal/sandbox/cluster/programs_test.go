package cluster

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/sandbox/process"
)

// crashesOnce is a shell script that keeps running from its second start on.
const crashesOnce = `if [ -e "$HOME/ran" ]; then echo again; exec /bin/sleep 600; fi; : >"$HOME/ran"; echo "panic: nil"; exit 2`

func clusterWithAShell(t *testing.T) *Cluster {
	t.Helper()
	c := &Cluster{Dir: t.TempDir(), root: t.TempDir(), latest: map[string]*process.Process{}}
	require.NoError(t, os.Mkdir(filepath.Join(c.root, ".cache"), 0o700))
	require.NoError(t, os.Symlink("/bin/sh", filepath.Join(c.root, ".cache", "sh")))
	t.Cleanup(c.Stop)
	return c
}

func readyAtOnce(context.Context) error { return nil }

func TestACrashIsReported(t *testing.T) {
	c := clusterWithAShell(t)
	require.NoError(t, c.run(t.Context(), "sh", nil, readyAtOnce, "-c", crashesOnce))
	<-c.processOf("sh").Exited()
	assert.ErrorContains(t, c.Crashes(), "panic: nil")
}

func TestAProgramThatIsKeptRunningComesBack(t *testing.T) {
	c := clusterWithAShell(t)
	require.NoError(t, c.keepRunning(t.Context(), "sh", nil, readyAtOnce, "-c", crashesOnce))
	require.Eventually(t, func() bool { return c.Log("sh") == "panic: nil\nagain\n" }, time.Minute, 10*time.Millisecond)
	assert.NoError(t, c.Crashes())
}
