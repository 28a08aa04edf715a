package test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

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
