//go:build e2e

package test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
)

// These need what only the real KEDA and the real HPA do.

func TestWhyNamesTheHPAsDelays(t *testing.T) {
	w := autoscaling(t)
	w.start()
	app := w.loaded("checkout", 40)
	w.patch("checkout", `{"spec":{"advanced":{"horizontalPodAutoscalerConfig":{"behavior":{
		"scaleDown":{"stabilizationWindowSeconds":600},"scaleUp":{"policies":[{"type":"Pods","value":4,"periodSeconds":600}]}}}}}}`)
	w.eventually("the behavior to reach the HPA", func() bool { return w.hpa("checkout").Spec.Behavior != nil })

	w.box.Loads.Set("checkout", 20)
	w.answers("why checkout", "Wants 2, at 4 until that has lasted for its stabilization window of 10m")
	w.box.Loads.Set("checkout", 90)
	w.awaitCount(app, 8)
	w.answers("why checkout", "Wants 9, at 8 and scaling out as fast as its policies allow")
}

func TestWhyNamesTheFallback(t *testing.T) {
	w := autoscaling(t)
	w.options.Config = ""
	w.start()
	w.box.Loads.Set("checkout", 20)
	trigger := strings.Replace(w.box.Loads.Trigger("queue", "checkout"), "{", "{metricType: AverageValue, ", 1)
	app := sandbox.App{
		Name: "checkout", Replicas: 2, Min: 1, Max: 9, Triggers: []string{trigger}, Spec: "fallback: {failureThreshold: 1, replicas: 6}",
	}
	w.deploy(app)
	w.breakSource("checkout", true)
	w.awaitCount(app, 6)
	// KEDA writes an Event only if its own poll meets a failure before the fallback starts. The HPA's requests may use those up.
	w.eventually("why to give the error, or to say where it is", func() bool {
		detail := "Its operator's log has it"
		if len(w.events("KEDAScalerFailed")) > 0 {
			detail = "HTTP 503"
		}
		return w.answersNow("why checkout", "On its fallback at 6, and not on the real load", detail)
	})
	assert.NotContains(t, w.ask("list").Shown(), "▶️")
}

func TestAScaledJobStopsAtEachPause(t *testing.T) {
	w := autoscaling(t)
	jobs := func(name string) int {
		list, err := w.box.Client.BatchV1().Jobs(w.ns).List(t.Context(), metav1.ListOptions{LabelSelector: keda.JobOwnerLabel + "=" + name})
		require.NoError(t, err)
		return len(list.Items)
	}
	w.box.Loads.Set("work", 0)
	for _, name := range []string{"reports", "witness"} {
		w.apply(sandbox.ScaledJob(name, 9))
		patch, err := yaml.YAMLToJSON(fmt.Appendf(nil, "spec: {pollingInterval: 1, triggers: [%s]}", w.box.Loads.Trigger("queue", "work")))
		require.NoError(t, err)
		require.NoError(t, w.tryPatch(keda.ScaledJob, name, string(patch)))
	}
	w.eventually("KEDA to take it up", func() bool { return w.scaler(keda.ScaledJob, "reports").Is(keda.ConditionReady) })
	w.start()

	// A resume often leaves Paused true, which an older KEDA takes for a loop that has stopped.
	for range 3 {
		w.change("pause reports", "starts no new Jobs")
		w.change("resume reports", "is resumed")
	}
	w.change("pause reports", "starts no new Jobs")
	for _, count := range []int{2, 4} {
		w.box.Loads.Set("work", float64(count*sandbox.PerPod))
		w.eventually("the other one to start Jobs", func() bool { return jobs("witness") >= count })
	}
	assert.Zero(t, jobs("reports"))
	w.answers("why witness", "Starts Jobs, and runs", "of at most 9")
}
