package bot

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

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
