package rules_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// setup is a Deployment, a ScaledObject and an authentication, each with some YAML of a case's own.
type setup struct{ trigger, spec, auth, more, version string }

const (
	prometheus = `type: prometheus, metadata: {serverAddress: "http://p.invalid", query: up, `
	kafka      = `type: kafka, metadata: {bootstrapServers: k.invalid, consumerGroup: g, `
	sqs        = `type: aws-sqs-queue, metadata: {queueURL: jobs, awsRegion: eu-west-1`
	rabbit     = `type: rabbitmq, metadata: {queueName: q, `
	cron       = `type: cron, metadata: {timezone: UTC, `
	sound      = prometheus + `threshold: "5"}`
	behavior   = `advanced: {horizontalPodAutoscalerConfig: {behavior: {scaleDown: `
)

func secrets(parameters ...string) string {
	for i, name := range parameters {
		parameters[i] = "{parameter: " + name + ", name: login, key: k}"
	}
	return "secretTargetRef: [" + strings.Join(parameters, ", ") + "]"
}

func (s setup) manifests() string {
	if s.trigger == "" {
		s.trigger = sound
	}
	if s.auth != "" {
		s.trigger += ", authenticationRef: {name: a}"
		s.more += "\n---\n{apiVersion: keda.sh/v1alpha1, kind: TriggerAuthentication, metadata: {name: a}, spec: {" + s.auth + "}}"
	}
	return fmt.Sprintf(`
{apiVersion: apps/v1, kind: Deployment, metadata: {name: w}, spec: {selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}},
  spec: {containers: [{name: app, env: [{name: URL, value: x}], resources: {limits: {cpu: 4, memory: 1Gi}, requests: {cpu: 1}}}, {name: second, env: [{name: OTHER}]}]}}}}
---
{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: w}, spec: {scaleTargetRef: {name: w}, triggers: [{%s}], %s}}
---
%s`, s.trigger, s.spec, s.more)
}

// Each case gives its rules and some words of their findings, or nothing for a setup that must pass.
func TestWhatATriggerIsGiven(t *testing.T) {
	for c, want := range map[setup]string{
		{}: "",

		{trigger: `type: promethues, metadata: {}`}:                                                             "trigger-unknown: Did you mean prometheus?",
		{trigger: `type: Kafka, metadata: {}`}:                                                                  "trigger-unknown: Did you mean kafka?",
		{trigger: `type: sqs, metadata: {}`}:                                                                    "trigger-unknown: aws-sqs-queue",
		{trigger: `type: azure-storage-queue, metadata: {}`}:                                                    "trigger-unknown: azure-queue",
		{trigger: `type: postgres, metadata: {}`}:                                                               "trigger-unknown: postgresql",
		{trigger: `type: stan, metadata: {}`}:                                                                   "trigger-unknown: removed in 2.19",
		{trigger: `type: stan, metadata: {}`, version: "2.18"}:                                                  "",
		{trigger: `type: kedify-http, metadata: {hosts: a}`}:                                                    "",
		{trigger: `type: kedify-prometheus, metadata: {hosts: a}`}:                                              "",
		{trigger: `type: nsq, metadata: {nsqLookupdHTTPAddresses: a.b, topic: a, channel: b}`, version: "2.16"}: "trigger-unknown: 2.17 or later",

		{trigger: `type: metrics-api, metadata: {url: "http://a.b", valueLocation: x}`}: "setting-missing: no targetValue",
		{
			trigger: `type: metrics-api, name: a, metadata: {url: "http://a.b", valueLocation: x}`,
			spec:    `advanced: {scalingModifiers: {formula: a, target: "2"}}`,
		}: "",
		{trigger: rabbit + `mode: QueueLength, value: "5"}`}:                                                                "setting-missing: as hostFromEnv, or as a parameter",
		{trigger: rabbit + `mode: QueueLength, value: "5"}`, auth: secrets("host")}:                                         "",
		{trigger: rabbit + `value: "5"}`, auth: secrets("host")}:                                                            "setting-missing: no mode",
		{trigger: `type: redis, metadata: {listName: l}`}:                                                                   "setting-missing: no address",
		{trigger: `type: ibmmq, metadata: {host: "https://a.b", queueNames: "a,b"}`, auth: secrets("username", "password")}: "",

		{trigger: `type: redis, metadata: {listName: l, host: a.b}`}:                                                   "setting-missing: no port",
		{trigger: `type: azure-servicebus, metadata: {topicName: t}`, auth: "podIdentity: {provider: azure-workload}"}: "setting-missing: no namespace",
		{trigger: `type: redis, metadata: {listName: l, address: "redis://a.b:1"}`}:                                    "setting-invalid: no scheme",
		{trigger: rabbit + `hostFromEnv: URL, queueLength: "5", mode: QueueLength}`}:                                   "setting-invalid: has both",
		{trigger: sqs + `}`, auth: secrets("awsAccessKeyID")}:                                                          "credentials-missing: no awsSecretAccessKey",
		{trigger: rabbit + `hostFromEnv: "amqp://u/hunter2"}`}:                                                         "env-missing: where the name of a variable belongs",
		{trigger: `type: redis, metadata: {listName: l, address: a.b, database: "2"}`}:                                 "setting-ignored: databaseIndex",

		{trigger: prometheus + `threshold: 100m}`}:                                                        "setting-invalid: not a number",
		{trigger: prometheus + `threshold: "0"}`}:                                                         "setting-invalid: no HPA can have",
		{trigger: prometheus + `threshold: "0.5"}`}:                                                       "",
		{trigger: kafka + `lagThreshold: "0.5"}`}:                                                         "setting-invalid: not a whole number",
		{trigger: kafka + `offsetResetPolicy: oldest}`}:                                                   "setting-invalid: latest, earliest",
		{trigger: kafka + `allowIdleConsumers: "yes"}`}:                                                   `setting-invalid: "true" or "false"`,
		{trigger: rabbit + `hostFromEnv: URL, mode: queueLength, value: "5"}`}:                            "setting-invalid: QueueLength",
		{trigger: `type: temporal, metadata: {endpoint: a.b, taskQueue: q, buildId: x}`}:                  "setting-invalid: removed in 2.21",
		{trigger: `type: temporal, metadata: {endpoint: a.b, taskQueue: q, buildId: x}`, version: "2.20"}: "",

		{trigger: kafka + `lagTreshold: "5"}`}:                                                   "setting-ignored: Did you mean lagThreshold?",
		{trigger: kafka + `threshold: "5"}`}:                                                     "setting-ignored: Did you mean lagThreshold?",
		{trigger: kafka + `activationThreshold: "5"}`}:                                           "setting-ignored: Did you mean activationLagThreshold?",
		{trigger: kafka + `topicFromEnvs: URL}`}:                                                 "setting-ignored: Did you mean topic",
		{trigger: kafka + `pollingInterval: "5"}`}:                                               "setting-ignored: belongs under spec",
		{trigger: kafka + `owner: us, metricName: old}`}:                                         "",
		{trigger: prometheus + `threshold: "5", cortexOrgID: a}`}:                                "setting-ignored: customHeaders",
		{trigger: `type: external, metadata: {scalerAddress: a.b, metricType: x, unsafeSSL: x}`}: "",

		{trigger: `type: memory, metricType: AverageValue, metadata: {value: "512", containerName: app}`, spec: "minReplicaCount: 1"}: "unit-missing: 512 bytes",
		{trigger: `type: cpu, metricType: AverageValue, metadata: {value: "500", containerName: app}`, spec: "minReplicaCount: 1"}:    "unit-missing: whole cores",
		{trigger: `type: cpu, metricType: AverageValue, metadata: {value: "2", containerName: app}`, spec: "minReplicaCount: 1"}:      "",

		{trigger: sqs + `}`}:                                                                                         "credentials-missing: podIdentity.provider is aws",
		{trigger: sqs + `, identityOwner: operator}`}:                                                                "",
		{trigger: sqs + `}`, auth: "podIdentity: {provider: aws-eks}"}:                                               "",
		{trigger: sqs + `}`, auth: "podIdentity: {provider: gcp}"}:                                                   "credentials-missing: the provider gcp",
		{trigger: sqs + `}`, auth: secrets("awsAccessKeyID", "awsSecretAccessKey")}:                                  "",
		{trigger: sqs + `}`, auth: "podIdentity: {provider: aws-kiam}"}:                                              "field-invalid: removed in 2.15",
		{trigger: sqs + `}`, auth: "podIdentity: {provider: aws-kiam}", version: "2.14"}:                             "",
		{trigger: sqs + `}, authenticationRef: {name: elsewhere}`}:                                                   "",
		{trigger: `type: gcp-pubsub, metadata: {subscriptionName: s}`}:                                               "credentials-missing: GoogleApplicationCredentials",
		{trigger: `type: azure-queue, metadata: {queueName: q, accountName: a}`}:                                     "credentials-missing: azure-workload",
		{trigger: prometheus + `threshold: "5", authModes: bearer}`}:                                                 "credentials-missing: no bearerToken",
		{trigger: prometheus + `threshold: "5", authModes: "tls, basic"}`, auth: secrets("cert", "key", "username")}: "",

		{trigger: kafka + `topic: t}`, auth: secrets("username", "password")}:         "credentials-unused: has no sasl",
		{trigger: kafka + `topic: t}`, auth: secrets("sasl", "username", "password")}: "",
		{trigger: kafka + `ca: x}`}: "credentials-unused: ca in its metadata",
		{trigger: `type: redis, metadata: {listName: l, address: a.b}`, auth: secrets("pasword")}: "credentials-unused: Did you mean password?",
		{trigger: rabbit + `host: "amqp://u:hunter2@r.invalid"}`}:                                 "secret-exposed: a secret in host",

		{trigger: rabbit + `hostFromEnv: OTHER}`}:                                                                                  "env-missing: It is in the container second",
		{trigger: rabbit + `hostFromEnv: "amqp-url"}`}:                                                                             "env-missing: the container app does not have",
		{trigger: rabbit + `mode: QueueLength, value: "3"}`, auth: "env: [{parameter: host, name: OTHER}]"}:                        "env-missing: set containerName",
		{trigger: rabbit + `mode: QueueLength, value: "2"}`, auth: "env: [{parameter: host, name: OTHER, containerName: second}]"}: "",
		{
			trigger: rabbit + `protocol: amqp}`, auth: secrets("host"), more: "{apiVersion: v1, kind: Secret, metadata: {name: login}, data: {K: eA==}}",
		}: "secret-missing: Did you mean K?",

		{trigger: `type: redis, metadata: {listName: l, address: "redis:6379"}`}:                                                                                 "bare-address: redis.NAMESPACE.svc",
		{trigger: `type: redis, metadata: {listName: l, address: "redis:1"}`, more: "{apiVersion: v1, kind: Service, metadata: {name: redis, namespace: keda}}"}: "",

		{trigger: cron + `start: "* 9-17 * * *", end: "0 18 * * *", desiredReplicas: "5"}`}:                                                                         "cron-ineffective: not ranges",
		{trigger: cron + `start: "0 0 * * 1-5", end: "0 0 * * 6", desiredReplicas: "5"}`}:                                                                           "cron-ineffective: not ranges",
		{trigger: cron + `start: "0 20 * * 1-5", end: "0 6 * * 1-5", desiredReplicas: "5"}`}:                                                                        "",
		{trigger: cron + `start: "0 * * * *", end: "30 * * * *", desiredReplicas: "5"}`}:                                                                            "",
		{trigger: cron + `start: "0 8 * * *", end: "0 9 * * *", desiredReplicas: "5"}`, spec: "maxReplicaCount: 4"}:                                                 "cron-ineffective: above the max",
		{trigger: cron + `start: "0 8 * * *", end: "0 9 * * *", desiredReplicas: "2"}}, {` + cron + `start: "0 6 * * *", end: "0 20 * * *", desiredReplicas: "5"}`}: "cron-ineffective: another window",

		{spec: behavior + `{stabilizationWindowSeconds: 7200}}}}`}:                                            "hpa-invalid: 0 to 3600",
		{spec: behavior + `{selectPolicy: max}}}}`}:                                                           "hpa-invalid: Max, Min or Disabled",
		{spec: behavior + `{policies: [{type: Pod, value: 1, periodSeconds: 3600}]}}}}`}:                      "hpa-invalid: 1 to 1800",
		{spec: behavior + `{policies: [{type: Pods, value: 1, periodSeconds: "${P}"}]}}}}`}:                   "",
		{spec: "minReplicaCount: 1, cooldownPeriod: 45, idleReplicaCount: 0"}:                                 "",
		{spec: "minReplicaCount: 1, cooldownPeriod: 45, " + behavior + "{stabilizationWindowSeconds: 45}}}}"}: "",

		{spec: "behavior: {}"}:                                     "field-ignored: belongs under spec.advanced.horizontalPodAutoscalerConfig.",
		{spec: "minReplicas: 2"}:                                   "field-ignored: Did you mean minReplicaCount?",
		{spec: "rollout: {}"}:                                      "field-ignored: a field of a ScaledJob",
		{spec: "maxReplicaCount: 3, maxReplicaCount: 4"}:           "field-ignored: set twice",
		{trigger: sound + `, activationThreshold: "1"`}:            "field-ignored: belongs under that trigger's metadata",
		{spec: `maxReplicaCount: "6"`}:                             "field-invalid: a whole number, without quotes",
		{spec: "pollingInterval: 30s"}:                             "field-invalid: or a unit",
		{spec: "pollingInterval: 0"}:                               "field-invalid: Give 1 or more",
		{spec: "pollingInterval: 0", version: "2.19"}:              "",
		{auth: "secretTargetRef: {parameter: a, name: b, key: c}"}: "field-invalid: a list",
		{auth: "secretTargetRef: [{name: b, key: c}]"}:             "field-invalid: parameter is missing",

		{more: "{apiVersion: keda.sh/v1, kind: ScaledJob, metadata: {name: x}}"}:                                                                               "kind-invalid: Write apiVersion: keda.sh/v1alpha1",
		{more: "{apiVersion: keda.sh/v1alpha1, kind: ScaleObject, metadata: {name: x}}"}:                                                                       "kind-invalid: Did you mean ScaledObject",
		{more: "{apiVersion: apps/v1, kind: ScaledObject, metadata: {name: x}}"}:                                                                               "kind-invalid: apps/v1",
		{more: "{apiVersion: example.com/v1, kind: ScaledObject, metadata: {name: x}}"}:                                                                        "",
		{more: "{apiVersion: keda.sh/v1alpha1, kind: KedaController, metadata: {name: x}}"}:                                                                    "",
		{more: "{apiVersion: http.keda.sh/v1alpha1, kind: HTTPScaledObject, metadata: {name: h}, spec: {scaleTargetRef: {name: w}}}"}:                          "duplicate-scaler: HTTP add-on",
		{more: "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, spec: {selector: {matchLabels: {app: w}}, maxUnavailable: 1}}"}:        "",
		{more: "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, spec: {selector: {}, minAvailable: 90%}}", spec: "minReplicaCount: 3"}: "budget-blocks: count of 3",

		{trigger: prometheus + `threshold: "${T}"}`, spec: "minReplicaCount: ${MIN}, maxReplicaCount: $MAX"}:                                  "",
		{trigger: `type: cpu, metricType: Utilization, metadata: {value: "${CPU:=70}", containerName: app}`, spec: "minReplicaCount: ${MIN}"}: "",
		{trigger: cron + `start: "${START}", end: "0 9 * * *", desiredReplicas: "0"}`}:                                                        "trigger-invalid: desiredReplicas",
	} {
		found := findings(t, c.manifests(), c.version, false)
		rules, words, _ := strings.Cut(want, ": ")
		assert.Equal(t, cmp.Or(rules, "none"), names(found), "%+v: %v", c, found)
		assert.Contains(t, fmt.Sprint(found), words, "%+v", c)
		assert.NotContains(t, fmt.Sprint(found), "hunter2")
		assert.NotContains(t, fmt.Sprint(found), "%!")
	}
}

func TestValidTargetsThatOnceRaisedAnAlarm(t *testing.T) {
	const scaler = "{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: w}, spec: {minReplicaCount: 1, scaleTargetRef: {%s}, " +
		`triggers: [{type: cpu, metricType: Utilization, metadata: {value: "50"}}]}}` + "\n---\n"
	const pods = "metadata: {name: w}, spec: {template: {spec: {resources: {requests: {cpu: 1}}, containers: [{name: app}]}}}}"
	for target, beside := range map[string]string{
		"kind: deployment, name: w":                                "{apiVersion: apps/v1, kind: Deployment, " + pods,
		"apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: w": "{apiVersion: argoproj.io/v1alpha1, kind: Rollout, " + pods,
		"name: from-a-chart":                                       "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: r}}",
		"name: otel-collector":                                     "{apiVersion: opentelemetry.io/v1beta1, kind: OpenTelemetryCollector, metadata: {name: otel}}",
	} {
		assert.Empty(t, findings(t, fmt.Sprintf(scaler, target)+beside, "2.20.2", true), target)
	}
	monitor := "{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: w}}"
	assert.Equal(t, "target-missing", names(findings(t, fmt.Sprintf(scaler, "name: w")+monitor, "", true)))
}
