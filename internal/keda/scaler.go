// Package keda holds slim views of KEDA's objects, and what KEDA makes of them.
package keda

import (
	"cmp"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

// Group is KEDA's API group.
const Group = "keda.sh"

// The kinds that can be paused.
const (
	ScaledObject = "ScaledObject"
	ScaledJob    = "ScaledJob"
)

// Kinds lists the kinds that can be paused.
func Kinds() []string { return []string{ScaledObject, ScaledJob} }

// Resource is the name that RBAC and URLs use for one of Kinds.
func Resource(kind string) string {
	if kind == ScaledJob {
		return "scaledjobs"
	}
	return "scaledobjects"
}

// Webhook is the name of KEDA's admission webhook for one of Kinds.
func Webhook(kind string) string { return "v" + strings.ToLower(kind) + ".kb.io" }

// KEDA applies these defaults when it reads an object. They are never stored in it.
const (
	defaultMaxReplicas     = 100
	defaultCooldownSeconds = 300
	defaultPollingSeconds  = 30
)

// Scaler is a ScaledObject or a ScaledJob, with only the fields that kedabot reads.
// +kubebuilder:object:root=true
type Scaler struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status,omitzero"`
}

// ScalerList is a page of either kind.
// +kubebuilder:object:root=true
type ScalerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Scaler `json:"items"`
}

// Spec is the union of both kinds' specs.
// +kubebuilder:object:generate=true
type Spec struct {
	ScaleTargetRef             ScaleTarget `json:"scaleTargetRef,omitzero"`
	MinReplicaCount            *int32      `json:"minReplicaCount,omitempty"`
	MaxReplicaCount            *int32      `json:"maxReplicaCount,omitempty"`
	IdleReplicaCount           *int32      `json:"idleReplicaCount,omitempty"`
	PollingInterval            *int32      `json:"pollingInterval,omitempty"`
	CooldownPeriod             *int32      `json:"cooldownPeriod,omitempty"`
	InitialCooldownPeriod      *int32      `json:"initialCooldownPeriod,omitempty"`
	SuccessfulJobsHistoryLimit *int32      `json:"successfulJobsHistoryLimit,omitempty"`
	Advanced                   Advanced    `json:"advanced,omitzero"`
	Triggers                   []Trigger   `json:"triggers"`
	Fallback                   *Fallback   `json:"fallback,omitempty"`
	Rollout                    Rollout     `json:"rollout,omitzero"`
	RolloutStrategy            string      `json:"rolloutStrategy,omitempty"`
	Job                        *Job        `json:"jobTargetRef,omitempty"`
	EnvSource                  string      `json:"envSourceContainerName,omitempty"`
}

// ScaleTarget names the workload of a ScaledObject.
type ScaleTarget struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Name       string `json:"name"`
	// EnvSource is the container whose variables a trigger's …FromEnv settings name. The default is the first.
	EnvSource string `json:"envSourceContainerName,omitempty"`
}

// Advanced holds a ScaledObject's settings for its HPA.
// +kubebuilder:object:generate=true
type Advanced struct {
	HPA       HPAConfig `json:"horizontalPodAutoscalerConfig,omitzero"`
	Modifiers Modifiers `json:"scalingModifiers,omitzero"`
}

// Modifiers combine the triggers into one metric. KEDA uses them if any field is set.
type Modifiers struct {
	Formula          string                         `json:"formula,omitempty"`
	Target           string                         `json:"target,omitempty"`
	ActivationTarget string                         `json:"activationTarget,omitempty"`
	MetricType       autoscalingv2.MetricTargetType `json:"metricType,omitempty"`
}

// Fallback is the count to use while a trigger fails.
// +kubebuilder:object:generate=true
type Fallback struct {
	FailureThreshold *int32 `json:"failureThreshold,omitempty"`
	Replicas         *int32 `json:"replicas,omitempty"`
	Behavior         string `json:"behavior,omitempty"`
}

// HPAConfig is copied to the HPA that KEDA makes.
// +kubebuilder:object:generate=true
type HPAConfig struct {
	Name     string                                         `json:"name,omitempty"`
	Behavior *autoscalingv2.HorizontalPodAutoscalerBehavior `json:"behavior,omitempty"`
}

// Rollout says what happens to a ScaledJob's Jobs when its spec changes.
type Rollout struct {
	Strategy string `json:"strategy,omitempty"`
}

// Status is what KEDA reports. It goes stale during a pause.
// +kubebuilder:object:generate=true
type Status struct {
	Conditions     []Condition  `json:"conditions,omitempty"`
	LastActiveTime *metav1.Time `json:"lastActiveTime,omitempty"`
}

// Condition has no time and no generation, so it may describe an earlier request.
type Condition struct {
	Type    string                 `json:"type"`
	Status  metav1.ConditionStatus `json:"status"`
	Reason  string                 `json:"reason,omitempty"`
	Message RawText                `json:"message,omitempty"`
}

// The types of Condition.
const (
	ConditionReady    = "Ready"
	ConditionActive   = "Active"
	ConditionPaused   = "Paused"
	ConditionFallback = "Fallback"
)

// Condition returns the condition of that type, or the zero value.
func (s *Scaler) Condition(conditionType string) Condition {
	for _, condition := range s.Status.Conditions {
		if condition.Type == conditionType {
			return condition
		}
	}
	return Condition{}
}

// Is reports whether KEDA says that the condition is true.
func (s *Scaler) Is(conditionType string) bool {
	return s.Condition(conditionType).Status == metav1.ConditionTrue
}

// Ready reports whether KEDA has checked the object and found nothing wrong.
// On its way to a paused count, KEDA before 2.20 says Ready=False although every check has passed.
func (s *Scaler) Ready() bool {
	return s.Is(ConditionReady) || s.Condition(ConditionReady).Message == "ScaledObject paused replicas are being scaled"
}

// NotReady sums up KEDA's complaint and says how to read it whole. It is empty if KEDA has none.
func (s *Scaler) NotReady() string {
	ready := s.Condition(ConditionReady)
	if ready.Status != metav1.ConditionFalse || s.Ready() {
		return ""
	}
	return s.Cause(ready.Message) + ". " + s.SeeWhole()
}

// Restate takes a stored NotReady. Earlier releases stored KEDA's own words, which it sums up.
func (s *Scaler) Restate(notReady string) string {
	if notReady == "" || strings.HasSuffix(notReady, s.SeeWhole()) {
		return notReady
	}
	return s.Cause(RawText(notReady)) + ". " + s.SeeWhole()
}

// TriggerFails reports whether KEDA says that at least one of the triggers gives errors.
func (s *Scaler) TriggerFails() bool {
	return strings.HasSuffix(s.Condition(ConditionReady).Reason, "TriggerError")
}

// Untouched reports whether KEDA has never written the object's status.
func (s *Scaler) Untouched() bool { return len(s.Status.Conditions) == 0 }

// PollsEvery is pollingInterval or its default.
func (s *Scaler) PollsEvery() time.Duration {
	return time.Duration(ptr.Deref(s.Spec.PollingInterval, defaultPollingSeconds)) * time.Second
}

// Target returns the workload with KEDA's defaults filled in. A ScaledJob has none.
func (s *Scaler) Target() ScaleTarget {
	if s.Kind == ScaledJob {
		return ScaleTarget{}
	}
	ref := s.Spec.ScaleTargetRef
	return ScaleTarget{APIVersion: cmp.Or(ref.APIVersion, "apps/v1"), Kind: ProperKind(cmp.Or(ref.Kind, "Deployment")), Name: ref.Name}
}

// ProperKind capitalizes the common kinds of workload, which Kubernetes also finds in lower case.
func ProperKind(kind string) string {
	switch kind {
	case "deployment":
		return "Deployment"
	case "statefulset":
		return "StatefulSet"
	case "replicaset":
		return "ReplicaSet"
	case "rollout":
		return "Rollout"
	}
	return kind
}

// GroupKind leaves the version out, as scaling does.
func (t ScaleTarget) GroupKind() schema.GroupKind {
	return schema.FromAPIVersionAndKind(t.APIVersion, ProperKind(t.Kind)).GroupKind()
}

// Is reports whether both name one workload.
func (t ScaleTarget) Is(other ScaleTarget) bool {
	current := func(kind schema.GroupKind) schema.GroupKind {
		if kind.Group == "extensions" { // where Deployments once were
			kind.Group = "apps"
		}
		return kind
	}
	ours, theirs := current(t.GroupKind()), current(other.GroupKind())
	return t.Name == other.Name && ours.Group == theirs.Group &&
		(ours.Kind == theirs.Kind || ours.Kind == strings.ToLower(theirs.Kind) || theirs.Kind == strings.ToLower(ours.Kind))
}

// String is "Deployment checkout".
func (t ScaleTarget) String() string { return t.Kind + " " + t.Name }

// Min is minReplicaCount or its default.
func (s *Scaler) Min() int32 { return ptr.Deref(s.Spec.MinReplicaCount, 0) }

// Max is maxReplicaCount or its default.
func (s *Scaler) Max() int32 { return ptr.Deref(s.Spec.MaxReplicaCount, defaultMaxReplicas) }

// Floor is the count that KEDA settles on while no trigger is active.
func (s *Scaler) Floor() int32 { return ptr.Deref(s.Spec.IdleReplicaCount, s.Min()) }

// HPAName is the name of the HPA that KEDA makes for a ScaledObject.
func (s *Scaler) HPAName() string { return cmp.Or(s.Spec.Advanced.HPA.Name, "keda-hpa-"+s.Name) }

// CanGoIdle reports whether the triggers can all be inactive. With only cpu and memory, they never are.
func (s *Scaler) CanGoIdle() bool {
	return slices.ContainsFunc(s.Spec.Triggers, func(t Trigger) bool { return !t.IsResource() })
}

// CooldownEnds is when KEDA becomes free to go idle. Until a trigger has been active, that goes by the object's age.
func (s *Scaler) CooldownEnds() time.Time {
	if s.Status.LastActiveTime == nil {
		return s.CreationTimestamp.Add(time.Duration(ptr.Deref(s.Spec.InitialCooldownPeriod, 0)) * time.Second)
	}
	return s.Status.LastActiveTime.Add(time.Duration(ptr.Deref(s.Spec.CooldownPeriod, defaultCooldownSeconds)) * time.Second)
}

// KeepsJobs reports whether a ScaledJob's running Jobs outlive every resume.
func (s *Scaler) KeepsJobs() bool {
	return cmp.Or(s.Spec.RolloutStrategy, s.Spec.Rollout.Strategy) == "gradual"
}

// What KEDA puts on a ScaledJob's Jobs. The label is on their Pods too.
const (
	JobOwnerLabel           = "scaledjob.keda.sh/name"
	JobGenerationAnnotation = "scaledjob.keda.sh/generation"
)

// HasFormula reports whether KEDA combines the triggers, other than cpu and memory, into one metric.
func (s *Scaler) HasFormula() bool { return s.Spec.Advanced.Modifiers.Formula != "" }
