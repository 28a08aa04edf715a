package rules

import (
	"time"

	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
)

// liveRules read what a cluster reports.
func liveRules() []Rule {
	const statusSettle = 2 * time.Minute
	stale := func(s *Snapshot) bool { return s.Scaler.Stopped() }
	staleHPA := func(s *Snapshot) bool { return stale(s) || s.HPAsUnknown }
	return []Rule{
		{
			Name: unresolvableKindRule, Severity: config.Critical, Title: "HPA blocks its namespace", Needs: Cluster,
			When: "An HPA targets a kind that is not installed, so that KEDA's webhook refuses every ScaledObject in its namespace. Not " +
				"where KEDA is known to be 2.21 or later.",
		},
		{
			Name: string(OperatorDown), Severity: config.Critical, Title: "KEDA's operator is down", Needs: Cluster,
			Settle: time.Minute, check: diagnosed(string(OperatorDown)), undecidable: stale, jobs: true, breaks: true,
			When: "The Deployment `keda-operator` has no ready Pod, or the metrics adapter cannot reach it.",
		},
		{
			Name: string(AdapterDown), Severity: config.Critical, Title: "KEDA's metrics adapter is down", Needs: Cluster,
			Settle: time.Minute, check: diagnosed(string(AdapterDown)), undecidable: staleHPA, breaks: true,
			When: "The HPA cannot get an external metric, and the API that serves those does not answer, or is another adapter's.",
		},
		{
			Name: untouchedRule, Severity: config.Critical, Title: "KEDA has not taken it up", Needs: Cluster,
			Settle: statusSettle, check: diagnosed(untouchedRule), jobs: true, symptom: true,
			When: "KEDA has never written the object's status.",
		},
		{
			Name: notReadyRule, Severity: config.Critical, Title: "KEDA cannot run it", Needs: Cluster,
			Settle: statusSettle, check: diagnosed(notReadyRule), undecidable: stale, jobs: true, symptom: true,
			When: "Every metric source fails, one does while it is at zero, or KEDA reports Ready=False and no other rule explains why.",
		},
		{
			Name: fallbackRule, Severity: config.Warning, Title: "Running on its fallback",
			Needs: Cluster, Settle: statusSettle, check: diagnosed(fallbackRule), undecidable: stale, symptom: true,
			When: "A trigger fails, and KEDA has fallen back.",
		},
		{
			Name: TriggerFailing, Severity: config.Warning, Title: "One of its triggers fails", Needs: Cluster,
			Settle: statusSettle, check: diagnosed(TriggerFailing), undecidable: stale, jobs: true, symptom: true,
			When: "One of several triggers gives errors, which stops all scaling in. cpu and memory count among the several.",
		},
		{
			Name: metricsRule, Severity: config.Critical, Title: "Its HPA lacks a metric", Needs: Cluster,
			Settle: statusSettle, check: diagnosed(metricsRule), undecidable: staleHPA, symptom: true,
			When: "The HPA cannot get a metric, and no other rule explains why.",
		},
		{
			Name: cannotScaleRule, Severity: config.Critical, Title: "Its HPA cannot scale it", Needs: Cluster,
			Settle: statusSettle, check: diagnosed(cannotScaleRule), undecidable: staleHPA, symptom: true,
			When: "The HPA cannot read or set the count, or its Pods match another HPA too, and no other rule explains why.",
		},
		{
			Name: jobsRule, Severity: config.Warning, Title: "Its Jobs do not work", Needs: Cluster,
			Settle: statusSettle, check: diagnosed(jobsRule), jobs: true, symptom: true,
			undecidable: func(s *Snapshot) bool { return stale(s) || s.Scaler.Kind == keda.ScaledJob && s.Jobs == nil },
			When:        "A ScaledJob's Jobs are refused, none of their Pods starts, or the latest have all failed.",
		},
		{
			Name: PodsStuck, Severity: config.Warning, Title: "Pods cannot start", Needs: Cluster, check: podsStuck,
			When: "A Deployment or StatefulSet has lacked ready Pods and gained none for five minutes (or its `settle`), for a cause " +
				"that the cluster names: a quota, no room, an image, a crash.",
		},
		{
			Name: flappingRule, Severity: config.Info, Title: "Its count flaps", Needs: Cluster, check: flapping, undecidable: stale,
			When: "The count has turned round six times in half an hour, each time by 2 replicas and a quarter at least.",
		},
		{
			Name: "forced-active", Severity: config.Warning, Title: "Kept from scaling to zero", Needs: Cluster,
			Settle: 24 * time.Hour, check: forcedActive,
			When: "`force-activation` is set on an object that could otherwise scale to zero.",
		},
		{
			Name: "tolerance-ignored", Severity: config.Warning, Title: "Tolerance has no effect",
			Needs: Cluster, Settle: statusSettle, check: toleranceIgnored, undecidable: staleHPA,
			When: "A tolerance is set on the ScaledObject, and missing from the live HPA.",
		},
		{
			Name: PauseBlocked, Severity: config.Warning, Title: "Admission blocks pausing", Needs: Cluster, check: pauseBlocked, jobs: true,
			undecidable: func(s *Snapshot) bool { return !s.Probe.Answered },
			When:        "A dry run of pausing it, or of resuming it if it is paused, is refused, and no other rule explains why.",
		},
		{
			Name: PausedTooLong, Severity: config.Warning, Title: "Paused, and perhaps forgotten", Needs: Cluster, check: pausedTooLong, jobs: true,
			When: "It was paused outside kedabot over a day ago (or its `settle`), and no controller or Git manages the pause.",
		},
		{
			Name: atMaxRule, Severity: config.Info, Title: "Stuck at its maximum", Needs: Cluster,
			Settle: 15 * time.Minute, check: atMax, undecidable: staleHPA,
			When: "The HPA wants more than `maxReplicaCount`.",
		},
	}
}
