package test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/internal/sandbox"
)

// confirm agrees to a preview, which then goes away.
func (w *world) confirm(text string, phrases ...string) {
	w.Helper()
	w.click(oncall, w.ask(text, phrases...), "Confirm")
}

func TestABulkFreezeAndItsUndo(t *testing.T) {
	w := newWorld(t)
	w.deploy(append(apps("app", 5), sandbox.App{Name: "idle", Max: 4, Load: sandbox.Idle})...)
	w.deployJob("reports")
	w.grant(groupOf(w.nobody), "resume, freeze", "app-000, app-001, app-002, app-003, idle")
	w.apply(sandbox.Binding(w.nobody, "kedabot-viewer"))
	w.start()
	w.sendAs(lead, w.ops, "pause app-000 at 3")
	w.posted("holding at 3")
	w.fight("app-001")

	preview := w.askAs(oncall, w.nobody, "freeze --all -n "+w.ns+" for 1h because outage",
		"freeze of 3 autoscalers", "Nothing has changed yet",
		"app-000` already paused · by lead", "app-004` refused · you need the verb `freeze`",
		"it is at zero", "would stop its work", "now 2, peak 2")
	assert.Empty(t, w.holds("app-002"))
	stolen := w.press(oncall, preview, "Confirm")
	stolen.Click.User.ID, stolen.Click.Container.Ephemeral = lead, false
	w.deliver(stolen)
	w.replied("Only whoever made a request")

	w.deploy(sandbox.App{Name: "latecomer", Replicas: 1, Min: 1, Max: 2})
	w.click(oncall, preview, "Confirm")
	batch := w.posted("2 done", "1 blocked", "1 refused", "1 already paused", "2 skipped", "app-001-cpu also scales")
	assert.Empty(t, w.holds("latecomer"), "it was not in the preview")

	// The undo leaves alone what somebody has changed since, and what was never part of it.
	w.change("pause app-002 at 4", "holding at 4")
	w.click(oncall, batch, "Undo: resume these")
	w.posted("resume of 1 autoscaler", "1 done", "app-003")
	assert.Equal(t, []string{"paused-replicas=3", "paused-replicas=4", ""},
		[]string{w.holds("app-000"), w.holds("app-002"), w.holds("app-003")})
}

func TestWaysToNameMany(t *testing.T) {
	w := newWorld(t)
	w.deploy(apps("app", 3)...)
	w.patch("app-001", `{"metadata":{"labels":{"tier":"gold"}}}`)
	other := w.neighbour()
	other.deploy(apps("app", 1)...)
	other.apply(sandbox.Binding(w.ops, "kedabot-operator"))
	w.options.Config = "channels: {" + w.ops + ": {namespace: " + w.ns + "}}"
	w.start()
	for command, answer := range map[string]string{
		"freeze --all":                      "freeze of 3",
		"freeze --all -A":                   "freeze of 4",
		"freeze app-000 -A":                 "freeze of 2",
		"pause app-000 app-001 app-* at 0":  "pause at 0 of 3",
		"freeze " + other.ns + "/*":         "freeze of 1",
		"freeze -l tier=gold":               "freeze of 1",
		"freeze nothing-*":                  "matches nothing",
		"freeze app-000 database migration": "A reason goes after `because`",
		"resume --all":                      "Nothing that you may see there is paused",
	} {
		w.ask(command+" --dry-run", answer)
	}
	w.askAs(oncall, w.nobody, "freeze --all -n "+w.ns, "You need the verb `freeze`")
	w.askAs(oncall, w.viewers, "freeze --all", "You need the verb `freeze`")
	assert.Empty(t, w.operations())

	w.sendAs(lead, w.ops, "freeze app-000")
	w.posted("holding")
	w.ask("resume --all", "Nothing to change", "made by lead")
}

func TestAFreezeAfterADropOffersThePeak(t *testing.T) {
	w := newWorld(t)
	w.deploy(checkout(), sandbox.App{Name: "cart", Replicas: 9, Min: 2, Max: 20})
	w.start()
	w.redeploy("hpa", "checkout", 3)
	w.redeploy("hpa", "cart", 4)
	w.ask("status cart", "now 4, peak 9", "that I have been watching", "`at peak`", "`--only scale-in`")

	frozen := w.change("freeze checkout", "holding at 3", "now 3, peak 7")
	w.grant(groupOf(w.nobody), "get, resume, freeze", "")
	w.askAs(oncall, w.nobody, "pause checkout at peak", "You need the verb `pause`")
	w.click(oncall, frozen, "Hold at peak")
	w.posted("holding at 7")

	if w.refusesOneDirection("cart") {
		return
	}
	w.confirm("freeze cart*", "now 4, peak 9")
	w.click(oncall, w.posted("1 done", "1 of them dropped"), "Only stop scale-in")
	w.posted("will not scale in")
	w.confirm("pause cart* at peak", "pause at 9")
	w.click(oncall, w.posted("holding at 9"), "Undo")
	w.posted("will not scale in", "1 done")
}

func TestUndoCoversWhatTheBatchsButtonsChanged(t *testing.T) {
	w := newWorld(t)
	w.deploy(checkout(), sandbox.App{Name: "cart", Replicas: 2, Min: 2, Max: 20})
	w.start()
	w.redeploy("hpa", "checkout", 3)
	w.ask("freeze cart zz*", "`zz*` matches nothing")
	w.confirm("freeze cart checkout", "now 3, peak 7")
	batch := w.posted("2 done")
	w.click(oncall, batch, "Hold at peak")
	w.posted("holding at 7")
	w.click(oncall, batch, "Undo: resume these")
	w.posted("resume of 2", "2 done")
	assert.Empty(t, w.pauses())
}

func TestABulkFreezeTakesOverFromAWindow(t *testing.T) {
	w := running(t)
	w.storeWindow("w-night", "checkout", 3, time.Now(), time.Hour)
	w.posted("holding at 3")
	w.ask("status checkout", "by the window `w-night`", "open now")
	w.ask("resume --all", "Nothing to change", "the window `w-night` holds it")
	w.confirm("freeze --all for 2h", "overrides the pause at 3 by the window")
	w.posted("1 done")
	assert.Len(t, w.pauses(), 2)

	w.fight("checkout")
	w.ask("schedule add checkout at 0 --cron @daily for 1h", "could not start", "checkout-cpu also scales")
}
