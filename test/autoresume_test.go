package test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
)

func TestAutoResume(t *testing.T) {
	w := running(t)
	w.grant(groupOf(w.nobody), "get, freeze", "")
	w.askAs(oncall, w.nobody, "freeze checkout --auto-resume", "You need the verb `resume`")

	change := w.change("pause checkout at 3 for 10s --auto-resume", "holding at 3", "auto-resume")
	warning := w.posted("I will resume", "automatically")
	w.posted("is resumed", "Automatically")
	w.becomes(change, "I lifted it automatically")
	w.becomes(warning, "Answered")
	assert.Empty(t, w.scaler(keda.ScaledObject, "checkout").Annotations)
	assert.Empty(t, w.pauses())
}

func TestAutoResumeLeavesAnotherWritersChange(t *testing.T) {
	w := running(t)
	w.change("pause checkout at 3 for 1h --auto-resume", "holding at 3")
	w.annotate("checkout", keda.PausedReplicas, `"5"`)
	w.posted("was changed outside kedabot by `kubectl-annotate`", "paused at 5")
	w.dueAt(time.Now())
	w.posted("time is up", "I did not resume", "no longer only what I wrote")
	assert.Equal(t, "paused-replicas=5", w.holds("checkout"))
}

func TestAutoResumeRemindsWhereAResumeWouldAsk(t *testing.T) {
	w := newWorld(t)
	w.deploy(sandbox.App{Name: "careful", Max: 4, Load: sandbox.Idle}, sandbox.App{Name: "bold", Max: 4, Load: sandbox.Idle})
	w.start()
	w.change("pause careful at 2 for 1h --auto-resume", "holding at 2")
	w.change("pause bold at 2 for 1h --auto-resume=always", "holding at 2")
	w.dueAt(time.Now())
	w.posted("careful", "I did not resume", "straight to zero")
	w.posted("bold` is resumed")
	assert.Equal(t, "paused-replicas=2", w.holds("careful"))
}

func TestABlockedAutoResumeKeepsAtIt(t *testing.T) {
	w := running(t)
	w.change("freeze checkout for 1h --auto-resume", "holding at 7")
	lift := w.forbid(keda.Group, "scaledobjects", "change freeze", w.writable("checkout"))
	w.dueAt(time.Now())
	w.posted("I could not resume", "I keep trying", "change freeze")
	w.ask("status checkout", "automatic resume has not happened", "change freeze")
	lift()
	w.posted("is resumed", "Automatically")
}
