package test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
)

// autoscaling is a world whose workloads follow their load. Its alerts come at once, and call on a user group.
func autoscaling(t *testing.T) *world {
	t.Helper()
	w := newWorldApart(t, sandbox.Options{Autoscaling: true})
	w.options.Config = "alerts:\n  routes: [{channel: " + w.ops + ", mention: " + sre + "}]\n  settle: 3s\n  rules:\n"
	for _, rule := range []string{"adapter-down", "operator-down", "not-ready", "trigger-failing"} {
		w.options.Config += "    " + rule + ": {settle: 6s}\n"
	}
	return w
}

// loaded deploys a workload with a trigger "queue", and waits until it follows its load.
func (w *world) loaded(name string, load float64, more ...string) sandbox.App {
	w.Helper()
	w.box.Loads.Set(name, load)
	app := sandbox.App{Name: name, Replicas: 1, Min: 1, Max: 9, Triggers: append([]string{w.box.Loads.Trigger("queue", name)}, more...)}
	w.deploy(app)
	w.awaitCount(app, int(load/sandbox.PerPod))
	return app
}

func (w *world) awaitCount(app sandbox.App, count int) {
	w.Helper()
	w.eventually(fmt.Sprint(app.Name, " to have ", count, " ready"), func() bool {
		deployment, err := w.box.Client.AppsV1().Deployments(w.ns).Get(w.Context(), app.Name, metav1.GetOptions{})
		return err == nil && int(*deployment.Spec.Replicas) == count && int(deployment.Status.ReadyReplicas) == count
	})
}

// answers asks until the answer has the phrases, since the controllers take their time.
func (w *world) answers(text string, phrases ...string) {
	w.Helper()
	w.eventually(fmt.Sprintf("%q to answer %q", text, phrases), func() bool { return w.answersNow(text, phrases...) })
}

func (w *world) answersNow(text string, phrases ...string) bool {
	w.Helper()
	found := shows(w.ask(text), phrases)
	if !found {
		time.Sleep(time.Second) // a question at every tick would be a flood
	}
	return found
}

func (w *world) breakSource(name string, broken bool) {
	w.box.Loads.Edit(name, func(source *sandbox.Source) { source.Broken = broken })
}

func TestWhyAgreesWithTheHPA(t *testing.T) {
	w := autoscaling(t)
	w.start()
	app := w.loaded("checkout", 40)
	w.answers("why checkout", "At 4, which is what the load calls for: `queue` is 40, at 10 for each Pod", "4 wanted, 4 ready",
		"out once queue is above 44", "in once queue is down to 30", "→ 4")

	// The points that it has named are those at which the HPA acts.
	stays := func(load float64, count int, phrase string) {
		w.box.Loads.Set("checkout", load)
		w.eventually("the HPA to see it", func() bool {
			metrics := keda.MetricsOf(w.hpa("checkout"))
			return metrics[0].Value != nil && *metrics[0].Value == load
		})
		assert.EqualValues(t, count, w.hpa("checkout").Status.DesiredReplicas)
		w.answers("why checkout", phrase)
	}
	if w.box.RealKEDA { // the stand-in has no tolerance
		stays(43.9, 4, "At 4, since the load is within its tolerance")
	}
	stays(31, 4, "At 4, which is what the load calls for")
	w.box.Loads.Set("checkout", 30)
	w.awaitCount(app, 3)
	w.box.Loads.Set("checkout", 33.1)
	w.awaitCount(app, 4)

	w.box.Loads.Set("checkout", 370)
	w.awaitCount(app, 9)
	w.answers("why checkout", "📈", "Wants 37, capped at 9 since <!date", "`queue` is 370, at 10 for each Pod")
	w.answers("list", "📈", "at its maximum · 9 of 9 ready")
	w.answers("check checkout", "calls for about 37 replicas")
	w.click(oncall, w.ask("status checkout", "Wants 37, capped at 9"), "Why?")
	w.replied("Wants 37", "Last rescales")

	w.change("freeze checkout", "holding at 9")
	w.answers("why checkout", "Held at 9 by a pause.", "KEDA measures nothing during such a pause")
}
