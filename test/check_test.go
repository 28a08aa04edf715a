package test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/cmd/kedabot/terminal"
	"github.com/kedabot/kedabot/internal/sandbox"
)

const casesFolder = "../internal/diagnose/rules/testdata/cases"

func runCheck(t *testing.T, stdin string, env []string, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	return run(t, binary, stdin, env, append([]string{"check"}, args...)...)
}

// run gives a program nothing in its environment but env.
func run(t *testing.T, program, stdin string, env []string, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, errOut strings.Builder
	command := exec.CommandContext(t.Context(), program, args...)
	command.Env, command.Stdin, command.Stdout, command.Stderr = slices.Concat([]string{"GORACE=atexit_sleep_ms=0"}, box.BotEnv, env),
		strings.NewReader(stdin), &out, &errOut
	if err := command.Run(); err != nil {
		require.ErrorAs(t, err, new(*exec.ExitError))
	}
	return out.String(), errOut.String(), command.ProcessState.ExitCode()
}

func findingsIn(t *testing.T, output string) []terminal.Finding {
	t.Helper()
	var decoded struct{ Findings []terminal.Finding }
	require.NoError(t, json.Unmarshal([]byte(output), &decoded), output)
	return decoded.Findings
}

func TestCheckOnTheCommandLine(t *testing.T) {
	t.Parallel()
	const summary = `"summary": {"checked": 1, "files": 1, "passedOver": 0, "unreadable": 0}, "passedOver": [], "unreadable": []`
	conflict := checkout().Manifests() + sandbox.HPA("checkout-cpu", "checkout", "")

	stdout, stderr, status := runCheck(t, conflict, nil, "--output", "json", "-n", "shop", "-")
	assert.Equal(t, 1, status)
	assert.Empty(t, stderr)
	found := findingsIn(t, stdout)
	require.Len(t, found, 1)
	assert.JSONEq(t, fmt.Sprintf(`{"findings": [{"rule": "hpa-conflict", "severity": "critical", "kind": "ScaledObject", "namespace": "shop",
		"name": "checkout", "message": %q, "fix": %q, "file": "-", "line": 8}], `+summary+`}`, found[0].Message, found[0].Fix), stdout)

	stdout, _, status = runCheck(t, "", nil, "-o", "json", casesFolder+"/paused-false.yaml")
	assert.JSONEq(t, `{"findings": [], `+summary+`}`, stdout)
	assert.Equal(t, 0, status)

	stdout, _, status = runCheck(t, "", nil, casesFolder+"/cron-step-inside-tolerance.yaml")
	assert.Contains(t, stdout, "Checked 1 autoscaler: 1 info.")
	assert.Equal(t, 0, status, "info is no failure")

	stdout, stderr, status = runCheck(t, "a: b\nname: {{ .Values.name }}\n", nil, "-", "no-such-file", casesFolder+"/min-above-max.yaml")
	assert.Equal(t, 2, status)
	assert.Contains(t, stdout, "min-above-max.yaml:24: warning replica-bounds: ScaledObject default/worker")
	assert.Contains(t, stdout, "Some input could not be read.")
	assert.Contains(t, stderr, "-:2: cannot read: this is an unrendered template")
	assert.Contains(t, stderr, "no-such-file: cannot read: no such file")

	_, stderr, status = runCheck(t, "# nothing\n", nil, "-")
	assert.Equal(t, 2, status)
	assert.Contains(t, stderr, "no document")

	for _, args := range [][]string{{}, {"--nope"}, {"-o", "xml", "-"}, {"--keda-version", "latest", "-"},
		{"--cluster", "-"}, {"--cluster"}, {"--config", "nope", "-"}} {
		_, stderr, status = runCheck(t, "", nil, args...)
		assert.Equal(t, 2, status, args)
		assert.Contains(t, stderr, "kedabot: ", args)
	}
}

func TestOneSignalEndsACheck(t *testing.T) {
	t.Parallel()
	command := exec.CommandContext(t.Context(), binary, "check", "-")
	stdin, err := command.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	_, err = stdin.Write(make([]byte, 1<<20)) // more than a pipe holds, so it is reading by now
	require.NoError(t, err)
	require.NoError(t, command.Process.Signal(syscall.SIGTERM))
	require.EqualError(t, command.Wait(), "signal: terminated")
}

func TestCheckOnACluster(t *testing.T) {
	w := newWorld(t)
	w.deploy(checkout(), sandbox.App{Name: "valid", Replicas: 2, Min: 1, Max: 4})
	w.fight("checkout")
	stdout, stderr, status := runCheck(t, "", []string{"KUBECONFIG=" + w.box.AdminKubeconfig()}, "--cluster", "-n", w.ns, "-o", "json")
	assert.Equal(t, 1, status)
	assert.Empty(t, stderr)
	found := findingsIn(t, stdout)
	require.Len(t, found, 1)
	assert.Equal(t, "hpa-conflict", found[0].Rule)
	assert.Contains(t, found[0].Message, "KEDA's webhook refuses every write")
}
