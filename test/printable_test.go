package test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

// unruly clears the screen in two ways, forges a line, and turns the rest round. tamed is how it must be printed.
const (
	unruly = "a\x1b[2J\u009b2J\nb\u202ec"
	tamed  = "a�[2J�2J b�c"
)

func assertTamed(t *testing.T, what, output string) {
	t.Helper()
	assert.Contains(t, output, tamed, what)
	assert.NotRegexp(t, `[\x1b\x{9b}\x{202e}]|\nb`, output, what)
}

func TestPeoplesTextIsPrintedHarmlessly(t *testing.T) {
	w := newWorld(t)
	w.deploy(checkout())
	w.options.Config = "channels: {" + w.ops + ": {}}"
	w.start()
	notes, err := json.Marshal(map[string]string{
		keda.Paused: "true", api.AnnotationUntil: "2099-01-01T00:00:00Z", api.AnnotationPausedBy: unruly, api.AnnotationReason: unruly,
	})
	require.NoError(t, err)
	w.patch("checkout", `{"metadata":{"annotations":`+string(notes)+`}}`)
	w.awaitRecords("Pause", 1)
	for line, status := range map[string]int{
		"why checkout": 0, "why checkout -o json": 0, "history": 0, "history -o json": 0, "history -o csv": 0,
		"pause checkout --replicas 3": 1, "resume checkout -o json": 1,
	} {
		assertTamed(t, line, w.shell(status, line))
	}

	w.editChannel(w.ops, func(channel *fakeslack.Channel) { channel.Name = unruly })
	output, _ := w.doctor()
	assertTamed(t, "doctor", output)
}

func TestFileNamesArePrintedHarmlessly(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), unruly)
	require.NoError(t, os.Mkdir(folder, 0o750))
	name, err := json.Marshal(unruly)
	require.NoError(t, err)
	manifests := strings.ReplaceAll(capped("api").Manifests(), "name: api", "name: "+strings.ReplaceAll(string(name), "\u009b", `\u009b`))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "app.yaml"), []byte(manifests), 0o600))
	for _, format := range []string{"text", "json", "sarif"} {
		stdout, _, _ := runCheck(t, "", nil, "-o", format, folder)
		assertTamed(t, format, stdout)
	}
	missing := filepath.Join(folder, "missing.yaml")
	for _, args := range [][]string{{"check", missing}, {"check", "--config", missing, folder}, {"why", "a", "--kubeconfig", missing}} {
		_, stderr, _ := run(t, binary, "", nil, args...)
		assertTamed(t, args[0], stderr)
	}
}
