package bot

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
)

const (
	limits = "allowLimits: true\n"
	// ownBounds are what each app starts with.
	ownBounds = "min=1, max=20"
)

func (r *rig) assertBounds(app, want string) {
	r.Helper()
	assert.Equal(r, want, fakecluster.Get[keda.Scaler](r.cluster, "scaledobjects", app).Bounds().String(), app)
}

// deploy is a tool that changes an app's spec. fields is the inside of a JSON object.
func (r *rig) deploy(app, fields string) {
	r.cluster.Patch("scaledobjects", app, "helm", `{"spec":{`+fields+`}}`)
	time.Sleep(aWhile)
}

func TestALimitOnALimitStillEndsAtTheFirstBounds(t *testing.T) {
	play(t, limits, one(), func(r *rig) {
		r.deploy("cart", `"minReplicaCount":null`)
		r.send(oncall, "limit cart max 30")
		r.agree(oncall, "limit cart min 25")
		r.assertBounds("cart", "min=25, max=30")
		r.agree(oncall, "resume cart")
		r.assertBounds("cart", "max=20")
		assert.Empty(r, r.annotations("cart"))
	})
}

func TestAnAutomaticLimitGivesWayToTheOneBeforeIt(t *testing.T) {
	play(t, limits, one(), func(r *rig) {
		r.send(oncall, "limit cart max 30 for 1h")
		r.send(oncall, "limit cart max 40 for 2m --auto-resume")
		time.Sleep(3 * time.Minute)
		r.assertBounds("cart", "min=1, max=30")
		r.send(oncall, "resume cart")
		r.assertBounds("cart", ownBounds)
	})
}

func TestALimitStaysThroughAPause(t *testing.T) {
	play(t, limits, one(), func(r *rig) {
		r.send(oncall, "limit cart max 4 for 1h")
		r.send(oncall, "pause cart at 0 for 2m --auto-resume")
		r.assertHolds("cart", "at 0")
		r.assertBounds("cart", "min=1, max=4")
		time.Sleep(3 * time.Minute)
		r.assertBounds("cart", "min=1, max=4")
		time.Sleep(time.Hour)
		r.saw("time is up", "at most 4")
	})
}

func TestABatchNamesTheMaximumsThatItRaises(t *testing.T) {
	play(t, limits, two(), func(r *rig) {
		r.deploy("db", `"maxReplicaCount":6`)
		r.send(oncall, "limit --all max 10 --raise")
		assert.Equal(r, 1, strings.Count(r.saw("raises its maximum from 6 to 10").Shown(), "raises"))
	})
}

func TestTheEndOfALimitKeepsALaterChange(t *testing.T) {
	play(t, limits, one(), func(r *rig) {
		r.send(oncall, "limit cart min 6 max 30 for 5m --auto-resume")
		r.deploy("cart", `"maxReplicaCount":25`)
		assert.Equal(r, []string{oncall}, r.saw("<@"+oncall+"> `shop/cart` was changed outside kedabot").Notified)
		time.Sleep(6 * time.Minute)
		r.assertBounds("cart", "min=6, max=25")
		r.saw("time is up", "I undo only my own change")
		r.agree(oncall, "resume cart")
		r.assertBounds("cart", "min=1, max=25")
	})
}

func TestALimitBesideAnIdleCount(t *testing.T) {
	play(t, limits, one(), func(r *rig) {
		r.deploy("cart", `"idleReplicaCount":2,"minReplicaCount":3`)
		r.send(oncall, "limit cart min 2")
		r.saw("above its idleReplicaCount of 2")
		r.send(oncall, "limit cart min 6")
		r.saw("Please confirm", "KEDA still takes it to its idleReplicaCount of 2")
		r.assertBounds("cart", "min=3, max=20")
	})
}

func TestTheConfigBoundsAMaximum(t *testing.T) {
	play(t, limits+"maxLimitFactor: 2", one(), func(r *rig) {
		r.send(oncall, "limit cart max 40")
		r.send(oncall, "limit cart max 41")
		r.saw("may raise its maximum of 20 to at most 40")
		r.assertBounds("cart", "min=1, max=40")
	})
}

func TestWithLimitsOffOneCanStillBeEnded(t *testing.T) {
	play(t, limits, two(), func(r *rig) {
		r.send(oncall, "limit cart max 30")
		require.NoError(r, os.WriteFile(r.configFile, nil, 0o600))
		r.restart()
		r.send(oncall, "limit db min 8 for 3h")
		r.saw("`allowLimits: true`", "`/keda pause shop/db at 8 for 3h`")
		r.send(oncall, "schedule add db min 8 from tomorrow 9:00 for 1h")
		assert.Len(r, r.showing("Limits are off"), 2)
		r.send(oncall, "resume cart")
		r.assertBounds("cart", ownBounds)
		r.assertBounds("db", ownBounds)
	})
}

func TestABatchOfLimitsWhoseMembersDiffer(t *testing.T) {
	play(t, limits, []string{"cart", "db", "small", "web"}, func(r *rig) {
		r.deploy("small", `"maxReplicaCount":6`)
		r.send(oncall, "pause db at 0")
		r.send(oncall, "limit web max 30")
		r.agree(oncall, "limit --all min 8")
		r.assertBounds("cart", "min=8, max=20")
		r.assertBounds("web", "min=8, max=30")
		r.assertBounds("small", "min=1, max=6")
		r.assertHolds("db", "at 0")

		r.click(oncall, r.saw("limit of 3"), "Undo")
		r.assertHolds("db", "at 0")
		r.assertBounds("db", ownBounds)
		r.assertBounds("cart", ownBounds)
		r.assertBounds("web", "min=1, max=30")
	})
}

func TestTheFormSetsALimit(t *testing.T) {
	play(t, limits, one(), func(r *rig) {
		r.send(oncall, "pause")
		cart := fakecluster.Get[keda.Scaler](r.cluster, "scaledobjects", "cart")
		r.submit(oncall, map[string]string{"target": string(cart.UID), "mode": "limit", "min": "6", "for": "1h"})
		r.assertBounds("cart", "min=6, max=20")
	})
}

func TestAWindowWithAMinimum(t *testing.T) {
	play(t, limits, one(), func(r *rig) {
		r.send(oncall, "schedule add cart min 8 from 00:10 to 00:20")
		time.Sleep(11 * time.Minute)
		r.assertBounds("cart", "min=8, max=20")
		time.Sleep(10 * time.Minute)
		r.assertBounds("cart", ownBounds)
	})
}

func TestAWarmResumeSurvivesACrashAtEachWrite(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		write int32
		kill  fault
	}{
		"before the count": {1, killsBefore}, "after the count": {1, killsAfter},
		"before the hand-back": {2, killsBefore}, "after the hand-back": {2, killsAfter},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, "", one(), func(r *rig) {
				r.send(oncall, "pause cart at 0")
				r.onNth(http.MethodPatch, "scaledobjects", c.write, c.kill)
				r.send(oncall, "resume cart at previous")
				r.restart()
				time.Sleep(time.Minute)
				r.assertHolds("cart", "free")
				r.saw("is resumed", "5")
				r.neverDenied()
			})
		})
	}
}
