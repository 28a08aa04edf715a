//go:build e2e

package test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheOtherInstanceFinishesABatch(t *testing.T) {
	w := newWorld(t)
	w.deploy(apps("app", 20)...)
	direct := w.options
	p := w.intercept()
	w.start()
	preview := w.ask("freeze --all", "freeze of 20")
	w.crash(p, tripwire{method: http.MethodPatch, resource: "scaledobjects", skip: 3}, func() { w.click(oncall, preview, "Confirm") })
	w.options = direct
	w.addInstance()
	w.posted("20 done")
	assert.Len(t, w.pauses(), 20)
}

func TestABatchHasPagesAndOneReminder(t *testing.T) {
	w := newWorld(t)
	w.deploy(append(apps("app", 23), checkout())...)
	w.start()
	preview := w.ask("freeze app-* for 1h", "freeze of 23", "Page 1 of 2")
	w.click(oncall, preview, "Next page")
	w.click(oncall, w.replied("Page 2 of 2", "app-022"), "Confirm")
	batch := w.posted("23 done")
	w.click(lead, batch, "Next page")
	w.replied("Page 2 of 2", "app-022` is holding at 2")

	w.click(oncall, w.ask("status app-005", "Held at 2"), "Resume")
	w.posted("app-005` is resumed")
	require.Len(t, w.pauses(), 22)

	w.bot.Stop()
	w.dueAt(time.Now())
	w.start()
	w.click(oncall, w.posted("time is up", "22 autoscalers"), "Resume")
	resumed := w.posted("resume of 22", "22 done")
	assert.Empty(t, w.pauses())

	w.click(oncall, resumed, "Undo")
	w.click(oncall, w.replied("Please confirm the freeze of 22"), "Confirm")
	w.posted("freeze of 22", "22 done")
	w.ask("history", "and 21 more")
}
