package keda

// What the tables of one release cannot say, from the history of KEDA's source since 2.13.

// TypeAddedIn is the release that brought a trigger type, or nothing if 2.13 has it.
func TypeAddedIn(triggerType string) string {
	switch triggerType {
	case "dynatrace", "splunk":
		return "2.15"
	case "beanstalkd":
		return "2.16"
	case "nsq", "temporal":
		return "2.17"
	case "forgejo-runner", "solace-direct-messaging", "solarwinds", "splunk-observability", "sumologic":
		return "2.18"
	case "kubernetes-resource":
		return "2.19"
	case "elastic-forecast", "opensearch":
		return "2.20"
	case "azure-cosmosdb", "clickhouse", "gcp-spanner":
		return "2.21"
	}
	return ""
}

// FieldAddedIn is the release that brought a field, or nothing if 2.13 has it.
func FieldAddedIn(path string) string {
	const behavior = "spec.advanced.horizontalPodAutoscalerConfig.behavior."
	switch path {
	case "spec.initialCooldownPeriod", "spec.podIdentity.identityTenantId", "spec.podIdentity.identityAuthorityHost":
		return "2.14"
	case "spec.fallback.behavior", "spec.boundServiceAccountToken", "spec.awsSecretManager.secrets[].secretKey":
		return "2.17"
	case behavior + "scaleUp.tolerance", behavior + "scaleDown.tolerance":
		return "2.18"
	case "spec.filePath":
		return "2.19"
	case "spec.oauth2", "spec.podIdentity.externalID":
		return "2.20"
	case "spec.azureServicePrincipal":
		return "2.21"
	}
	return ""
}

// DroppedSetting describes a setting that KEDA once read and now ignores: since which release, and what to use. It is empty for any other.
func DroppedSetting(triggerType, key string) (release, instead string) {
	switch triggerType + " " + key {
	case "prometheus cortexOrgID":
		return "2.15", "customHeaders: X-Scope-OrgID=ID"
	case "pulsar msgBacklog":
		return "2.16", "msgBacklogThreshold"
	case "external tlsCertFile", "external-push tlsCertFile":
		return "2.17", "the parameter caCert of an authentication"
	case "ibmmq tls":
		return "2.18", "unsafeSsl"
	}
	return "", ""
}

// SettingSuccessor is the setting to use for one that has a RemovedIn.
func SettingSuccessor(key string) string {
	switch key {
	case "subscriptionSize":
		return "mode: SubscriptionSize and value"
	case "minMetricValue":
		return "activationTargetMetricValue"
	case "authToken":
		return "authTokenFromEnv or an authentication"
	}
	return "workerDeploymentName and workerDeploymentBuildId, or nothing for unversioned workers"
}

// ProviderSuccessor is the Pod identity provider to use for one that KEDA removed in 2.15. It is empty for any other.
func ProviderSuccessor(provider string) string {
	return map[string]string{"azure": "azure-workload", "aws-kiam": "aws"}[provider]
}
