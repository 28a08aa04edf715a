package bot

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
)

// The rig's clock starts at midnight.

func TestAWindowThatIsRefusedSaysSoAndTriesAgain(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.send(oncall, "schedule add cart at 0 from 00:01 for 10m")
		r.cluster.SetRules(fakecluster.Rules{Blocks: one()})
		time.Sleep(3 * time.Minute)
		r.send(oncall, "schedule list")
		r.neverSaw("open now")
		assert.Len(r, r.showing("did not start", "change freeze", "keep trying"), 1)

		r.cluster.SetRules(fakecluster.Rules{})
		time.Sleep(time.Minute)
		r.assertHolds("cart", "at 0")
		r.send(oncall, "schedule list")
		r.saw("open now")
		time.Sleep(7 * time.Minute)
		r.assertHolds("cart", "free")
	})
}

func TestAWindowThatFailsThroughoutIsNotDroppedInSilence(t *testing.T) {
	t.Parallel()
	for _, length := range []string{"10s", "5m"} {
		t.Run(length, func(t *testing.T) {
			play(t, "", one(), func(r *rig) {
				r.send(oncall, "schedule add cart at 0 from 00:01 for "+length)
				r.on(http.MethodPost, "subjectaccessreviews", 1000, neverCommits)
				time.Sleep(10 * time.Minute)
				assert.Len(r, r.showing("did not start"), 1)
			})
		})
	}
}

func TestOverlappingWindowsAreNamedRightly(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.send(oncall, "schedule add cart at 3 from 00:01 for 10m")
		r.send(oncall, "schedule add cart at 7 from 00:03 for 2m")
		names := map[int32]string{}
		for _, schedule := range fakecluster.List[api.Schedule](r.cluster, "schedules") {
			names[*schedule.Spec.Hold.Replicas] = "window `" + schedule.Name + "`"
		}
		time.Sleep(6 * time.Minute)
		r.saw("holding at 3", names[7]+" is over", "leaves in place the pause at 3 by the "+names[3])
		r.send(oncall, "status cart")
		r.saw("Paused by the " + names[3])
		time.Sleep(6 * time.Minute)
		r.saw("is resumed", names[3]+" is over")
	})
}

func TestTheSameWindowIsAddedOnce(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.send(oncall, `schedule add cart at 0 --cron "0 20 * * 7" for 1h`)
		r.send(lead, `schedule add cart at 0 --cron "0 20 * * sun" for 1h`)
		r.saw("has that window already")
		assert.Len(r, fakecluster.List[api.Schedule](r.cluster, "schedules"), 1)
	})
}
