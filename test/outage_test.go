package test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/sandbox"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

func TestSlackIsDownAcrossADeadline(t *testing.T) {
	w := running(t)
	w.change("freeze checkout", "holding at 7")
	w.slack.Inject("chat.postMessage", 1000, fakeslack.Fault{Status: http.StatusServiceUnavailable})
	w.slack.CutSockets()
	w.dueAt(time.Now())
	w.eventually("several tries", func() bool { return w.slack.Calls("chat.postMessage") > 4 })
	assert.Zero(t, w.pauses()[0].Status.Reminders)
	w.slack.Heal()
	w.posted("time is up")
}

func TestTheAPIServerRestarts(t *testing.T) {
	w := newWorldApart(t, sandbox.Options{})
	w.deploy(checkout())
	w.start()
	w.change("freeze checkout", "holding at 7")
	w.ask("list", "frozen")
	w.dueAt(time.Now().Add(4 * time.Second))
	w.box.KillAPIServer()

	w.ask("resume checkout", "I cannot reach the cluster", "Nothing was changed", "kubectl -n "+w.ns+" annotate")
	w.ask("list", "frozen", "this is stale")
	w.askAs(oncall, w.nobody, "list", "I cannot reach the cluster", "I cannot answer")
	require.NoError(t, w.bot.Ready(t.Context()), "Slack must still reach it")
	time.Sleep(4 * time.Second)

	require.NoError(t, w.box.StartAPIServer(t.Context()))
	w.posted("time is up")
	assert.Equal(t, "paused=true", w.holds("checkout"), "the failed command is not applied late")
}

func TestTheConfigReloads(t *testing.T) {
	w := newWorld(t)
	w.alerting("")
	w.start()
	good := w.options.Config + "channels: {" + w.ops + ": {requireReason: true}}\n"
	w.reconfigure(good)
	w.eventually("the reload", func() bool { return len(w.logged("reloaded the config file")) == 1 })
	w.ask("whoami", "needs a reason")

	w.reconfigure(good + "remindres: {}\n")
	fault := w.posted("the last good one stays in force", "line 5", "did you mean reminders?")
	w.ask("whoami", "needs a reason", "bad edit")
	w.reconfigure(good)
	w.becomes(fault, "Resolved")
}
