package test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
)

// overdue is an age at which an hour's pause is due, and so is the reminder after one that was just sent.
const overdue = 61 * time.Minute

// minutesLeft is how long a pause has left, by the annotation on its object.
func (w upgraded) minutesLeft(name string) float64 {
	w.Helper()
	until, err := time.Parse(time.RFC3339, w.annotation(name, "until"))
	require.NoError(w, err)
	return time.Until(until).Minutes()
}

// requireResumed checks that no annotation and no Pause is left.
func (w upgraded) requireResumed(names ...string) {
	w.Helper()
	for _, name := range names {
		require.Empty(w, w.scaler(keda.ScaledObject, name).Annotations, name)
	}
	w.awaitRecords("Pause", 0)
}

func TestUpgradeRepeatsAndChangesNothing(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob(filepath.Join(releases, "*", "*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(strings.TrimPrefix(path, releases+"/"), func(t *testing.T) {
			w := newWorld(t)
			w.deploy(sandbox.App{Name: "witness", Replicas: 2, Min: 1, Max: 4})
			w.patch("witness", `{"metadata":{"labels":{"owner":"tests"}}}`) // the example validator asks for one
			w.load(path, 0)
			before := w.holdsBesides("witness")
			w.start()

			// By this reminder, the leader has been through the old records, and any alert has settled.
			w.change("freeze witness for 5s", "witness` is holding")
			w.posted("time is up", "witness")
			assert.Equal(t, before, w.holdsBesides("witness"))
		})
	}
}

// holdsBesides returns the annotations and bounds of every other ScaledObject.
func (w *world) holdsBesides(name string) map[string]string {
	w.Helper()
	list, err := w.keda().Scalers(keda.ScaledObject, w.ns).List(w.Context(), metav1.ListOptions{})
	require.NoError(w, err)
	holds := map[string]string{}
	for _, scaler := range list.Items {
		holds[scaler.Name] = fmt.Sprint(scaler.Annotations, scaler.Bounds())
	}
	delete(holds, name)
	return holds
}

func TestUpgradeResumeOnAReminder(t *testing.T) {
	afterUpgrade(t, "reminded", 0, func(w upgraded) {
		w.click(oncall, w.old("time is up"), "Resume")
		w.posted("is resumed")
		w.requireResumed("checkout")
		w.becomes(w.old("time is up"), "Answered")
		w.becomes(w.old("holding at 3"), "is over")
	})
}

func TestUpgradeExtendAndTakeOver(t *testing.T) {
	afterUpgrade(t, "reminded", 0, func(w upgraded) {
		reminder := w.old("time is up")
		w.click(oncall, reminder, "Extend 1h")
		w.posted("extended")
		assert.InDelta(w, 60, w.minutesLeft("checkout"), 2)
		w.becomes(reminder, "Answered")

		w.click(lead, w.old("holding at 3"), "Take over")
		w.posted("took over")
		assert.Contains(w, w.annotation("checkout", "paused-by"), lead)
		assert.Equal(w, "paused-replicas=3", w.holds("checkout"))
	})
}

func TestUpgradeRemindersGoOn(t *testing.T) {
	afterUpgrade(t, "reminded", overdue, func(w upgraded) {
		assert.ElementsMatch(w, []string{oncall, lead, sre}, w.posted("time is up", "migration").Notified)
	})
}

func TestUpgradeAnExtendedPauseComesDue(t *testing.T) {
	afterUpgrade(t, "extended", 2*time.Hour+overdue, func(w upgraded) {
		assert.ElementsMatch(w, []string{oncall, lead}, w.posted("time is up", "checkout").Notified)
		assert.Equal(w, "paused=true", w.holds("checkout"))
	})
}

func TestUpgradeAnAdoptedPauseComesDue(t *testing.T) {
	afterUpgrade(t, "adopted", overdue, func(w upgraded) {
		assert.Equal(w, []string{oncall}, w.posted("time is up", "paused at 4").Notified)
		w.click(oncall, w.old("adopted by"), "Resume")
		w.posted("is resumed")
		w.requireResumed("checkout")
	})
}

func TestUpgradeAPauseHeldAgainComesDue(t *testing.T) {
	afterUpgrade(t, "held-again", overdue, func(w upgraded) {
		assert.Equal(w, []string{oncall}, w.posted("time is up").Notified, "holding it again did not change its owner")
		w.click(oncall, w.old("holding at 3"), "Resume")
		w.posted("is resumed")
		w.requireResumed("checkout")
	})
}

func TestUpgradeResumeOnABatchsReminder(t *testing.T) {
	afterUpgrade(t, "batch-reminded", 0, func(w upgraded) {
		w.click(oncall, w.old("time is up"), "Resume")
		w.posted("resume of 2", "2 done")
		w.requireResumed("app-000", "app-001")
	})
}

func TestUpgradeUndoOfABatch(t *testing.T) {
	afterUpgrade(t, "batch-reminded", 0, func(w upgraded) {
		w.click(oncall, w.old("2 done"), "Undo: resume these")
		w.posted("resume of 2", "2 done")
		w.requireResumed("app-000", "app-001")
	})
}

func TestUpgradeUndoOfAResumedBatch(t *testing.T) {
	afterUpgrade(t, "batch-resumed", 10*time.Minute, func(w upgraded) {
		w.click(oncall, w.old("resume of 2"), "Undo")
		w.click(oncall, w.replied("Please confirm"), "Confirm")
		w.posted("2 done")
		for _, name := range []string{"app-000", "app-001"} {
			assert.Equal(w, "paused-replicas=3", w.holds(name))
			assert.Equal(w, "outage", w.annotation(name, "reason"))
			assert.InDelta(w, 50, w.minutesLeft(name), 3)
		}
	})
}

func TestUpgradeOpenQuestionsAreConfirmed(t *testing.T) {
	afterUpgrade(t, "questions", 0, func(w upgraded) {
		w.click(oncall, w.old("pause at 30"), "Pause anyway")
		w.posted("holding at 30")
		assert.Equal(w, "paused-replicas=30", w.holds("checkout"))

		w.click(oncall, w.old("freeze of 2"), "Confirm")
		w.posted("2 done")
		assert.Equal(w, []string{"paused=true", "paused=true"}, []string{w.holds("app-000"), w.holds("app-001")})
	})
}

func TestUpgradeAutoResumeRestoresTheReplacedPause(t *testing.T) {
	afterUpgrade(t, "replaced", overdue, func(w upgraded) {
		w.posted("holding at 5")
		assert.Equal(w, "paused-replicas=5", w.holds("checkout"))
		assert.Equal(w, "load test", w.annotation("checkout", "reason"))
		assert.InDelta(w, 179, w.minutesLeft("checkout"), 3)
	})
}

func TestUpgradeAnOpenWindowEnds(t *testing.T) {
	afterUpgrade(t, "window", overdue, func(w upgraded) {
		w.posted("is resumed")
		w.requireResumed("checkout")
		w.awaitRecords("Schedule", 1)
		w.ask("schedule list", "0 20 * * 1-5")
	})
}

func TestUpgradeAnAlertResolvesInItsOldMessage(t *testing.T) {
	afterUpgrade(t, "alert", 0, func(w upgraded) {
		alert := w.old("Will never scale out")
		w.click(oncall, alert, "Re-check")
		w.replied("still there")
		w.patch("api", `{"spec":{"triggers":[{"type":"cpu","metricType":"Utilization","metadata":{"value":"70"}}]}}`)
		w.becomes(alert, "Resolved")
		w.awaitRecords("Alert", 1)
	})
}

func TestUpgradeSilence(t *testing.T) {
	afterUpgrade(t, "alert", 0, func(w upgraded) {
		alert := w.old("Will never scale out")
		w.click(oncall, alert, "Silence")
		assert.Empty(w, w.submit(oncall, map[string]string{"for": "2h", "reason": "limits rise"}))
		w.awaitRecords("Silence", 1)
		w.becomes(alert, "Silenced by")
	})
}

func TestUpgradeUnsilence(t *testing.T) {
	afterUpgrade(t, "silence", 0, func(w upgraded) {
		alert := w.old("Silenced by")
		w.click(oncall, alert, "Unsilence")
		w.awaitRecords("Silence", 0)
		w.await([]string{"ended the silence"}, func(m message) bool { return m.TS != alert.TS }) // it may be private or public
		w.eventually("the alert to offer Silence", func() bool { return slices.Contains(labelsOf(w.becomes(alert)), "Silence") })
	})
}

func TestUpgradeTroubleResolvesInItsOldMessage(t *testing.T) {
	afterUpgrade(t, "trouble", 0, func(w upgraded) {
		w.becomes(w.old("bad edit"), "Resolved")
		w.awaitRecords("Operation", 0)
	})
}

func TestUpgradeAReminderResumesOnlyTheMemberThatItNames(t *testing.T) {
	afterUpgrade(t, "batch-extended-apart", 0, func(w upgraded) {
		w.click(oncall, w.old("time is up", "app-001"), "Resume")
		w.posted("resume", "app-001")
		assert.Empty(w, w.holds("app-001"))
		require.Equal(w, "paused=true", w.holds("app-000"), "it was extended, and the reminder does not name it")
		w.awaitRecords("Pause", 1)
	})
}
