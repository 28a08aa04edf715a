package bot

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
)

// failWith has KEDA call an app not ready.
func (r *rig) failWith(app, message string) {
	r.cluster.SetRules(fakecluster.Rules{Ignores: []string{app}})
	r.cluster.Patch("scaledobjects", app, "keda", `{"status":{"conditions":[{"type":"Ready","status":"False","message":"`+message+`"}]}}`)
	time.Sleep(3 * time.Minute)
}

func TestKEDAsComplaintIsNeverQuoted(t *testing.T) {
	play(t, alerting, one(), func(r *rig) {
		r.failWith("cart", "dial amqp://app:hunter2: connection refused")
		r.saw("KEDA cannot run it", "Cause: connection refused", "kubectl -n shop describe scaledobject cart")
		for _, command := range []string{"why cart", "status cart", "check cart", "freeze cart", "history cart"} {
			r.send(oncall, command)
		}
		r.neverSaw("hunter2")
		assert.NotContains(r, r.logged(), "hunter2")
	})
}

func TestAQuoteThatAnEarlierReleaseStoredIsRemoved(t *testing.T) {
	const quoting = `"KEDA reports it as not ready, so it may not be scaled. KEDA says: password: hunter2"`
	for name, meanwhile := range map[string]func(*rig){
		"it stands": func(*rig) {},
		"it cannot be judged": func(r *rig) {
			r.cluster.Patch("scaledobjects", "cart", "kubectl", `{"metadata":{"annotations":{"autoscaling.keda.sh/paused":"true"}}}`)
		},
		"it has closed": func(r *rig) {
			r.cluster.Patch("scaledobjects", "cart", "keda", `{"status":{"conditions":[{"type":"Ready","status":"True"}]}}`)
			time.Sleep(3 * time.Minute)
			r.saw("Resolved")
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, alerting, one(), func(r *rig) {
				r.failWith("cart", "password: hunter2")
				meanwhile(r)
				stored := fakecluster.List[api.Alert](r.cluster, "alerts")
				require.Len(r, stored, 1)
				r.live()[0].stop()
				r.cluster.Patch("alerts", stored[0].Name, "kedabot", `{"spec":{"message":`+quoting+`}}`)
				for _, op := range r.operations() {
					if note := op.Spec.Note; note != nil && note.OfAlert() {
						r.cluster.Patch("operations", op.Name, "kedabot", `{"spec":{"note":{"detail":`+quoting+`}}}`)
					}
				}

				r.restart()
				time.Sleep(time.Minute)
				assert.NotContains(r, fakecluster.Get[api.Alert](r.cluster, "alerts", stored[0].Name).Spec.Message, "hunter2")
				assert.Len(r, r.showing("KEDA cannot run it"), 1)
				r.send(oncall, "history cart")
				r.saw("not-ready` opened", "it may not be scaled.")
				r.neverSaw("hunter2")
			})
		})
	}
}
