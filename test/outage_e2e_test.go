//go:build e2e

package test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/sandbox"
)

func TestTheAPIServerRestarts(t *testing.T) {
	w := newWorldApart(t, sandbox.Options{})
	w.deploy(checkout())
	w.start()
	w.change("freeze checkout", "holding at 7")
	w.ask("list", "frozen")
	deadline := time.Now().Add(4 * time.Second)
	w.dueAt(deadline)
	w.box.KillAPIServer()

	w.ask("resume checkout", "I cannot reach the cluster", "Nothing was changed", "kubectl -n "+w.ns+" annotate")
	w.ask("list", "frozen", "this is stale")
	w.askAs(oncall, w.nobody, "list", "I cannot reach the cluster", "I cannot answer")
	require.NoError(t, w.bot.Ready(t.Context()), "Slack must still reach it")
	time.Sleep(time.Until(deadline)) // it passes during the outage

	require.NoError(t, w.box.StartAPIServer(t.Context()))
	w.posted("time is up")
	assert.Equal(t, "paused=true", w.holds("checkout"), "the failed command is not applied late")
}
