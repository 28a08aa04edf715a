package test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/internal/sandbox"
)

// mixed deploys a workload on cpu and Prometheus, and waits until it has the count that the higher of the two calls for.
func (w *world) mixed(name, kind string, cpu, requests float64) sandbox.App {
	w.Helper()
	w.box.Loads.Set(sandbox.CPU(w.ns, name), cpu)
	w.box.Loads.Set(name, requests)
	count := int(max(cpu, requests) / sandbox.PerPod)
	app := sandbox.App{Name: name, Kind: kind, Replicas: int32(count), Min: 1, Max: 9} //nolint:gosec // it is small
	app.Triggers = []string{sandbox.CPUTrigger, w.box.Loads.Query("requests", name)}
	w.deploy(app)
	w.answers("why "+name, fmt.Sprintf("At %d, which is what", count), fmt.Sprintf("%d wanted, %[1]d ready", count), "cpu is at")
	return app
}

func TestWhyOnCPUAndPrometheus(t *testing.T) {
	w := autoscaling(t)
	w.start()
	app := w.mixed("shop", "", 40, 20)

	w.box.Loads.Set(sandbox.Unready(w.ns, "shop"), 2)
	w.answers("why shop", "Held back at 4 by Pods that are not ready (2 of 4 are)", "`cpu` is at 100%")
	w.box.Loads.Set(sandbox.Unready(w.ns, "shop"), 0)

	w.box.Loads.Edit("shop", func(source *sandbox.Source) { source.Empty = true })
	w.answers("why shop", "`requests` is exactly 0 while its Pods are busy, so that source may be returning no data")
	w.box.Loads.Edit("shop", func(source *sandbox.Source) { source.Empty = false })

	w.breakSource("shop", true)
	alert := w.posted("One of its triggers fails", "cannot scale in")
	w.ask("why shop", "Cannot scale in from 4: the metric source of `requests` is failing")
	w.ask("check shop", "trigger-failing")
	w.ask("list", "a trigger fails")

	w.change("freeze shop", "holding at 4")
	w.answers("why shop", "Held at 4", "250m of cpu (50% of its request) and 200Mi of memory", "not its whole load")
	assert.NotContains(t, w.ask("status shop", "still open from earlier").Shown(), "/keda check")
	assert.NotContains(t, w.ask("tolerance shop", "it is paused").Shown(), "scales in once")
	w.change("resume shop", "is resumed", "the metric source of requests is failing")
	w.breakSource("shop", false)
	w.becomes(alert, "Resolved")
	assert.Equal(t, 4, w.replicas(app))
}

func TestADeadMetricsServerIsOneAlert(t *testing.T) {
	w := autoscaling(t)
	w.options.Config += "    metrics-missing: {settle: 6s}\n"
	w.start()
	w.mixed("quiet", "", 40, 20)
	growing := w.mixed("growing", "", 20, 60)
	w.box.Loads.Set(sandbox.CPU(w.ns, "alone"), 20)
	w.deploy(sandbox.App{Name: "alone", Replicas: 2, Min: 1, Max: 9, Triggers: []string{sandbox.CPUTrigger}, CPU: 50})
	w.answers("why alone", "At 2, which is what")

	w.breakSource(sandbox.MetricsServer, true)
	w.becomes(w.posted("metrics-server does not answer"), "and 2 more")
	w.answers("why alone", "Stuck at 2: metrics-server does not answer")
	w.answers("why growing", "Cannot scale in from 6: metrics-server does not answer")
	w.box.Loads.Set("growing", 90)
	w.awaitCount(growing, 9)
}

func TestTheMorningAfter(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"Deployment", "Rollout"} {
		t.Run(kind, func(t *testing.T) {
			w := autoscaling(t)
			w.start()
			app := w.mixed("shop", kind, 10, 20)
			w.box.Loads.Set("shop", 60)
			w.answers("history shop", "2 → 6, `requests` rose", "watching its count since")
			w.answers("list", "6 of 6 ready")
			w.box.Loads.Set("shop", 0)
			w.answers("history shop", "6 → 1, `requests` fell to 0")
			w.box.Loads.Set("shop", 40)
			w.eventually("it to grow", func() bool { return w.replicas(app) == 4 })
			w.answers("why shop", "At 4, which is what")

			w.click(oncall, w.ask("pause shop at 10", "Please confirm"), "Pause anyway")
			w.posted("holding at 10")
			w.change("pause shop at 1", "holding at 1")
			w.answers("status shop", "now 1, peak 10")
			w.ask("why shop since 12h", "10 → 1, as a pause or limit began or ended", "`requests` fell to 0", "watching its count since")

			w.bot.Stop()
			w.start()
			w.answers("history shop", "→ 6, `requests` rose", "6 → 1, the load fell", "from Events")
			w.accountFor("All Pods are ready")
		})
	}
}

// accountFor expects any number of messages with a phrase.
func (w *world) accountFor(phrase string) {
	for _, m := range w.slack.Messages() {
		if shows(m, []string{phrase}) {
			w.accounted[m.TS] = m.Shown()
		}
	}
}

func TestAPlainHPAIsExplainedAndNotSteered(t *testing.T) {
	w := autoscaling(t)
	w.grant(groupOf(w.nobody), "get, list", "")
	deployment, _, _ := strings.Cut(sandbox.App{Name: "legacy", Replicas: 3}.Manifests(), "---")
	w.apply(deployment + "---" + sandbox.HPA("legacy-cpu", "legacy", "") + sandbox.Pod("legacy", "legacy-0"))
	w.box.Loads.Set(sandbox.CPU(w.ns, "legacy"), 48)
	w.start()
	w.answers("why legacy", "HPA `"+w.ns+"/legacy-cpu`", "`cpu` is at", "2–8 replicas")
	w.ask("status hpa/legacy-cpu", "`cpu` is at")
	w.ask("limit legacy max 20", "I steer only KEDA", `kubectl -n `+w.ns+` patch hpa legacy-cpu -p '{"spec":{"maxReplicas":20}}'`)
	w.ask("pause legacy at 0", "I steer only KEDA", "scale deployment/legacy --replicas=0")
	w.ask("extend legacy by 1h", "I steer only KEDA")
	assert.NotContains(t, w.askAs(oncall, w.nobody, "why legacy -n "+w.ns, "I found no autoscaler").Shown(), "HPA")
	assert.Contains(t, w.shell(0, "why legacy"), "`cpu` is at")
	assert.Contains(t, w.shell(1, "freeze legacy"), "steers only KEDA")
}
