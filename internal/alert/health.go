package alert

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// Health reports what is wrong with the bot itself.
type Health struct {
	Faults  *outbox.Faults
	Fleet   fleet.Fleet
	Records *api.Records
	Config  *config.Live
}

// Lead posts and resolves these faults until ctx ends. Start it once the caches of the records have been filled.
func (h Health) Lead(ctx context.Context) {
	watch := func(key string, every time.Duration, look func() *outbox.Fault) parallel.Loop {
		return func(ctx context.Context) {
			h.Faults.Watch(ctx, key, every, func(context.Context) *outbox.Fault { return look() })
		}
	}
	loops := []parallel.Loop{watch("config", time.Second, h.badConfig), watch("records", 10*time.Second, h.damagedRecords)}
	for id, cluster := range h.Fleet {
		if id != api.LocalCluster {
			loops = append(loops, watch("cluster/"+id, time.Second, func() *outbox.Fault { return h.outage(cluster) }))
		}
	}
	parallel.Run(ctx, loops...)
}

func (h Health) badConfig() *outbox.Fault {
	if cause := h.Config.Fault(); cause != nil {
		return &outbox.Fault{Cause: cause, Headline: "My config file has a bad edit, so *the last good one stays in force*. " +
			"Mend it before I restart: I cannot start with it."}
	}
	return &outbox.Fault{Headline: "my config file is good again."}
}

func (h Health) damagedRecords() *outbox.Fault {
	if damaged := h.Records.Damaged(); len(damaged) > 0 {
		return &outbox.Fault{Cause: errors.New(strings.Join(damaged, "\n")), Headline: "*I cannot read some of my records*, so I leave " +
			"them out. If one is a Pause, nobody is reminded of it. Mend or delete them with `kubectl` in my namespace."}
	}
	return &outbox.Fault{Headline: "I can read all of my records again."}
}

func (h Health) outage(cluster *fleet.Cluster) *outbox.Fault {
	switch since, subject := cluster.StaleSince(), "the cluster `"+cluster.ID+"`"; {
	case since.IsZero() && cluster.Inventory.Synced():
		return &outbox.Fault{Headline: "I can reach " + subject + " again."}
	case !since.IsZero() && time.Since(since) >= h.Config.Current().Alerts.Settle.Duration:
		return &outbox.Fault{
			Cause:    errors.New("kedabot doctor shows why"),
			Headline: "*I cannot reach* " + subject + ", so I can neither pause nor resume there. Its alerts stay as they are.",
		}
	}
	return nil
}
