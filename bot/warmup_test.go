package bot

import (
	"fmt"
	"testing"
	"time"

	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
)

// idleSince lets cart scale to zero, and has its triggers last active at some time.
func (r *rig) idleSince(at time.Time) {
	r.cluster.Patch("scaledobjects", "cart", "helm",
		fmt.Sprintf(`{"spec":{"minReplicaCount":0},"status":{"lastActiveTime":%q}}`, at.UTC().Format(time.RFC3339)))
}

func TestAWarmUpAsksBeforeItDropsToZero(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.idleSince(time.Now().Add(-time.Hour))
		r.send(oncall, "pause cart at 0")
		r.send(oncall, "resume cart at 4")
		r.saw("Please confirm", "drop from 4 straight to zero")
		r.assertHolds("cart", "at 0")
		r.confirm(oncall)
		time.Sleep(time.Minute)
		r.assertHolds("cart", "free")
	})
}

func TestAWarmUpThatOutlastsTheCooldownIsNotHandedBackUnasked(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.idleSince(time.Now())
		r.send(oncall, "pause cart at 0")
		r.cluster.SetRules(fakecluster.Rules{Ignores: one()})
		r.send(oncall, "resume cart at 4")
		r.neverSaw("Please confirm")
		time.Sleep(6 * time.Minute)
		r.scale("cart", 4)
		time.Sleep(time.Minute)
		r.assertHolds("cart", "at 4")
		r.saw("not finished", "drop from 4 straight to zero")
	})
}
