package bot

import (
	"slices"
	"time"

	"github.com/kedabot/kedabot/bot/internal/metrics"
	"github.com/kedabot/kedabot/internal/api"
)

type samples = []metrics.Sample

func flag(on bool, labels ...string) metrics.Sample {
	if on {
		return metrics.Sample{Value: 1, Labels: labels}
	}
	return metrics.Sample{Labels: labels}
}

func (b *bot) addGauges(leading, connected func() bool) {
	m := b.metrics
	m.Gauge(metrics.Leader, func() samples { return samples{flag(leading())} })
	m.Gauge(metrics.SlackUp, func() samples { return samples{flag(connected() && b.token.Answers())} })
	m.Gauge(metrics.ConfigValid, func() samples { return samples{flag(b.settings.Fault() == nil)} })
	m.Gauge(metrics.ClusterUp, func() (all samples) {
		for id, cluster := range b.fleet {
			all = append(all, flag(cluster.StaleSince().IsZero() && (cluster != b.local || b.lockout.Err() == nil), id))
		}
		return all
	})
	m.Gauge(metrics.Pauses, func() samples { return samples{{Value: len(b.pauses.Reader.InForce())}} })
	m.Gauge(metrics.OverduePauses, func() samples {
		inTime := func(p *api.Pause) bool { return p.Spec.Until == nil || p.Spec.Until.After(time.Now()) }
		return samples{{Value: len(slices.DeleteFunc(b.pauses.Reader.InForce(), inTime))}}
	})
	m.Gauge(metrics.Findings, func() (all samples) {
		counts := map[[2]string]int{}
		for _, alert := range b.alerts.Alerts() {
			if alert.Open() {
				counts[[2]string{alert.Spec.Rule, alert.Spec.Severity}]++
			}
		}
		for labels, count := range counts {
			all = append(all, metrics.Sample{Value: count, Labels: labels[:]})
		}
		return all
	})
	m.Gauge(metrics.QueueDepth, func() samples {
		return samples{
			{Value: b.dispatcher.InFlight(), Labels: []string{"requests"}},
			{Value: b.pauses.Backlog.Len(), Labels: []string{"pauses"}},
			{Value: b.alerts.Backlog.Len(), Labels: []string{"alerts"}},
		}
	})
}
