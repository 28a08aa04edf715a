// Package rules finds what is wrong with an autoscaler. Every check is a pure function of a Snapshot, so alerts
// and kedabot check agree.
package rules

import (
	"time"

	"github.com/kedabot/kedabot/internal/config"
)

// Rule is one row of the table that drives the checks and docs/rules.md.
type Rule struct {
	Name     string
	Severity config.Severity
	// Title heads an alert, and When says for the docs when it fires.
	Title, When string
	Needs       Needs
	// Settle is the least time that a finding must last, for a rule that reads a status which flickers.
	Settle time.Duration

	// jobs is true if it applies to ScaledJobs too.
	jobs bool
	// breaks is true if it would explain KEDA calling the object not ready.
	breaks bool
	// symptom is true if a rule that breaks would explain its finding, which then explains those of later symptoms.
	symptom bool
	// blind reports whether the snapshot cannot settle the question.
	blind func(*Snapshot) bool
	check func(*Snapshot) []Finding
}

// Needs is how much a rule must see.
type Needs int

// The needs.
const (
	// Manifests can be any part of a cluster's objects.
	Manifests Needs = iota
	// WholePicture is a cluster, or files that are said to be complete.
	WholePicture
	// Cluster is a live one.
	Cluster
)

// The rules that other code refers to.
const (
	HPAConflict   = "hpa-conflict"
	PauseBlocked  = "pause-blocked"
	PausedTooLong = "paused-too-long"
	PodsStuck     = "pods-stuck"

	untouchedRule        = "untouched"
	atMaxRule            = "at-max"
	flappingRule         = "flapping"
	unresolvableKindRule = "unresolvable-kind"
)

// Table lists every rule. Causes come before their symptoms.
func Table() []Rule {
	const statusSettle = 2 * time.Minute
	noHPAs := func(s *Snapshot) bool { return s.HPAsUnknown }
	noPods := func(s *Snapshot) bool { return s.Target == Unknown || s.LimitRangesUnknown }
	stale := func(s *Snapshot) bool { return s.Scaler.Stopped() }
	staleHPA := func(s *Snapshot) bool { return stale(s) || noHPAs(s) }
	return []Rule{
		{
			Name: HPAConflict, Severity: config.Critical, Title: "Two autoscalers, so neither scales",
			check: hpaConflict, blind: noHPAs, breaks: true,
			When: "An HPA that KEDA does not own scales the same workload, and is not being taken over. Opting it out of KEDA's webhook " +
				"changes nothing.",
		},
		{
			Name: "duplicate-scaler", Severity: config.Critical, Title: "Two ScaledObjects, so neither scales", check: duplicateScaler, breaks: true,
			When: "Two ScaledObjects scale one workload.",
		},
		{
			Name: "hpa-name-clash", Severity: config.Critical, Title: "HPA name is taken", check: hpaNameClash, blind: noHPAs, breaks: true,
			When: "Two ScaledObjects, or one and an unrelated HPA, need the same HPA name.",
		},
		{
			Name: "target-missing", Severity: config.Critical, Title: "Workload is missing", Needs: WholePicture, check: targetMissing, breaks: true,
			blind: func(s *Snapshot) bool { return s.Target == Unknown && s.Scaler.Target().Name != "" },
			When:  "The scale target does not exist under that kind and namespace.",
		},
		{
			Name: "auth-missing", Severity: config.Critical, Title: "Authentication is missing",
			Needs: WholePicture, check: authMissing, blind: authUnknown, jobs: true, breaks: true,
			When: "The TriggerAuthentication or ClusterTriggerAuthentication that a trigger names does not exist.",
		},
		{
			Name: "requests-missing", Severity: config.Critical, Title: "No request to measure against",
			check: requestsMissing, blind: noPods, breaks: true,
			When: "A cpu or memory trigger has no request to measure against, or names no container. Limits and LimitRange defaults " +
				"count, and from KEDA 2.21 Pod-level resources.",
		},
		{
			Name: "name-too-long", Severity: config.Critical, Title: "Name is too long", check: nameTooLong, jobs: true, breaks: true,
			When: "The object's name is over 63 characters, or from KEDA 2.20 its HPA's.",
		},
		{
			Name: "trigger-invalid", Severity: config.Critical, Title: "Trigger cannot work", check: triggerInvalid, jobs: true, breaks: true,
			When: "There are no triggers, names repeat, `useCachedMetrics` or `metricType` is misplaced, a value is not quoted, or a " +
				"cron, cpu or memory trigger is broken.",
		},
		{
			Name: "modifiers-invalid", Severity: config.Critical, Title: "Formula cannot work", check: modifiersInvalid, breaks: true,
			When: "KEDA cannot use the formula or the target of `scalingModifiers`.",
		},
		{
			Name: "replica-bounds", Severity: config.Warning, Title: "Replica counts contradict", check: replicaBounds, jobs: true, breaks: true,
			When: "The minimum is above the maximum, a count is negative, or the idle count is not 0 or not below the minimum.",
		},
		{
			Name: "fallback-unsupported", Severity: config.Warning, Title: "Fallback will never start", check: fallbackUnsupported,
			When: "There is a `fallback` and only cpu or memory triggers. Before KEDA 2.18, also only `Value` metrics; before 2.17, any " +
				"cpu or memory trigger.",
		},
		{
			Name: "fallback-invalid", Severity: config.Warning, Title: "Fallback cannot work", check: fallbackInvalid,
			When: "A number is negative or missing, or `scalingModifiers` make the fallback inoperative.",
		},
		{
			Name: "zero-without-trigger", Severity: config.Warning, Title: "Cannot scale to zero", check: zeroWithoutTrigger,
			When: "There are only cpu or memory triggers, and a minimum of 0 or none.",
		},
		{
			Name: "pause-annotation", Severity: config.Warning, Title: "Misleading pause annotation", check: pauseAnnotation, jobs: true,
			When: "A pause annotation does not do what it reads as: `\"no\"`, an empty count, a count on a ScaledJob, `\"false\"` beside " +
				"a count, a misspelt key.",
		},
		{
			Name: "tolerance-unreachable", Severity: config.Warning, Title: "Will never scale out", check: toleranceUnreachable, blind: noPods,
			When: "A utilization target × (1 + tolerance) is 99% or more of what the limits allow.",
		},
		{
			Name: "tolerance-coarse", Severity: config.Info, Title: "Small steps are ignored", check: toleranceCoarse,
			When: "An exact count is plainly meant (cron steps, a threshold of 1), but steps fall inside the tolerance.",
		},
		{
			Name: unresolvableKindRule, Severity: config.Critical, Title: "HPA blocks its namespace", Needs: Cluster,
			When: "An HPA targets a kind that is not installed, so that KEDA's webhook refuses every ScaledObject in its namespace. Not " +
				"where KEDA is known to be 2.21 or later.",
		},
		{
			Name: string(OperatorDown), Severity: config.Critical, Title: "KEDA's operator is down", Needs: Cluster,
			Settle: time.Minute, check: operatorDown, blind: stale, jobs: true, breaks: true,
			When: "The Deployment `keda-operator` has no ready Pod, or the metrics adapter cannot reach it.",
		},
		{
			Name: string(AdapterDown), Severity: config.Critical, Title: "KEDA's metrics adapter is down", Needs: Cluster,
			Settle: time.Minute, check: adapterDown, blind: staleHPA, breaks: true,
			When: "The HPA cannot get an external metric, and the API that serves those does not answer.",
		},
		{
			Name: untouchedRule, Severity: config.Critical, Title: "KEDA has not taken it up", Needs: Cluster,
			Settle: statusSettle, check: untouched, jobs: true, symptom: true,
			When: "KEDA has never written the object's status.",
		},
		{
			Name: "not-ready", Severity: config.Critical, Title: "KEDA cannot run it", Needs: Cluster,
			Settle: statusSettle, check: notReady, blind: stale, jobs: true, symptom: true,
			When: "KEDA reports Ready=False, and no other rule explains why.",
		},
		{
			Name: "fallback-active", Severity: config.Warning, Title: "Running on its fallback",
			Needs: Cluster, Settle: statusSettle, check: fallbackActive, blind: stale, symptom: true,
			When: "A trigger fails, and KEDA has fallen back.",
		},
		{
			Name: "trigger-failing", Severity: config.Warning, Title: "One of its triggers fails", Needs: Cluster,
			Settle: statusSettle, check: triggerFailing, blind: stale, jobs: true, symptom: true,
			When: "One of several triggers gives errors, which stops all scaling in.",
		},
		{
			Name: "metrics-missing", Severity: config.Critical, Title: "Its HPA gets no metrics", Needs: Cluster,
			Settle: statusSettle, check: metricsMissing, blind: staleHPA, symptom: true,
			When: "The HPA cannot get a metric, and no other rule explains why.",
		},
		{
			Name: "cannot-scale", Severity: config.Critical, Title: "Its HPA cannot scale it", Needs: Cluster,
			Settle: statusSettle, check: cannotScale, blind: staleHPA, symptom: true,
			When: "The HPA cannot read or set the count, or its Pods match another HPA too, and no other rule explains why.",
		},
		{
			Name: PodsStuck, Severity: config.Warning, Title: "Pods cannot start", Needs: Cluster, check: podsStuck,
			When: "A Deployment or StatefulSet has lacked ready Pods and gained none for five minutes (or its `settle`), for a cause " +
				"that the cluster names: a quota, no room, an image, a crash.",
		},
		{
			Name: flappingRule, Severity: config.Info, Title: "Its count flaps", Needs: Cluster, check: flapping, blind: stale,
			When: "The count has turned round six times in half an hour, each time by 2 replicas and a quarter at least.",
		},
		{
			Name: "forced-active", Severity: config.Warning, Title: "Kept from scaling to zero", Needs: Cluster,
			Settle: 24 * time.Hour, check: forcedActive,
			When: "`force-activation` is set on an object that could otherwise scale to zero.",
		},
		{
			Name: "tolerance-ignored", Severity: config.Warning, Title: "Tolerance has no effect",
			Needs: Cluster, Settle: statusSettle, check: toleranceIgnored, blind: staleHPA,
			When: "A tolerance is set on the ScaledObject, and missing from the live HPA.",
		},
		{
			Name: PauseBlocked, Severity: config.Warning, Title: "Admission blocks pausing", Needs: Cluster, check: pauseBlocked, jobs: true,
			blind: func(s *Snapshot) bool { return !s.Probe.Answered },
			When:  "A dry run of pausing it, or of resuming it if it is paused, is refused, and no other rule explains why.",
		},
		{
			Name: PausedTooLong, Severity: config.Warning, Title: "Paused, and perhaps forgotten", Needs: Cluster, check: pausedTooLong, jobs: true,
			When: "It was paused outside kedabot over a day ago (or its `settle`), and no controller or Git manages the pause.",
		},
		{
			Name: atMaxRule, Severity: config.Info, Title: "Stuck at its maximum", Needs: Cluster,
			Settle: 15 * time.Minute, check: atMax, blind: staleHPA,
			When: "The HPA wants more than `maxReplicaCount`.",
		},
	}
}

// Names lists the rules' names.
func Names() []string {
	var names []string
	for _, rule := range Table() {
		names = append(names, rule.Name)
	}
	return names
}

// Named returns a rule. One that this release does not know, from a stored alert, has only its name.
func Named(name string) Rule {
	for _, rule := range Table() {
		if rule.Name == name {
			return rule
		}
	}
	return Rule{Name: name, Title: name}
}
