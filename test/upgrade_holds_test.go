package test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/keda"
)

// Limits, holds that lie under others, warm-ups, and pauses from outside Slack.

const ownBounds = "min=2, max=20"

func (w upgraded) assertBounds(want string) {
	w.Helper()
	assert.Equal(w, want, w.bounds(keda.ScaledObject, "checkout"))
}

func TestUpgradeALimitComesDueAndPutsTheBoundsBack(t *testing.T) {
	afterUpgrade(t, "limit", overdue, func(w upgraded) {
		assert.Equal(w, []string{oncall}, w.posted("time is up", "sale").Notified)
		w.assertBounds("min=5, max=30")
		w.click(oncall, w.old("limited to 5–30"), "Resume")
		w.posted("is resumed")
		w.requireResumed("checkout")
		w.assertBounds(ownBounds)
		app := checkout()
		app.Max = 25
		require.NoError(w, w.deployPolitely(app), "the bot has given up the fields that the release took")
	})
}

func TestUpgradeALimitGivesWayToTheOneUnderIt(t *testing.T) {
	afterUpgrade(t, "limit-on-limit", overdue, func(w upgraded) {
		w.posted("still limited", "limit to at most 30")
		w.assertBounds("min=2, max=30")
		assert.InDelta(w, 179, w.minutesLeft("checkout"), 3)
		w.change("resume checkout", "is resumed")
		w.requireResumed("checkout")
		w.assertBounds(ownBounds)
	})
}

func TestUpgradeALimitComesBackAfterAPause(t *testing.T) {
	afterUpgrade(t, "limit-under-pause", overdue, func(w upgraded) {
		w.posted("still limited", "limit to at most 30")
		w.assertBounds("min=2, max=30")
		assert.Empty(w, w.holds("checkout"))
		assert.Equal(w, "sale", w.annotation("checkout", "reason"))
		assert.InDelta(w, 179, w.minutesLeft("checkout"), 3)
	})
}

func TestUpgradeTheNewestCoveredPauseThatIsStillDueComesBack(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		age                  time.Duration
		count, owner, reason string
	}{
		"the second": {overdue, "5", oncall, "backup"},
		"the first":  {3*time.Hour + overdue, "6", lead, "load test"},
	} {
		t.Run(name, func(t *testing.T) {
			afterUpgrade(t, "pauses-on-pauses", test.age, func(w upgraded) {
				w.posted("holding at " + test.count)
				assert.Equal(w, "paused-replicas="+test.count, w.holds("checkout"))
				assert.Contains(w, w.annotation("checkout", "paused-by"), test.owner)
				assert.Equal(w, test.reason, w.annotation("checkout", "reason"))
			})
		})
	}
}

func TestUpgradeEachHiddenPauseBecomesAHold(t *testing.T) {
	afterUpgrade(t, "pauses-on-pauses", 0, func(w upgraded) {
		w.eventually("a record of each", func() bool { return len(w.pauses()) == 3 })
		written := w.holds("checkout")
		w.ask("status checkout", "It has 3 holds", "backup", "load test")
		w.click(lead, w.becomes(w.old("pause at 6 is set aside"), "is overridden"), "Resume")
		w.posted("the pause at 6 is over")
		assert.Equal(w, written, w.holds("checkout"))
		w.ask("status checkout", "It has 2 holds", "backup")
	})
}

func TestUpgradeResumeAtPrevious(t *testing.T) {
	afterUpgrade(t, "offered", 0, func(w upgraded) {
		w.runPods(checkout(), 3)
		w.click(oncall, w.old("holding at 3"), "Resume at previous (7)")
		w.posted("7 wanted, 3 ready")
		assert.Equal(w, "paused-replicas=7", w.holds("checkout"))
	})
}

func TestUpgradeAWarmUpEndsWhenItsPodsAreReady(t *testing.T) {
	afterUpgrade(t, "warm-up", time.Minute, func(w upgraded) {
		assert.Equal(w, "paused-replicas=6", w.holds("checkout"))
		w.runPods(checkout(), 6)
		w.becomes(w.old("warming up"), "warmed up at 6")
		w.posted("is resumed")
		w.requireResumed("checkout")
		w.allowPodsNotices()
	})
}

// allowPodsNotices accounts for word that the Pods are ready or gone, which comes only if the bot has looked before they were.
func (w *world) allowPodsNotices() { w.allowAll("All Pods are ready", "No Pods left for") }

func TestUpgradeAnOutsidePauseIsRemindedAndResumed(t *testing.T) {
	afterUpgrade(t, "outside", overdue, func(w upgraded) {
		assert.Empty(w, w.posted("time is up", "pipeline", "migration").Notified)
		w.click(oncall, w.old("time is up"), "Resume")
		w.posted("is resumed")
		w.requireResumed("checkout")
	})
}

func TestUpgradeAnOutsidePauseIsTakenOver(t *testing.T) {
	afterUpgrade(t, "outside", 0, func(w upgraded) {
		w.click(lead, w.old("time is up"), "Take over")
		w.posted("took over")
		assert.Contains(w, w.annotation("checkout", "paused-by"), lead)
		assert.Equal(w, "paused-replicas=4", w.holds("checkout"))
	})
}

func TestUpgradeAnOutsidePauseComesBack(t *testing.T) {
	afterUpgrade(t, "outside-under-pause", overdue, func(w upgraded) {
		w.posted("holding at 4")
		assert.Equal(w, "paused-replicas=4", w.holds("checkout"))
		assert.Equal(w, "migration", w.annotation("checkout", "reason"))
		assert.InDelta(w, 179, w.minutesLeft("checkout"), 3)
	})
}

func TestUpgradeATerminalsPauseEndsByItself(t *testing.T) {
	afterUpgrade(t, "terminal", overdue, func(w upgraded) {
		w.posted("is resumed", "Automatically")
		w.requireResumed("checkout")
	})
}

func TestUpgradeTheTerminalResumesItsOldPause(t *testing.T) {
	afterUpgrade(t, "terminal", 0, func(w upgraded) {
		w.shell(0, "resume checkout")
		w.requireResumed("checkout")
	})
}

func TestUpgradeNotesStayInHistory(t *testing.T) {
	afterUpgrade(t, "notes", 0, func(w upgraded) {
		assert.Regexp(w, `(?s)outside-pause,"it was paused at 4.*outside-resume`, w.shell(0, "history app-001 -o csv"))
	})
}

func TestUpgradeAnOfferIsAccepted(t *testing.T) {
	afterUpgrade(t, "offered", 10*time.Minute, func(w upgraded) {
		w.click(lead, w.old("asks you to take over"), "Accept")
		w.posted("took over", "2 autoscalers")
		w.posted("took over", "checkout")
		w.replied("yours")
		for _, name := range []string{"app-000", "app-001", "checkout"} {
			assert.Contains(w, w.annotation(name, "paused-by"), lead)
		}
	})
}

func TestUpgradeUndoOfAPackedBatch(t *testing.T) {
	afterUpgrade(t, "packed", 10*time.Minute, func(w upgraded) {
		w.click(oncall, w.old("resume of 2"), "Undo")
		w.click(oncall, w.replied("Please confirm"), "Confirm")
		w.posted("2 done")
		for _, name := range []string{"app-000", "app-001"} {
			assert.Equal(w, "paused-replicas=3", w.holds(name))
			assert.InDelta(w, 50, w.minutesLeft(name), 3)
		}
	})
}
