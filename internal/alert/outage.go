package alert

import (
	"context"
	"errors"
	"time"

	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/kube"
)

// reportOutages tells once of a cluster that is out of reach, and closes that message when it is back.
func (e *engine) reportOutages(ctx context.Context, cluster *fleet.Cluster) {
	const unknown, up, down = "", "up", "down"
	key, subject, told := "cluster/"+cluster.ID, "the cluster `"+cluster.ID+"`", unknown
	for pause := time.Second; kube.Sleep(ctx, pause); {
		telling, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepFor)
		state, since := told, cluster.StaleSince()
		var err error
		if since.IsZero() && cluster.Inventory.Synced() && told != up {
			state, err = up, e.Health.Resolve(telling, key, "I can reach "+subject+" again.")
		} else if !since.IsZero() && time.Since(since) >= e.Config.Current().Alerts.Settle.Duration && told != down {
			state, err = down, e.Health.Report(telling, key,
				"*I cannot reach* "+subject+", so I can neither pause nor resume there. Its alerts stay as they are.",
				errors.New("kedabot doctor shows why"))
		}
		cancel()
		if err != nil {
			e.Log.WarnContext(ctx, "will retry", "key", key, "error", err)
			pause = stepFor
		} else {
			told, pause = state, time.Second
		}
	}
}
