package keda

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
)

// Trigger is one source of load.
// +kubebuilder:object:generate=true
type Trigger struct {
	Type             string                         `json:"type"`
	Name             string                         `json:"name,omitempty"`
	MetricType       autoscalingv2.MetricTargetType `json:"metricType,omitempty"`
	UseCachedMetrics bool                           `json:"useCachedMetrics,omitempty"`
	Metadata         map[string]string              `json:"metadata"`
	Authentication   AuthRef                        `json:"authenticationRef,omitzero"`
}

// The kinds that hold a trigger's credentials.
const (
	TriggerAuthentication        = "TriggerAuthentication"
	ClusterTriggerAuthentication = "ClusterTriggerAuthentication"
)

// AuthenticationKinds lists both.
func AuthenticationKinds() []string {
	return []string{TriggerAuthentication, ClusterTriggerAuthentication}
}

// AuthRef names a trigger's credentials.
type AuthRef struct {
	Kind string `json:"kind,omitempty"`
	Name string `json:"name"`
}

// Defaulted fills in the kind that KEDA assumes.
func (r AuthRef) Defaulted() AuthRef {
	return AuthRef{Kind: cmp.Or(r.Kind, TriggerAuthentication), Name: r.Name}
}

// IsResource reports whether the trigger is measured by Kubernetes and not by KEDA.
func (t Trigger) IsResource() bool { return IsResource(t.Type) }

// TargetType is the trigger's metricType, its older spelling, or KEDA's default. cpu and memory have no default.
func (t Trigger) TargetType() autoscalingv2.MetricTargetType {
	if t.IsResource() {
		return cmp.Or(t.MetricType, autoscalingv2.MetricTargetType(t.Metadata["type"]))
	}
	return cmp.Or(t.MetricType, autoscalingv2.AverageValueMetricType)
}

// Threshold finds the value that the trigger steers towards. Each scaler has its own name for it.
func (t Trigger) Threshold() (key, value string) {
	for _, key := range []string{
		"threshold", "targetValue", "targetQueryValue", "targetMetricValue", "queryValue", "value", "thresholdValue",
		"queueLength", "listLength", "streamLength", "lagThreshold", "lagCount", "pendingEntriesCount",
		"messageCount", "messageCountTarget", "msgBacklogThreshold", "unprocessedEventThreshold", "depthThreshold",
		"subscriptionSize", "targetQueueSize", "targetWorkflowQueueLength", "targetPipelinesQueueLength",
		"blobCount", "objectCount", "targetObjectCount", "shardCount",
	} {
		if value, present := t.Metadata[key]; present {
			return key, value
		}
	}
	return "", ""
}

// Address finds where the trigger reads from, and keeps only its host, if that is certain. Each scaler has its own name for it.
func (t Trigger) Address() (key, host string) {
	for _, key := range []string{
		"serverAddress", "url", "host", "address", "addresses", "bootstrapServers", "endpoint", "queueURL", "serverURL",
		"managementEndpoint", "natsServerMonitoringEndpoint", "scalerAddress", "adminURL", "prometheusAddress", "endpoints",
	} {
		if value := strings.TrimSpace(t.Metadata[key]); value != "" {
			if found := plainAddress.FindStringSubmatch(value); found != nil {
				host = found[1]
			}
			return key, host
		}
	}
	return "", ""
}

// plainAddress can be read in one way only. With an "@" after a "/" or a "#", either side may be a part of a password or a token.
var plainAddress = regexp.MustCompile(`^(?:[\w+.-]+://)?(?:[^/?#,;\s]*@)?([\w.-]+(?::\d+)?)(?:[/?#,;][^@]*)?$`)

// Source is "prometheus at prometheus.monitoring:9090", or only the type where the address is not in the trigger.
func (t Trigger) Source() string {
	if _, host := t.Address(); host != "" {
		return t.Type + " at " + host
	}
	return t.Type
}

var passwordInURL = regexp.MustCompile(`^\s*[\w+.-]+://[^/@]*:[^/@$]+@`)

// HoldsPassword reports whether a setting's value is a URL with a password in it.
func HoldsPassword(value string) bool { return passwordInURL.MatchString(value) }

var variableName = regexp.MustCompile(`^\s*[\w.-]{1,100}\s*$`)

// NamesVariable is false for a …FromEnv setting that holds the value itself, which may be a secret.
func NamesVariable(value string) bool { return variableName.MatchString(value) }

// IsPlain reports whether a setting is one that holds no credential: a number, a switch, a choice or a schedule.
func (t Trigger) IsPlain(key string) bool { return t.isPlain(SettingsOf(t.Type), key) }

func (t Trigger) isPlain(scaler Settings, key string) bool {
	threshold, _ := t.Threshold()
	typed := func(s Setting) bool { return s.Numeric() || s.Boolean() || s.Allowed != nil }
	return t.IsResource() || t.Type == "cron" || key == threshold || scaler.Has(key, typed) ||
		slices.Contains([]string{"identityOwner", "mode", "protocol", "metricType"}, key)
}

// ReadSettings returns its metadata with only the values that the rules read. The rest is long, and may hold credentials.
func (t Trigger) ReadSettings() map[string]string {
	const withheld = "…"
	if t.IsResource() || t.Type == "cron" {
		return t.Metadata
	}
	scaler, read := SettingsOf(t.Type), make(map[string]string, len(t.Metadata))
	address, host := t.Address()
	for key, value := range t.Metadata {
		switch {
		case key == address && HoldsPassword(value):
			value = "scheme://:" + withheld + "@" + host
		case key == address && strings.Contains(value, "://"):
			value = "scheme://" + host
		case key == address:
			value = cmp.Or(host, withheld)
		case strings.TrimSpace(value) == "", t.isPlain(scaler, key), strings.Contains(key, "FromEnv") && NamesVariable(value):
		default:
			value = withheld
		}
		read[key] = value
	}
	return read
}

// FailingTriggers lists those that are known to fail, given the metrics that the HPA could not get and KEDA's latest error.
// A formula is one metric, so there only the address in the error tells.
func (s *Scaler) FailingTriggers(metrics []string, failure RawText) (failing []Trigger) {
	external := slices.DeleteFunc(slices.Clone(s.Spec.Triggers), Trigger.IsResource)
	for _, metric := range metrics {
		if trigger := s.TriggerOf(metric); trigger.Type != "" && !trigger.IsResource() {
			failing = append(failing, trigger)
		}
	}
	if len(failing) > 0 {
		return failing
	}
	if len(external) > 1 {
		external = slices.DeleteFunc(external, func(trigger Trigger) bool {
			_, host := trigger.Address()
			return host == "" || !strings.Contains(string(failure), "//"+host+"/")
		})
	}
	if len(external) == 1 {
		return external
	}
	return nil
}
