//go:build e2e

package test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
)

// Limits and warm resumes, against the real KEDA and the real HPA.

func TestAWorkloadAutoscalesWithinALimit(t *testing.T) {
	w := autoscaling(t)
	w.options.Config = "allowLimits: true"
	w.start()
	app := w.loaded("checkout", 20)

	w.change("limit checkout min 5 because sale", "limited to at least 5", "5 Pods ready")
	w.answers("why checkout", "Wants 2, kept at 5 by a limit")
	w.box.Loads.Set("checkout", 80)
	w.awaitCount(app, 8)
	w.change("resume checkout", "between 1 and 9")

	w.click(oncall, w.ask("cap checkout at 4", "drop from 8 to 4"), "Limit anyway")
	w.posted("limited to at most 4")
	w.awaitCount(app, 4)
	w.answers("why checkout", "Wants 8, capped at 4 by a limit")
	w.box.Loads.Set("checkout", 20)
	w.awaitCount(app, 2)
	w.change("resume checkout", "between 1 and 9")

	w.change("schedule add checkout min 3 from now for 15s", "It starts now")
	w.posted("limited to at least 3", "By the window")
	w.awaitCount(app, 3)
	w.posted("is resumed", "is over")
	w.awaitCount(app, 2)
	w.allowPodsNotices()
}

func TestTheAlertAtTheMaximumGivesMoreRoom(t *testing.T) {
	w := autoscaling(t)
	w.options.Config += "    at-max: {severity: warning, settle: 3s}\nallowLimits: true"
	app := w.loaded("checkout", 40)
	w.box.Loads.Set("checkout", 140)
	w.awaitCount(app, 9)
	w.deployJob("reports")
	w.start()

	alert := w.posted("calls for about 14 replicas")
	w.click(oncall, alert, "Raise for 2h (to 14)")
	w.posted("limited to at most 14")
	w.awaitCount(app, 14)
	w.becomes(alert, "Resolved")

	w.change("limit reports max 2", "it may run up to 2 Jobs")
	assert.Equal(t, "max=2", w.bounds(keda.ScaledJob, "reports"))
	w.change("resume reports", "is resumed")
	assert.Equal(t, "max=5", w.bounds(keda.ScaledJob, "reports"))
}

func TestAWarmResumeWaitsForItsPods(t *testing.T) {
	w := autoscaling(t)
	w.options.Config = ""
	app := w.loaded("checkout", 60)
	w.start()
	paused := w.change("pause checkout at 0", "holding at 0", "No Pods left")
	w.apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: pods}, spec: {hard: {pods: 4}}}")
	w.eventually("the quota to count", func() bool {
		quota, err := w.box.Client.CoreV1().ResourceQuotas(w.ns).Get(t.Context(), "pods", metav1.GetOptions{})
		return err == nil && len(quota.Status.Used) > 0
	})

	w.click(oncall, paused, "Resume at previous (6)")
	warmUp := w.posted("6 wanted, 4 ready", "quota exceeded")
	w.bot.Stop()
	assert.Equal(t, "paused-replicas=6", w.holds("checkout"))
	require.NoError(t, w.box.Client.CoreV1().ResourceQuotas(w.ns).Delete(t.Context(), "pods", metav1.DeleteOptions{}))
	w.start()
	w.becomes(warmUp, "warmed up at 6")
	w.posted("is resumed")
	assert.Empty(t, w.holds("checkout"))
	assert.Equal(t, int(60/sandbox.PerPod), w.replicas(app))
	w.allowPodsNotices()
}
