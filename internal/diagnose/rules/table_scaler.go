package rules

import "github.com/kedabot/kedabot/internal/config"

func asAdvisory(rules []Rule) []Rule {
	for i := range rules {
		rules[i].Advisory = true
	}
	return rules
}

// textRules report what the reader of a manifest has found.
func textRules() []Rule {
	return asAdvisory([]Rule{
		{
			Name: KindInvalid, Severity: config.Critical, Title: "No such kind",
			Needs: OnlyFiles,
			When:  "The kind, the API group or the version is not one that KEDA serves.",
		},
		{
			Name: FieldInvalid, Severity: config.Critical, Title: "The API server refuses it",
			Needs: OnlyFiles, check: faultsUnder(FieldInvalid), jobs: true,
			When: "A field has the wrong type, a value that the CRD does not allow, or is required and missing.",
		},
		{
			Name: FieldIgnored, Severity: config.Warning, Title: "A field does nothing",
			Needs: OnlyFiles, check: faultsUnder(FieldIgnored), jobs: true,
			When: "A field is unknown, misspelt, at the wrong depth, repeated, or newer than your KEDA.",
		},
		{
			Name: TemplateLeft, Severity: config.Critical, Title: "A template was not filled in", Needs: OnlyFiles,
			When: "What is piped in or built still has a `{{ … }}` in a name or a trigger, or one of Helm's anywhere.",
		},
	})
}

// scalerRules read what a trigger is given.
func scalerRules() []Rule {
	return asAdvisory([]Rule{
		{
			Name: "hpa-invalid", Severity: config.Critical, Title: "Its HPA would be refused",
			check: hpaInvalid, undecidable: hasVariableIn("behavior"), breaks: true,
			When: "A window, period, policy or name under `horizontalPodAutoscalerConfig` is one that no HPA can have.",
		},
		{
			Name: "trigger-unknown", Severity: config.Critical, Title: "No such scaler",
			check: triggerUnknown, jobs: true, breaks: true,
			When: "A trigger's type is a near miss, was removed, or is newer than your KEDA. One that may be a vendor's passes.",
		},
		{
			Name: "setting-missing", Severity: config.Critical, Title: "A trigger lacks a setting",
			check: settingMissing, undecidable: hasVariableIn("triggers[]"), jobs: true, breaks: true, readsWholeSpec: true,
			When: "A setting that the scaler needs is in neither its metadata, a variable nor its authentication.",
		},
		{
			Name: "setting-invalid", Severity: config.Critical, Title: "A setting cannot work",
			check: settingInvalid, jobs: true, breaks: true, readsWholeSpec: true,
			When: "A setting is outside its allowed values, is no number or boolean, or was removed. Or the target is zero.",
		},
		{
			Name: "credentials-missing", Severity: config.Critical, Title: "A trigger has no credentials",
			check: credentialsMissing, undecidable: hasVariableIn("triggers[]"), jobs: true, breaks: true, readsWholeSpec: true,
			When: "A cloud's scaler has no identity or key, its identity provider was removed, or a mode in `authModes` or `sasl` " +
				"lacks its parameter.",
		},
		{
			Name: "credentials-unused", Severity: config.Warning, Title: "Credentials are never sent",
			check: credentialsUnused, jobs: true, breaks: true, readsWholeSpec: true,
			When: "A token or a user comes with no `authModes` or `sasl`, is in metadata where only an authentication is read, or " +
				"has a misspelt name.",
		},
		{
			Name: "env-missing", Severity: config.Warning, Title: "A variable is missing",
			check: envMissing, jobs: true, breaks: true, readsWholeSpec: true,
			When: "A `…FromEnv` setting or an authentication names a variable that is not in the container that KEDA reads.",
		},
		{
			Name: "reference-renamed", Severity: config.Critical, Title: "Kustomize renames what it needs",
			Needs: OnlyFiles, check: referenceRenamed, jobs: true,
			When: "A prefix, a suffix or a generator's hash renames its workload, its authentication or a Secret of that, and not the reference.",
		},
		{
			Name: "template-missing", Severity: config.Warning, Title: "Its workload has no Pod template",
			check: templateMissing, breaks: true, readsWholeSpec: true,
			When: "A trigger needs a variable or the workload's identity, and the target is a Rollout with `workloadRef` or another " +
				"resource with no Pod template.",
		},
		{
			Name: "query-invalid", Severity: config.Critical, Title: "A query cannot be parsed",
			Needs: OnlyFiles, check: queryInvalid, jobs: true,
			When: "The brackets of a query do not pair.",
		},
		{
			Name: "metric-type-wrong", Severity: config.Warning, Title: "The metricType does not fit",
			check: metricTypeWrong, undecidable: hasVariableIn("ReplicaCount"), readsWholeSpec: true,
			When: "A cron trigger has `Value`. Or, in files, a query that gives a mean, a ratio or a latency has `AverageValue`.",
		},
		{
			Name: "address-local", Severity: config.Warning, Title: "A trigger names localhost",
			Needs: OnlyFiles, check: addressLocal, jobs: true,
			When: "A trigger's address is `localhost`, which is KEDA's own Pod.",
		},
		{
			Name: "secret-undivided", Severity: config.Warning, Title: "Several parameters share a secret",
			Needs: OnlyFiles, check: secretUndivided, jobs: true,
			When: "An authentication takes several parameters from one secret in a cloud's store, with no key.",
		},
		{
			Name: "above-partitions", Severity: config.Warning, Title: "Its maximum is out of reach",
			Needs: OnlyFiles, check: abovePartitions, undecidable: hasVariableIn("ReplicaCount"), readsWholeSpec: true,
			When: "It scales only on Kafka, and its maximum is above the partitions of a KafkaTopic among the files.",
		},
		{
			Name: "secret-missing", Severity: config.Warning, Title: "A Secret is out of reach",
			Needs: OnlyFiles, check: secretMissing, jobs: true, readsWholeSpec: true,
			When: "A ClusterTriggerAuthentication's Secret is in the application's namespace, or a Secret lacks the key that is " +
				"named.",
		},
		{
			Name: "setting-ignored", Severity: config.Warning, Title: "A setting does nothing",
			check: settingIgnored, jobs: true,
			When: "A key in a trigger's metadata is a near miss, another scaler's name for the setting, misplaced or no longer " +
				"read. Any other unknown key passes.",
		},
		{
			Name: "unit-missing", Severity: config.Warning, Title: "A quantity has no unit",
			check: unitMissing,
			When:  "An `AverageValue` is under a megabyte of memory, or 50 cores or more.",
		},
		{
			Name: "cron-ineffective", Severity: config.Warning, Title: "A cron trigger does nothing",
			check: cronIneffective, undecidable: hasVariableIn("ReplicaCount"), jobs: true, readsWholeSpec: true,
			When: "Its start is a range, or its count is below the minimum, above the maximum, or under another window's " +
				"throughout.",
		},
		{
			Name: "bare-address", Severity: config.Warning, Title: "KEDA cannot find that host",
			check: bareAddress, jobs: true, readsWholeSpec: true,
			When: "A trigger names a Service without its namespace. It is info unless the files have that Service beside the " +
				"autoscaler.",
		},
		{
			Name: "selector-overlap", Severity: config.Warning, Title: "Selectors overlap",
			Needs: OnlyFiles, check: selectorOverlap, readsWholeSpec: true,
			When: "The workload's selector matches the Pods of another, which is autoscaled too or would count towards its cpu. In " +
				"a cluster, `cannot-scale` reports it.",
		},
		{
			Name: "secret-exposed", Severity: config.Info, Title: "A secret is in the manifest",
			check: secretExposed, jobs: true,
			When: "A trigger's metadata holds a password, a token or a URL with one.",
		},
	})
}

// adviceRules find setups that are legal.
func adviceRules() []Rule {
	return asAdvisory([]Rule{
		{
			Name: "cooldown-unused", Severity: config.Info, Title: "The cooldown does nothing",
			onlyIfHealthy: true, check: cooldownUnused, undecidable: hasVariableIn("ReplicaCount", "behavior"),
			When: "`cooldownPeriod` is set on an object that never scales to zero.",
		},
		{
			Name: "threshold-unused", Severity: config.Info, Title: "The threshold does nothing",
			onlyIfHealthy: true, check: thresholdUnused, undecidable: hasVariableIn("ReplicaCount"),
			When: "Its bounds are 0 and 1, and a trigger has a threshold and no activation threshold.",
		},
		{
			Name: "update-kills-jobs", Severity: config.Info, Title: "An update deletes its Jobs",
			onlyIfHealthy: true, check: updateKillsJobs, jobs: true,
			When: "A ScaledJob has no `rollout.strategy`.",
		},
		{
			Name: "replicas-in-git", Severity: config.Info, Title: "A sync resets its count",
			Needs: OnlyFiles, onlyIfHealthy: true, check: replicasInGit,
			When: "The workload's manifest sets `replicas`, unless the bounds equal that or an Argo CD Application among the files ignores it.",
		},
		{
			Name: "vpa-conflict", Severity: config.Info, Title: "A VPA moves its requests",
			Needs: OnlyFiles, onlyIfHealthy: true, check: vpaConflict,
			When: "A VerticalPodAutoscaler changes the request that a `Utilization` trigger divides by.",
		},
		{
			Name: "budget-blocks", Severity: config.Info, Title: "No Pod can be evicted",
			Needs: OnlyFiles, onlyIfHealthy: true, check: budgetBlocks, undecidable: hasVariableIn("minReplicaCount"),
			When: "At the minimum count, a PodDisruptionBudget allows no eviction.",
		},
	})
}
