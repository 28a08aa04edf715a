//go:build e2e

package test

import (
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
)

func TestAOneWayPauseIsNamed(t *testing.T) {
	w := autoscaling(t)
	w.start()
	app := w.loaded("checkout", 40)
	if w.refusesOneDirection("checkout") {
		return
	}
	w.change("freeze checkout --only scale-in", "will not scale in")
	w.box.Loads.Set("checkout", 10)
	w.answers("why checkout", "Wants 1, at 4 because a pause keeps it from scaling in")
	assert.Equal(t, 4, w.replicas(app))
}

func TestAnOwnerHearsOfALoadThatTheHPAMayNotFollow(t *testing.T) {
	w := autoscaling(t)
	w.start()
	w.loaded("checkout", 30)
	if w.refusesOneDirection("checkout") {
		return
	}
	w.change("freeze checkout --only scale-out", "will not scale out")
	w.box.Loads.Set("checkout", 70)
	record := w.pauses()[0]
	record.Spec.Since.Time = record.Spec.Since.Add(-time.Hour) // the HPA has had its time to act
	_, err := w.records().Pauses.Update(t.Context(), &record, metav1.UpdateOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{oncall}, w.posted("outgrown", "The load calls for 7; it is held at 3.").Notified)
}

// KEDA keeps the scalers that it builds to answer for a paused object, and uses them for the next object of that name.
func TestLookingAtAPausedObjectLeavesNoTraceInKEDA(t *testing.T) {
	w := autoscaling(t)
	w.start()
	app := w.loaded("checkout", 40)
	w.change("freeze checkout", "holding at 4")
	w.answers("why checkout", "Held at 4 by a pause.")
	w.ask("resume checkout --dry-run", "would go through")
	w.shell(0, "why checkout")

	scalers := w.keda().Scalers(keda.ScaledObject, w.ns)
	require.NoError(t, scalers.Delete(t.Context(), "checkout", metav1.DeleteOptions{}))
	w.posted("deleted")
	w.box.Loads.Set("other", 80)
	app.Replicas, app.Triggers = 4, []string{w.box.Loads.Trigger("queue", "other")}
	_, scaledObject, _ := strings.Cut(app.Manifests(), "---")
	w.apply(scaledObject)
	w.awaitCount(app, 8)
}

func TestAFailingSourceIsOneAlert(t *testing.T) {
	w := autoscaling(t)
	w.start()
	w.box.Loads.Set("shared", 30)
	for _, name := range []string{"a", "b", "c"} {
		app := sandbox.App{Name: name, Replicas: 3, Min: 1, Max: 9, Triggers: []string{w.box.Loads.Trigger("queue", "shared")}}
		w.deploy(app)
	}
	w.box.Loads.Set("extra", 10)
	w.loaded("two", 40, w.box.Loads.Trigger("extra", "extra"))

	w.breakSource("shared", true)
	alert := w.posted("The metric source metrics-api at 127.0.0.1", "HTTP 503")
	w.becomes(alert, "and 2 more", "/a`", "/b`", "/c`")
	assert.Equal(t, []string{sre}, alert.Notified)
	w.answers("why a", "⚠️", "Stuck at 3: the metric source of `queue` is failing", "HTTP 503")
	w.breakSource("shared", false)
	w.becomes(alert, "Resolved")

	w.breakSource("extra", true)
	assert.Empty(t, w.posted("One of its triggers fails", "/two`", "cannot scale in").Notified, "it is only a warning")
	w.answers("why two", "Cannot scale in from 4: the metric source of `extra` is failing")
}

func TestADeadKEDAIsOneAlert(t *testing.T) {
	for part, title := range map[string]string{"adapter": "KEDA's metrics adapter is down", "operator": "KEDA's operator is down"} {
		t.Run(part, func(t *testing.T) {
			w := autoscaling(t)
			w.start()
			w.loaded("a", 20)
			w.loaded("b", 30)
			w.loaded("c", 20)
			w.change("freeze c", "holding at 2")
			w.box.KillKEDA(part)
			// Without an operator, the HPAs hang for a minute before they report it. A question finds it at once.
			w.answers("status a", "⚠️", "Stuck at 2: KEDA's")
			w.becomes(w.posted(title), "and 1 more")
			assert.NotContains(t, w.ask("list", title).Shown(), "▶️")
			w.ask("check", title, "and 1 more")
			w.ask("", "1 alert open", "and 1 more")
			w.ask("resume c --dry-run", "will not follow its load")
		})
	}
}

func TestASecondHPAStopsTheScaling(t *testing.T) {
	w := autoscaling(t)
	app := w.loaded("checkout", 40)
	w.start()
	w.fight("checkout")
	w.posted("neither scales")
	w.eventually("the HPA to stop", func() bool { return rules.SlimHPA(w.hpa("checkout")).Stopped() })
	w.box.Loads.Set("checkout", 80)
	w.answers("why checkout", "Stuck at 4: `checkout-cpu` targets the same workload", "calls for 8 replicas")
	assert.Equal(t, 4, w.replicas(app))
}

func TestAHoldReportsItsReadyPods(t *testing.T) {
	w := autoscaling(t)
	w.options.Config += "    pods-stuck: {settle: 2s}\n"
	w.apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: pods}, spec: {hard: {pods: 5}}}")
	w.loaded("checkout", 20)
	w.start()

	change := w.change("pause checkout at 8", "8 wanted, 5 ready", "quota exceeded")
	alert := w.posted("Pods cannot start", "8 wanted, 5 ready: quota exceeded")
	w.answers("why checkout", "Paused at 8, but only 5 ready")
	w.answers("list", "⚠️", "Pods cannot start", "5 of 8 ready")

	require.NoError(t, w.box.Client.CoreV1().ResourceQuotas(w.ns).Delete(t.Context(), "pods", metav1.DeleteOptions{}))
	assert.Equal(t, []string{oncall}, w.posted("All Pods are ready", "8 wanted, 8 ready").Notified)
	w.becomes(change, "holding at 8", "8 Pods ready")
	w.becomes(alert, "Resolved")
}

func TestAFreezeHoldsAfterPausesAtCounts(t *testing.T) {
	w := autoscaling(t)
	w.box.Loads.Set("checkout", 50)
	app := sandbox.App{
		Name: "checkout", Replicas: 5, Max: 9, Triggers: []string{w.box.Loads.Trigger("queue", "checkout")}, Spec: "cooldownPeriod: 1",
	}
	w.deploy(app)
	w.awaitCount(app, 5)
	witness := app
	witness.Name = "witness"
	w.deploy(witness)
	w.start()

	w.change("pause checkout at 5", "holding at 5")
	w.change("pause checkout at 3", "holding at 3")
	w.change("freeze checkout", "holding at 3")
	w.box.Loads.Set("checkout", 0)
	w.awaitCount(witness, 0)
	w.answers("why witness", "Idle at 0")
	assert.Equal(t, 3, w.replicas(app))
}

func TestWithoutItsNewRightsTheBotSaysWhatItCannotSee(t *testing.T) {
	w := autoscaling(t)
	w.stripBot(func(rule *rbacv1.PolicyRule) {
		if rule.Resources[0] == "events" || rule.APIGroups[0] == "external.metrics.k8s.io" {
			rule.Verbs = []string{"create"}
		}
	})
	w.loaded("checkout", 40)
	w.start()
	w.answers("why checkout", "At 4, which is what the load calls for: `queue` is about 40", "I may not list external.metrics.k8s.io")
	w.breakSource("checkout", true)
	w.posted("KEDA cannot run it")
	w.answers("why checkout", "is failing", "I may not list events")
}
