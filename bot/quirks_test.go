package bot

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/internal/keda"
)

func TestOnAnOlderKEDAAFreezeOverACountIsACount(t *testing.T) {
	play(t, "kedaVersion: 2.16.1", one(), func(r *rig) {
		r.send(oncall, "pause cart at 3")
		r.deny(ops, "pause", "patch")
		r.send(oncall, "freeze cart")
		assert.Len(r, r.showing("is holding at 3"), 1)
		r.saw("pause at 3 is over")
		r.assertHolds("cart", "at 3")
	})
}

func TestAFalseAnnotationThatGitPutsBackIsNoChange(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.send(oncall, "pause cart at 3 for 1m --auto-resume")
		r.cluster.Patch("scaledobjects", "cart", "kedabot", `{"metadata":{"annotations":{"`+keda.Paused+`":"false"}}}`)
		time.Sleep(2 * time.Minute)
		r.neverSaw("outside kedabot")
		assert.Equal(r, map[string]string{keda.Paused: "false"}, r.annotations("cart"))
	})
}

func TestFlaggersCanaryIsAskedAbout(t *testing.T) {
	play(t, "", []string{"cart", "cart-primary"}, func(r *rig) {
		r.cluster.Patch("scaledobjects", "cart-primary", "", `{"metadata":{"ownerReferences":[{"apiVersion":"flagger.app/v1beta1"}]}}`)
		r.send(oncall, "freeze cart")
		r.saw("Please confirm", "Production is scaled by cart-primary")
	})
}

func TestAJobThatStartsUnderAPauseWithdrawsItsConfirmation(t *testing.T) {
	play(t, "", nil, func(r *rig) {
		r.cluster.Put("scaledjobs", `{"apiVersion":"keda.sh/v1alpha1","kind":"ScaledJob","metadata":{"namespace":"shop","name":"reports",
			"managedFields":[{"manager":"kedabot","time":"2000-01-01T00:00:00Z","fieldsV1":{"f:`+keda.Paused+`":{}}}]},
			"spec":{"triggers":[{"type":"kafka"}]},"status":{"conditions":[{"type":"Paused","status":"True"}]}}`)
		time.Sleep(aWhile)
		r.send(oncall, "pause reports")
		change := r.saw("starts no new Jobs")
		time.Sleep(10 * time.Minute)
		r.cluster.Put("jobs", `{"metadata":{"namespace":"shop","name":"reports-x","labels":{"`+keda.JobOwnerLabel+`":"reports"}}}`)
		time.Sleep(2 * time.Minute)
		assert.Contains(r, r.now(change).Shown(), "not confirmed")
		assert.Equal(r, []string{oncall}, r.saw("has not taken effect", "started the Job reports-x").Notified)
	})
}

func TestACommandForAFluxObjectSurvivesFlux(t *testing.T) {
	play(t, "alertsOnly: true", one(), func(r *rig) {
		r.cluster.Patch("scaledobjects", "cart", "", `{"metadata":{"labels":{"kustomize.toolkit.fluxcd.io/name":"apps"}}}`)
		time.Sleep(aWhile)
		r.send(oncall, "freeze shop/cart")
		r.saw("kubectl -n shop annotate", "--field-manager=flux-client-side-apply")
	})
}
