package test

import (
	"strings"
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

func TestPauseRemindResume(t *testing.T) {
	t.Parallel()
	for name, overHTTP := range map[string]bool{"socket": false, "http": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.options.HTTP = overHTTP
			w.deploy(checkout())
			w.start()
			before := w.scaler(keda.ScaledObject, "checkout")

			change := w.change("pause checkout at 0 for 5s because migration", "holding at 0 (was 7)",
				"No Pods left", "<@"+oncall+">", "<!date^", "Reason: migration")
			assert.Equal(t, w.ops, change.Channel)
			assert.Contains(t, change.Earlier[0].Shown(), "pause at 0 requested")
			assert.Equal(t, 0, w.replicas(checkout()))
			assert.Nil(t, w.hpa("checkout"))

			require.Len(t, w.pauses(), 1)
			record, paused := w.pauses()[0], w.scaler(keda.ScaledObject, "checkout")
			assert.Equal(t, "local-"+string(paused.UID), record.Name)
			assert.Equal(t, api.Person{User: oncall, Name: "oncall", Channel: w.ops}, record.Spec.Owner)
			assert.Equal(t, 5*time.Second, record.Spec.Until.Sub(record.Spec.Since.Time))
			assert.Equal(t, map[string]string{
				keda.PausedReplicas:     "0",
				"kedabot.dev/paused-by": "oncall (slack:user:U0ONCALL)",
				"kedabot.dev/reason":    "migration",
				"kedabot.dev/previous":  "7",
				"kedabot.dev/until":     record.Spec.Until.UTC().Format(time.RFC3339),
				"kedabot.dev/operation": record.Spec.Operation,
			}, paused.Annotations)
			assert.Equal(t, paused.Annotations, record.Spec.Written)
			assert.Equal(t, "kedabot", paused.PauseWriter().Manager)
			assert.Equal(t, before.Generation, paused.Generation, "the spec is untouched")

			reminder := w.posted("time is up", "still paused at 0", "Reason: migration")
			assert.Equal(t, []string{oncall}, reminder.Notified)
			assert.Empty(t, reminder.Thread)

			w.click(oncall, reminder, "Resume")
			w.posted("is resumed: its HPA is back, and it is at 2 replicas")
			assert.Empty(t, w.becomes(change, "is over", "<@"+oncall+"> lifted it").Buttons())
			assert.Empty(t, w.becomes(reminder, "Answered").Buttons())
			assert.Empty(t, w.scaler(keda.ScaledObject, "checkout").Annotations)
			assert.Empty(t, w.pauses())

			require.Len(t, w.events("PausedFromSlack"), 1)
			event := w.events("PausedFromSlack")[0]
			assert.Equal(t, paused.UID, event.InvolvedObject.UID)
			assert.Regexp(t, `^Autoscaling paused at 0 by oncall \(slack:user:U0ONCALL\) from channel C\w+ until \S+: migration$`, event.Message)
			assert.Len(t, w.events("ResumedFromSlack"), 1)
			assert.Equal(t, []logLine{
				{Msg: "changed", User: oncall, Channel: w.ops, Namespace: w.ns, Name: "checkout", Change: "paused at 0", Reason: "migration"},
				{Msg: "changed", User: oncall, Channel: w.ops, Namespace: w.ns, Name: "checkout", Change: "resumed"},
			}, w.logged("changed"))
		})
	}
}

func TestEachModeReplacesTheLast(t *testing.T) {
	w := running(t)
	if w.refusesOneDirection("checkout") {
		return
	}
	var last message
	for _, step := range []struct{ text, says, holds string }{
		{"freeze checkout", "holding at 7", "paused=true"},
		{"pause checkout at 3", "holding at 3 (was 7)", "paused-replicas=3"},
		{"freeze checkout --only scale-in", "will not scale in", "paused-scale-in=true"},
		{"pause checkout --only scale-out", "will not scale out", "paused-scale-out=true"},
		{"pause checkout at current", "holding at 3", "paused=true"},
	} {
		change := w.change(step.text, step.says)
		assert.Equal(t, step.holds, w.holds("checkout"), step.text)
		assert.Len(t, w.pauses(), 1)
		if last.TS != "" {
			assert.Empty(t, w.becomes(last, "replaced it").Buttons())
		}
		last = change
	}
	assert.Equal(t, map[string]string{keda.PausedScaleOut: "true"}, kedaKeys(w.pauses()[0].Spec.Before))
	w.change("resume checkout", "is resumed")
	assert.Empty(t, w.holds("checkout"))
}

func kedaKeys(annotations map[string]string) map[string]string {
	kept := map[string]string{}
	for key, value := range annotations {
		if strings.HasPrefix(key, "autoscaling.keda.sh/") {
			kept[key] = value
		}
	}
	return kept
}

func TestAnyWorkloadWithAScaleSubresource(t *testing.T) {
	w := newWorld(t)
	rollout := sandbox.App{Name: "ledger-scaler", Workload: "ledger", Kind: "Rollout", Replicas: 4, Min: 1, Max: 9}
	stateful := sandbox.App{Name: "index", Kind: "StatefulSet", Replicas: 3, Min: 1, Max: 9}
	w.deploy(rollout, stateful)
	w.start()

	w.change("pause rollout/ledger at 0", w.ns+"/ledger-scaler", "holding at 0", "No Pods left")
	assert.Equal(t, 0, w.replicas(rollout))
	w.change("pause sts/index -n "+w.ns+" at 5", "holding at 5")
	assert.Equal(t, 5, w.replicas(stateful))
	w.change("resume ledger", "is resumed, with 1 wanted, 0 ready") // nothing here makes Pods
	w.ask("pause deploy/ledger at 0", "I found no autoscaler for `deploy/ledger`")
}

func TestOwnerIsToldWhenTheLastPodHasGone(t *testing.T) {
	w := running(t)
	// A finalizer keeps a deleted Pod around, as a slow shutdown would.
	w.apply(sandbox.Pod("checkout", "checkout-a") + sandbox.Pod("checkout", "checkout-evicted") + sandbox.Pod("other", "other-a"))
	pods := w.box.Client.CoreV1().Pods(w.ns)
	patch := func(name, patch string, subresources ...string) {
		_, err := pods.Patch(t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresources...)
		require.NoError(t, err)
	}
	patch("checkout-a", `{"metadata":{"finalizers":["example.com/slow"]}}`)
	patch("checkout-evicted", `{"status":{"phase":"Failed"}}`, "status")
	require.NoError(t, pods.Delete(t.Context(), "checkout-a", metav1.DeleteOptions{}))

	change := w.change("pause checkout at 0", "holding at 0", "1 Pod still running", "checkout-a")
	w.ask("status checkout", "1 Pod still running")
	patch("checkout-a", `{"metadata":{"finalizers":null}}`)

	word := w.posted("No Pods left for")
	assert.Equal(t, []string{oncall}, word.Notified)
	assert.Equal(t, change.TS, word.Thread)
	w.becomes(change, "No Pods left")
}

func TestScaledJob(t *testing.T) {
	w := newWorld(t)
	w.deployJob("reports")
	w.apply(sandbox.Job("reports", w.scaler(keda.ScaledJob, "reports").Generation, "reports-1"))
	w.start()

	w.ask("pause reports at 0", "no replica count")
	w.ask("freeze sj/reports --only scale-in", "no replica count or direction")
	change := w.change("pause reports", "starts no new Jobs", "1 Job still running", "reports-1")
	assert.Equal(t, map[string]string{keda.Paused: "true"}, kedaKeys(w.scaler(keda.ScaledJob, "reports").Annotations))

	now := time.Now().UTC().Format(time.RFC3339)
	_, err := w.box.Client.BatchV1().Jobs(w.ns).Patch(t.Context(), "reports-1", types.MergePatchType,
		[]byte(`{"status":{"startTime":"`+now+`","completionTime":"`+now+
			`","conditions":[{"type":"SuccessCriteriaMet","status":"True"},{"type":"Complete","status":"True"}]}}`), metav1.PatchOptions{}, "status")
	require.NoError(t, err)
	assert.Equal(t, []string{oncall}, w.posted("No Jobs or Pods left for").Notified)

	w.click(oncall, change, "Resume")
	w.posted("is resumed: it may start Jobs again")
	assert.Empty(t, w.scaler(keda.ScaledJob, "reports").Annotations)
}

func TestRequestedUntilObserved(t *testing.T) {
	w := newWorld(t)
	w.options.Config = "confirmTimeout: 3s"
	w.deploy(checkout())
	lift := w.forbid("apps", "deployments/scale", "no scaling today", func() error {
		_, err := w.box.Client.AppsV1().Deployments(w.ns).Patch(t.Context(), "checkout", types.MergePatchType,
			[]byte("{}"), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}, "scale")
		return err
	})
	w.start()

	// From 2.20, KEDA reports Paused at once, though it cannot scale.
	change := w.change("pause checkout at 0", "not confirmed", "Deployment checkout is at 7, not 0.")
	assert.Equal(t, !w.olderKEDA(), w.scaler(keda.ScaledObject, "checkout").Is(keda.ConditionPaused))
	for _, earlier := range change.Earlier {
		assert.NotContains(t, earlier.Shown(), "holding")
	}
	assert.Equal(t, []string{oncall}, w.posted("has not taken effect", "is at 7, not 0").Notified)
	w.ask("status checkout", "Should be paused, but that is not confirmed", "It is paused at 0")

	lift()
	w.becomes(change, "holding at 0")
	w.posted("No Pods left for")
}

func TestAnHPAThatOptedOutDefeatsThePause(t *testing.T) {
	w := newWorld(t)
	w.options.Config = "confirmTimeout: 2s"
	w.deploy(checkout())
	w.apply(sandbox.HPA("checkout-cpu", "checkout", `validations.keda.sh/hpa-ownership: "false"`))
	w.start()

	w.change("freeze checkout", "not confirmed", "The HPA checkout-cpu is not KEDA's")
	w.posted("has not taken effect")
}

func TestPausingAgainUndoesAManualScale(t *testing.T) {
	w := running(t)
	w.change("pause checkout at 3", "holding at 3")
	// KEDA looks once more when it hears that its HPA has gone, and would put the count back. This waits until it is past that.
	w.deploy(sandbox.App{Name: "later", Replicas: 1, Min: 1, Max: 2})
	require.NoError(t, w.workload(checkout()).Scale(t.Context(), 9))
	w.posted("was scaled to 9")
	w.ask("status checkout", "no longer holds at 3", "is at 9, not 3")

	w.change("pause checkout at 3", "holding at 3 (was 9)")
	assert.Equal(t, 3, w.replicas(checkout()))
}

func TestDryRunChangesNothing(t *testing.T) {
	w := running(t)
	w.ask("pause checkout at 0 for 2h --dry-run", "would go through", "at 7 replicas now", "+ autoscaling.keda.sh/paused-replicas: 0")
	w.ask("pause checkout at 30 --dry-run", "would ask you first", "above its maxReplicaCount")
	assert.Empty(t, w.ask("pause checkout 30 --dry-run", "/keda pause checkout at 30 --dry-run").Buttons())
	w.askAs(oncall, w.viewers, "freeze checkout --dry-run", "You need the verb `freeze`")
	w.fight("checkout")
	w.ask("freeze checkout --dry-run", "would fail", "checkout-cpu")

	assert.Empty(t, w.scaler(keda.ScaledObject, "checkout").Annotations)
	assert.Empty(t, w.operations())
	assert.Empty(t, w.events("PausedFromSlack"))
}
