package rules

import "github.com/kedabot/kedabot/internal/config"

// specRules read an autoscaler beside its workload and its rivals.
func specRules() []Rule {
	noHPAs := func(s *Snapshot) bool { return s.HPAsUnknown }
	noPods := func(s *Snapshot) bool { return s.Target == Unknown || s.LimitRangesUnknown }
	return []Rule{
		{
			Name: HPAConflict, Severity: config.Critical, Title: "Two autoscalers, so neither scales",
			check: hpaConflict, undecidable: noHPAs, breaks: true,
			When: "An HPA that KEDA does not own scales the same workload, and is not being taken over. Opting it out of KEDA's webhook " +
				"changes nothing.",
		},
		{
			Name: "duplicate-scaler", Severity: config.Critical, Title: "Two ScaledObjects, so neither scales", check: duplicateScaler, breaks: true,
			When: "Two ScaledObjects scale one workload. In files, one that the HTTP add-on would make counts too.",
		},
		{
			Name: "hpa-name-clash", Severity: config.Critical, Title: "HPA name is taken", check: hpaNameClash, undecidable: noHPAs, breaks: true,
			When: "Two ScaledObjects, or one and an unrelated HPA, need the same HPA name.",
		},
		{
			Name: "target-missing", Severity: config.Critical, Title: "Workload is missing", Needs: WholePicture, check: targetMissing, breaks: true,
			readsWholeSpec: true,
			undecidable:    func(s *Snapshot) bool { return s.Target == Unknown && s.Scaler.Target().Name != "" },
			When:           "The scale target does not exist under that kind and namespace.",
		},
		{
			Name: "auth-missing", Severity: config.Critical, Title: "Authentication is missing",
			Needs: WholePicture, check: authMissing, undecidable: authUnknown, jobs: true, breaks: true, readsWholeSpec: true,
			When: "The TriggerAuthentication or ClusterTriggerAuthentication that a trigger names does not exist.",
		},
		{
			Name: "requests-missing", Severity: config.Critical, Title: "No request to measure against",
			check: requestsMissing, undecidable: noPods, breaks: true, readsWholeSpec: true,
			When: "A cpu or memory trigger has no request to measure against, or names a container that is neither there nor injected. " +
				"Limits and LimitRange defaults count. So do Pod-level resources, unless a webhook older than KEDA 2.21 reads the target.",
		},
		{
			Name: "name-too-long", Severity: config.Critical, Title: "Name is too long", check: nameTooLong, jobs: true, breaks: true,
			When: "The object's name is over 63 characters, or in KEDA 2.20 to 2.21.1 its HPA's.",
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
			undecidable: hasVariableIn("ReplicaCount"),
			When:        "The minimum is above the maximum, a count is negative, or the idle count is not 0 or not below the minimum.",
		},
		{
			Name: "fallback-unsupported", Severity: config.Warning, Title: "Fallback will never start", check: fallbackUnsupported,
			When: "There is a `fallback` and only cpu or memory triggers. Before KEDA 2.18, also only `Value` metrics; before 2.17, any " +
				"cpu or memory trigger.",
		},
		{
			Name: "fallback-invalid", Severity: config.Warning, Title: "Fallback cannot work", check: fallbackInvalid,
			undecidable: hasVariableIn("fallback"),
			When:        "A number is negative or missing, or `scalingModifiers` make the fallback inoperative.",
		},
		{
			Name: "zero-without-trigger", Severity: config.Warning, Title: "Cannot scale to zero", check: zeroWithoutTrigger,
			undecidable: hasVariableIn("minReplicaCount"), readsWholeSpec: true,
			When: "There are only cpu or memory triggers, and a minimum of 0 or none.",
		},
		{
			Name: "pause-annotation", Severity: config.Warning, Title: "Misleading pause annotation", check: pauseAnnotation, jobs: true,
			When: "A pause annotation does not do what it reads as: `\"no\"`, an empty count, a count on a ScaledJob, `\"false\"` beside " +
				"a count, a misspelt key, a `kedabot.dev/until` that is no time.",
		},
		{
			Name: "tolerance-unreachable", Severity: config.Warning, Title: "Will never scale out", check: toleranceUnreachable,
			undecidable: func(s *Snapshot) bool { return noPods(s) || hasVariableIn("tolerance")(s) }, readsWholeSpec: true,
			When: "A utilization target × (1 + tolerance) is 99% or more of what the limits allow.",
		},
		{
			Name: "tolerance-coarse", Severity: config.Info, Title: "Small steps are ignored", check: toleranceCoarse,
			undecidable: hasVariableIn("ReplicaCount", "tolerance"),
			When:        "An exact count is plainly meant (cron steps, a threshold of 1), but steps fall inside the tolerance.",
		},
	}
}
