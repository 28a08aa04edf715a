//go:build e2e

package test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

// cappedBinary runs kedabot with 512 MiB for its data. The race detector would need more, which is why this is for make e2e.
func cappedBinary(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kedabot")
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\nulimit -d 524288\nexec "+binary+` "$@"`), 0o700)) //nolint:gosec // it is a program
	return path
}

type endless byte

func (e endless) Read(into []byte) (int, error) {
	for i := range into {
		into[i] = byte(e)
	}
	return len(into), nil
}

func aliasBomb() string {
	bomb := "a0: &a0 {name: x}\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return bomb
}

func TestManifestsBeyondTheLimits(t *testing.T) {
	program := cappedBinary(t)
	const head = "apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {name: a}\n"
	for complaint, input := range map[string]io.Reader{
		"larger than 64 MiB":  endless('a'),
		"lines or entries":    strings.NewReader("[" + strings.Repeat("a,", 20_000_000) + "]"),
		"over 500000":         strings.NewReader(strings.Repeat("- ", 20_000_000)),
		"exceeded max depth":  strings.NewReader(strings.Repeat("[", 100_000)),
		"by more than 64 MiB": strings.NewReader(head + aliasBomb() + "spec: {triggers: *a29}"),
		"a list of at most":   strings.NewReader(head + "spec: {triggers: [" + strings.Repeat("{type: cron},", 100_000) + "]}"),
		"its aliases expand": strings.NewReader(head + "t: &t {type: " + strings.Repeat("x", 100_000) +
			"}\nspec: {triggers: [" + strings.Repeat("*t,", 100_000) + "]}"),
		"more than 200000 documents": strings.NewReader(strings.Repeat("---\n", 15_000_000)),
	} {
		command := exec.CommandContext(t.Context(), program, "check", "-")
		// The Makefile sets GOGC for the compiler. Inherited, it would let the heap grow to five times what is in use.
		command.Env, command.Stdin = []string{}, input
		output, _ := command.CombinedOutput()
		assert.Equal(t, 2, command.ProcessState.ExitCode())
		assert.Contains(t, string(output[:min(len(output), 500)]), complaint)
	}
}

func TestRequestsBeyondTheLimits(t *testing.T) {
	w := newWorldApart(t, sandbox.Options{})
	w.options.Binary, w.options.HTTP, w.options.Config = cappedBinary(t), true, aliasBomb()
	w.refusesToStart("a29: there is no such setting")
	w.options.Config = strings.Repeat("#", 2<<20)
	w.refusesToStart("is larger than")

	for i := range api.MaxTargets + 1 {
		w.apply(strings.Replace(sandbox.ScaledJob(fmt.Sprint("job-", i), 1), "metadata: {",
			"metadata: {annotations: {"+keda.Paused+`: "true"}, `, 1))
	}
	w.options.Config = "alerts: {rules: {pause-blocked: {enabled: false}}}"
	w.start()
	w.ask("resume --all", "covers 501 autoscalers", "can change 500")
	w.ask("freeze "+strings.Repeat("a ", 3000), "That is too long")

	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, w.bot.URL+"/slack/commands",
		io.LimitReader(endless('a'), 1<<20+1))
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Equal(t, http.StatusRequestEntityTooLarge, response.StatusCode)

	// While Slack holds up the answers, someone's commands pile up. They begin four a second.
	w.slack.Inject(fakeslack.Response, 32, fakeslack.Fault{Delay: 8 * time.Second})
	for range 129 {
		w.sendAs(lead, w.ops, "help")
	}
	w.replied("too many requests at once")
	w.ask("whoami", "Kubernetes user")
	for range 128 {
		w.replied("Pause, freeze, limit and resume")
	}
}
