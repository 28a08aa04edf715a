package test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
)

func TestARedeployIsNoticedAndHeldAgain(t *testing.T) {
	t.Parallel()
	for hold, count := range map[string]int{"pause checkout at 3": 3, "freeze checkout": 7} {
		t.Run(hold, func(t *testing.T) {
			w := running(t)
			holding := fmt.Sprint("holding at ", count)
			change := w.change(hold+" for 1h", holding)
			until := w.pauses()[0].Spec.Until
			w.redeploy("argocd-controller", "checkout", 10)
			drift := w.posted("was scaled to 10 by `argocd-controller`", "remove `replicas`")
			assert.Equal(t, []string{oncall}, drift.Notified)
			w.becomes(change, "no longer holds")
			w.ask("list", "no longer holds")

			w.click(lead, drift, "Hold again")
			w.posted(holding)
			assert.Empty(t, w.becomes(drift, "was disturbed", "held it again").Buttons())
			assert.Equal(t, count, w.replicas(checkout()))
			require.Len(t, w.pauses(), 1)
			assert.Equal(t, oncall, w.pauses()[0].Spec.Owner.User)
			assert.Equal(t, until, w.pauses()[0].Spec.Until)
		})
	}
}

func TestHoldingAgainNeedsPause(t *testing.T) {
	w := running(t)
	w.grant(groupOf(w.nobody), "get, resume, freeze", "")
	w.sendAs(oncall, w.nobody, "freeze checkout")
	w.posted("holding at 7")
	w.annotate("checkout", keda.Paused, "null")
	lost := w.posted("no longer paused")
	w.click(oncall, lost, "Hold again")
	w.replied("You need the verb `pause`")

	w.grant(groupOf(w.nobody), "get, resume, pause", "")
	w.click(oncall, lost, "Hold again")
	w.posted("holding at 7")
}

func TestWarnsOfToolsThatWouldUndoAPause(t *testing.T) {
	w := newWorld(t)
	w.deploy(apps("app", 4)...)
	const off = `{"metadata":{"annotations":{"autoscaling.keda.sh/paused":"false"}}}`
	w.patchAs("kustomize-controller", "app-000", off)
	w.patchAs("flagger", "app-001", off)
	w.annotate("app-002", "downscaler/uptime", `"Mon-Fri 08:00-18:00 UTC"`)
	w.redeploy("argocd-controller", "app-003", 2)
	w.start()
	w.change("freeze app-000", "holding", "Git owns its pause annotation (kustomize-controller)")
	w.change("freeze app-001", "holding", "spec.suspend")
	w.change("freeze app-002", "holding", "downscaler/exclude")
	w.change("freeze app-003", "holding", "manifest sets its replicas (argocd-controller)")
}

func TestAPauseMadeOutsideIsAdopted(t *testing.T) {
	w := newWorld(t)
	w.deploy(checkout(), sandbox.App{Name: "managed", Replicas: 1, Min: 1, Max: 2})
	w.patchAs("argocd-controller", "managed", `{"metadata":{"annotations":{"autoscaling.keda.sh/paused":"true"}}}`)
	w.annotate("checkout", keda.PausedReplicas, `"4"`)
	w.alerting("  rules: {paused-too-long: {settle: 2s}}")
	w.start()
	alert := w.posted("perhaps forgotten", "checkout", "kubectl-annotate")
	w.ask("list", "paused at 4 outside kedabot by `kubectl-annotate`")

	w.click(oncall, w.ask("status checkout", "outside kedabot"), "Adopt and remind me")
	w.posted("holding at 4", "adopted by")
	w.becomes(alert, "Resolved")
	w.dueAt(time.Now())
	w.posted("time is up", "still paused at 4")
}

func TestHistory(t *testing.T) {
	w := running(t)
	w.change("pause checkout at 3 for 1h because migration", "holding at 3")
	w.change("extend checkout by 1h because it is slow", "extended")
	w.change("resume checkout", "is resumed")
	require.NoError(t, w.keda().Scalers(keda.ScaledObject, w.ns).Delete(t.Context(), "checkout", metav1.DeleteOptions{}))
	assert.Regexp(t, `(?s)resumed by.*extended.*it is slow.*paused at 3 by <@`+oncall+`>.*migration`,
		w.ask("history checkout", "History").Shown())
	w.askAs(oncall, w.nobody, "history", "no history")
}

func TestHistoryIsPrunedButNeverALivePause(t *testing.T) {
	w := newWorld(t)
	w.deploy(checkout())
	w.options.Config = "history: {maxAge: 1d, maxRecords: 2}"
	w.start()
	w.change("freeze checkout for ever", "holding at 7")
	live := w.operations()[0].Name
	_, err := w.records().Operations.Patch(t.Context(), live, types.MergePatchType,
		[]byte(`{"spec":{"askedAt":"2020-01-01T00:00:00Z"}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	for _, hours := range []time.Duration{1, 2, 3, 48} {
		_, err := w.records().Operations.Create(t.Context(), &api.Operation{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("hours-%d", hours)},
			Spec:       api.OperationSpec{Action: api.ActionPause, AskedAt: metav1.NewTime(time.Now().Add(-hours * time.Hour))},
			Status:     api.OperationStatus{Phase: api.PhaseClosed},
		}, metav1.CreateOptions{})
		require.NoError(t, err)
	}
	var kept []string
	w.eventually("pruning", func() bool {
		kept = nil
		for _, op := range w.operations() {
			kept = append(kept, op.Name)
		}
		return len(kept) <= 3
	})
	assert.ElementsMatch(t, []string{live, "hours-1", "hours-2"}, kept)
}
