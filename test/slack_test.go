package test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

func TestAcknowledgesBeforeItWorks(t *testing.T) {
	w := running(t)
	// The stand-in fails a delivery that is not acknowledged in three seconds.
	w.slack.Inject("users.info", 1, fakeslack.Fault{Delay: 4 * time.Second})
	w.send("freeze checkout")

	// What was acknowledged is finished, even on SIGTERM.
	w.bot.Stop()
	assert.Equal(t, 0, w.bot.ExitCode())
	w.posted("freeze requested")
	assert.Equal(t, "paused=true", w.holds("checkout"))
}

func TestLostAndRepeatedDeliveries(t *testing.T) {
	w := running(t)
	w.slack.Inject(fakeslack.Delivery, 1, fakeslack.Fault{Drop: true})
	require.ErrorIs(t, w.slack.Deliver(t.Context(), w.command(oncall, w.ops, "pause checkout at 0")), fakeslack.ErrTimeout)

	w.slack.Inject(fakeslack.Delivery, 3, fakeslack.Fault{Duplicate: true})
	change := w.change("freeze checkout", "holding at 7")
	w.ask("status checkout", "Held at 7")
	w.click(oncall, change, "Resume")
	w.posted("is resumed")
	assert.Len(t, w.operations(), 2)
}

func TestADoubleClickResumesOnce(t *testing.T) {
	w := running(t)
	change := w.change("freeze checkout", "holding at 7")
	first, second := w.press(oncall, change, "Resume"), w.press(oncall, change, "Resume")
	w.deliver(first)
	w.deliver(second)

	w.posted("is resumed")
	assert.Regexp(t, "already over|Another request paused, limited or resumed it just now", w.replied().Shown())
	assert.Len(t, w.events("ResumedFromSlack"), 1)
}

func TestWaitsOutThrottlingAndOutages(t *testing.T) {
	w := running(t)
	// The stand-in counts any call before its Retry-After as a violation.
	for _, what := range []string{"users.info", "chat.postMessage", "chat.update", fakeslack.Response} {
		w.slack.Inject(what, 1, fakeslack.Fault{Throttle: 2 * time.Second})
	}
	w.slack.Inject("chat.postMessage", 2, fakeslack.Fault{Status: http.StatusServiceUnavailable})
	w.slack.Inject("chat.update", 1, fakeslack.Fault{Code: "internal_error"})
	w.ask("status checkout", "whether it scales")
	w.change("freeze checkout", "holding at 7")
	w.replied("is stored", "Slack is not taking my posts")
}

func TestReconnects(t *testing.T) {
	w := running(t)
	connections := func(want int) func() bool { return func() bool { return w.slack.Sockets() == want } }

	w.slack.Disconnect("warning", time.Hour)
	w.eventually("a second connection beside the one that is being retired", connections(2))
	w.ask("help", "Pause, freeze, limit and resume")
	w.eventually("the retired connection to be closed", connections(1))
	w.ask("help freeze", "/keda freeze TARGET")

	w.slack.Inject(fakeslack.Greeting, 1, fakeslack.Fault{Drop: true})
	w.slack.Inject("apps.connections.open", 1, fakeslack.Fault{Status: http.StatusBadGateway})
	w.slack.CutSockets()
	w.eventually("the probe to fail", func() bool { return w.bot.Ready(t.Context()) != nil })
	w.eventually("a new connection", connections(1))
	w.change("freeze checkout", "holding at 7")
}

func TestRepliesGoOnlyToSlack(t *testing.T) {
	w := running(t)
	var calls atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer elsewhere.Close()

	request := w.command(oncall, w.ops, "status checkout")
	request.Command.Set("response_url", elsewhere.URL)
	w.deliver(request)
	w.replied("whether it scales")
	assert.Zero(t, calls.Load())
}

func TestMentionsAndHomeOverTheSocket(t *testing.T) {
	w := running(t)
	first := w.change("freeze checkout", "holding at 7")
	mention, err := w.slack.NewMention(oncall, w.ops, first.TS, "@keda extend checkout by 1h")
	require.NoError(t, err)
	w.posted("extend checkout by 1h")
	w.deliver(mention)
	assert.Equal(t, first.TS, w.posted("extended").Thread)

	w.deliver(fakeslack.NewVisit(oncall, "home"))
	w.eventually("the Home tab", func() bool { return len(w.slack.Homes()) == 1 })
	home := w.slack.Homes()[oncall]
	resume, err := fakeslack.NewHomeClick(oncall, home, home.Content().Buttons()[0].Value)
	require.NoError(t, err)
	w.deliver(resume)
	assert.Equal(t, w.ops, w.posted("is resumed").Channel)
}
