package bot

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
)

func TestAdviceOpensAnAlertOnlyWhereARouteAsksForIt(t *testing.T) {
	t.Parallel()
	for config, alerts := range map[string]int{alerting: 0, "alerts: {settle: 1s, routes: [{channel: " + routed + ", minSeverity: info}]}": 1} {
		t.Run(config, func(t *testing.T) {
			play(t, config, one(), func(r *rig) {
				r.deploy("cart", `"cooldownPeriod":45`)
				time.Sleep(time.Minute)
				assert.Len(r, fakecluster.List[api.Alert](r.cluster, "alerts"), alerts)
				r.send(oncall, "check cart")
				r.saw("cooldownPeriod 45 does nothing")
			})
		})
	}
}

func TestAFaultySettingIsOneAlertUntilItIsMended(t *testing.T) {
	play(t, alerting, one(), func(r *rig) {
		const trigger = `"triggers":[{"type":"kafka","metadata":{"bootstrapServers":"kafka.ops","consumerGroup":"cart","lagThreshold":`
		r.deploy("cart", trigger+`"1k"}}]`)
		alert := r.saw("A setting cannot work", "1k")
		r.deploy("cart", trigger+`"1000"}}]`)
		assert.Contains(r, r.now(alert).Shown(), "Resolved")
	})
}

func TestAScheduledDigest(t *testing.T) {
	play(t, "alerts: {settle: 1s, routes: [{channel: "+routed+"}], digest: {schedule: '5 0 * * *'}}", two(), func(r *rig) {
		r.addInstance()
		r.cluster.AddRival("db-cpu", "db")
		r.send(oncall, "freeze cart")
		time.Sleep(4 * time.Minute)
		assert.Empty(r, r.showing("Digest"))
		time.Sleep(5 * time.Minute)
		digests := r.showing("Digest: 1 alert open, 1 paused", "cart` frozen by `oncall`", "shop/db")
		require.Len(r, digests, 1)
		assert.Empty(r, digests[0].Notified)
	})
}
