package keda

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func checkout() *Scaler {
	return &Scaler{
		TypeMeta: metav1.TypeMeta{Kind: ScaledObject}, ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "checkout"},
		Spec: Spec{
			ScaleTargetRef: ScaleTarget{Name: "web"}, MinReplicaCount: new(int32(5)), MaxReplicaCount: new(int32(2)),
			IdleReplicaCount: new(int32(7)), Triggers: []Trigger{{Type: "kafka"}, {Type: "kafak"}},
		},
	}
}

const (
	noHPA    = "failed to ensure HPA is correctly created for ScaledObject: "
	noTarget = "ScaledObject doesn't have correct scaleTargetRef specification"
)

// errorsOfSources has errors that hold a secret, each with its cause.
func errorsOfSources() [][2]string {
	return [][2]string{
		{`parse "amqp://app:hunter2": invalid port ":hunter2" after host`, "its address is not a valid URL"},
		{`Get "http://app:hunter2 b@mq/a": net/url: invalid userinfo`, "its address is not a valid URL"},
		{`dial tcp: lookup hunter2 on 10.96.0.10:53: no such host`, "name not found"},
		{`Get "http://app:12/hunter2@mq": dial tcp: lookup app: no such host`, "name not found"},
		{`Get "https://hooks.example/t/hunter2/depth": dial tcp 10.0.0.7:443: connect: connection refused`, "connection refused"},
		{`Get "https://certificate.example/timeout?k=hunter2": context deadline exceeded`, "timed out"},
		{`Get "https://a.example/hunter2": tls: failed to verify certificate: x509: unknown authority`, "a certificate is not accepted"},
		{`error requesting metrics endpoint: /t/hunter2/depth: api returned 503`, "HTTP 503 (Service Unavailable)"},
		{`prometheus query api returned error. status: 400 response: password: hunter2`, "HTTP 400 (Bad Request)"},
		{`error requesting RabbitMQ API status: 401 Unauthorized, response: api-key=hunter2, from: http://mq`, "login refused (HTTP 401)"},
		{`error getting metric value (status 500): Authorization: Token hunter2: no such host`, "HTTP 500 (Internal Server Error)"},
		{`unexpected status code 502: ` + noHPA + `error resolving secrets for ScaleTarget: error resolving secret name hunter2 for env A`,
			"HTTP 502 (Bad Gateway)"},
		{`FATAL: password authentication failed for user "hunter2" (SQLSTATE 28P01)`, "login refused"},
		{`Exception (403) Reason: "username or password not allowed" hunter2`, "login refused"},
		{`kafka: client has run out of available brokers to talk to: hunter2`, "no broker answers"},
		{`missing required parameter "hunter2" in [triggerMetadata]`, "a setting is missing"},
		{noHPA + `error parsing kafka metadata: unable to set param "lagThreshold" value "hunter2": bad`, "the setting lagThreshold is not valid"},
		{noHPA + `error parsing kafka metadata: hunter2`, "a trigger's settings are not valid"},
		{`hunter2`, unknownCause},
	}
}

// complaints has the fixed words of KEDA and of the HPA, each with its cause.
func complaints() [][2]string {
	return [][2]string{
		{noTarget + `: deployments.apps "web" not found`, "Deployment web does not exist"},
		{noTarget + `: no matches for kind "Deployment" in version "apps/v1"`, "the kind Deployment is not installed in apps/v1"},
		{noTarget, "its scaleTargetRef names nothing that KEDA can scale"},
		{"ScaledObject doesn't have correct Idle/Min/Max Replica Counts specification: MinReplicaCount=5 must be less than MaxReplicaCount=2",
			"minReplicaCount 5 is above maxReplicaCount 2"},
		{"IdleReplicaCount=7 must be less than MinReplicaCount=5", "idleReplicaCount 7 is not below minReplicaCount 5"},
		{noHPA + "no scaler found for type: kafak", "KEDA has no scaler of the type kafak"},
		{noHPA + `error parsing kafka metadata: missing required parameter "bootstrapServers" in [triggerMetadata resolvedEnv]`,
			"the setting bootstrapServers is missing"},
		{"error parsing prometheus metadata: no serverAddress given", "the setting serverAddress is missing"},
		{noHPA + "error parsing cron metadata: error parsing start schedule: expected exactly 5 fields", "a cron trigger's start schedule is not valid"},
		{noHPA + "error resolving secrets for ScaleTarget: error resolving secret name db-login for env PASS in namespace shop",
			"KEDA cannot read the Secret db-login, which the container's environment refers to"},
		{noHPA + "error resolving secrets for ScaleTarget: error reading config ref &ConfigMapEnvSource{LocalObjectReference:" +
			"LocalObjectReference{Name:flags,},Optional:nil,} on namespace shop/: ConfigMap \"flags\" not found",
			"KEDA cannot read the ConfigMap flags, which the container's environment refers to"},
		{`failed to update ScaledObject with scaledObjectName label: admission webhook "vscaledobject.kb.io" denied the request: ` +
			`the workload 'web' of type 'apps/v1.Deployment' is already managed by the hpa 'web-cpu'`, "the HPA web-cpu scales the same workload"},
		{noHPA + `horizontalpodautoscalers.autoscaling "keda-hpa-checkout" already exists`, "another HPA has the name keda-hpa-checkout"},
		{"Triggers defined in ScaledObject are not working correctly", "its triggers give errors"},
		{"Failed to ensure ScaledJob is correctly created", "KEDA cannot build its scalers"},
		{"the HPA was unable to compute the replica count: failed to get cpu utilization: missing request for cpu in container a of Pod b",
			"a container has no cpu request"},
		{"unable to fetch metrics from resource metrics API: the server could not find the requested resource (get pods.metrics.k8s.io)",
			"metrics-server does not answer"},
		{"unable to fetch metrics from external metrics API: rpc error: code = Unknown desc = metric:s0-kafka encountered error",
			"KEDA gives no value for a trigger"},
		{`the HPA controller was unable to get the target's current scale: deployments/scale.apps "web" not found`, "Deployment web does not exist"},
		{"pods by selector app=web are controlled by multiple HPAs: [a b]", "its Pods match another HPA too"},
	}
}

func TestTheCauseIsInOurOwnWords(t *testing.T) {
	for _, c := range append(errorsOfSources(), complaints()...) {
		assert.Equal(t, c[1], checkout().Cause(RawText(c[0])), c[0])
	}
}

func secretFrom(random *rand.Rand) string {
	const letters = "abcdefghijklmnopqrstuvwxyz0123456789"
	secret := []byte("zq")
	for range 4 + random.IntN(30) {
		secret = append(secret, letters[random.IntN(len(letters))])
	}
	return string(secret)
}

func TestASecretAnywhereInAnErrorStaysThere(t *testing.T) {
	random, known := rand.New(rand.NewPCG(1, 2)), append(errorsOfSources(), complaints()...)
	for range 5000 {
		secret, pick := secretFrom(random), func() string { return known[random.IntN(len(known))][0] }
		// A source's error comes first, and may go on to imitate any other.
		text := errorsOfSources()[random.IntN(len(errorsOfSources()))][0] + ": " + pick()
		start := random.IntN(len(text) + 1)
		end := min(start+random.IntN(12), len(text))
		for _, planted := range []string{
			text[:start] + secret + text[end:],
			strings.NewReplacer("hunter2", secret, "db-login", secret, "web-cpu", secret, "flags", secret, "kafak", secret,
				"lagThreshold", secret, "serverAddress", secret).Replace(text),
		} {
			require.NotContains(t, checkout().Cause(RawText(planted)), "zq", planted)
		}
	}
}

func TestRawTextIsNotPrintedByMistake(t *testing.T) {
	var out bytes.Buffer
	text := RawText("hunter2")
	_, _ = fmt.Fprintf(&out, "%s %q %v %#v", text, text, []Condition{{Message: text}}, text)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("failed", "error", text)
	assert.NotContains(t, out.String(), "hunter2")
	assert.NotEqual(t, fmt.Sprint(text), fmt.Sprint(RawText("another")), "it still serves in a key")
}

func TestAHostIsNamedOnlyIfNothingElseCanBeMeant(t *testing.T) {
	for address, host := range map[string]string{
		"http://prom.ops:9090/t/hunter2?k=hunter2": "prom.ops:9090",
		"amqp://app:hun@ter2@mq:5672/vhost":        "mq:5672",
		"kafka-0:9092, kafka-1:9092":               "kafka-0:9092",
		"cache:6379,password=hunter2":              "cache:6379",
		"cache:6379,password=a@hunter2":            "",
		"amqp://app:1234#hunter2@mq":               "",
		"amqp://app:a@hunter2/b@mq":                "",
		"https://hooks.example/t/a@hunter2":        "",
		"amqp://hunter2:hunter2":                   "",
		"password=hunter2":                         "",
	} {
		trigger := Trigger{Type: "rabbitmq", Metadata: map[string]string{"host": address}}
		_, whole := trigger.Address()
		assert.Equal(t, host, whole, address)
		trigger.Metadata = trigger.ReadSettings()
		_, cached := trigger.Address()
		assert.Equal(t, host, cached, address)
		assert.NotEmpty(t, trigger.Metadata["host"], "it must not seem to be missing")
	}
}
