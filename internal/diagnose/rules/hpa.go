package rules

import (
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/keda"
)

// HPA is a HorizontalPodAutoscaler, with only what the rules read.
type HPA struct {
	metav1.ObjectMeta
	Target    autoscalingv2.CrossVersionObjectReference
	Min, Max  int32
	Tolerance keda.Tolerance
	// Targets holds the target of each external metric, by the metric's name.
	Targets map[string]string
	Look
	// Limit is what held it back.
	Limit Limit
	// Reported is true once the HPA controller has looked at it.
	Reported bool
	// Fault is nil while it works.
	Fault *HPAFault
}

// Look is what an HPA saw and did when it last looked. It moves all the time.
type Look struct {
	// Current is the count that it found, Desired the one that it asked for, and Wanted what its metrics called for.
	Current, Desired, Wanted int32
	// Loudest is the metric that called for most, and Zero one that read exactly 0, if any.
	Loudest, Zero string
}

// Limit is what keeps an HPA from the count that its metrics call for.
type Limit uint8

// The limits.
const (
	NoLimit Limit = iota
	AtMaximum
	AtMinimum
	// OutRate and InRate are its scaling policies, or a direction that is disabled.
	OutRate
	InRate
	OutStabilized
	InStabilized
)

// HPAFault is why an HPA does not scale, or does not scale in.
type HPAFault struct {
	// Reason and Message are those of the condition that has stopped it. They are empty if only scaling in has stopped.
	Reason  string
	Message keda.RawText
	// Failing lists the metrics that it could not get.
	Failing []string
}

// Stopped reports whether the HPA, which may be nil, scales in neither direction.
func (h *HPA) Stopped() bool { return h != nil && h.Fault != nil && h.Fault.Reason != "" }

// Outgrown reports whether the metrics of the HPA, which may be nil, call for at least twice the count that it has asked for.
func (h *HPA) Outgrown() bool { return h != nil && h.Desired > 0 && h.Wanted/2 >= h.Desired }

// LacksMetrics reports whether it has stopped because a metric is missing.
func (h *HPA) LacksMetrics() bool { return h.Stopped() && strings.HasSuffix(h.Fault.Reason, "Metric") }

// LacksExternalMetrics reports whether that is one which KEDA serves.
func (h *HPA) LacksExternalMetrics() bool {
	return slices.ContainsFunc(h.Failing(), func(metric string) bool { return !keda.IsResource(metric) }) ||
		h.Stopped() && h.Fault.Reason == "FailedGetExternalMetric"
}

// LacksResourceMetrics reports whether cpu or memory is missing.
func (h *HPA) LacksResourceMetrics() bool {
	return slices.ContainsFunc(h.Failing(), keda.IsResource) || h.Stopped() && strings.HasSuffix(h.Fault.Reason, "ResourceMetric")
}

// Failing lists the metrics that the HPA, which may be nil, could not get.
func (h *HPA) Failing() []string {
	if h == nil || h.Fault == nil {
		return nil
	}
	return h.Fault.Failing
}

// SlimHPA keeps the metadata that it is given.
func SlimHPA(hpa *autoscalingv2.HorizontalPodAutoscaler) *HPA {
	slim := &HPA{
		ObjectMeta: hpa.ObjectMeta, Target: hpa.Spec.ScaleTargetRef, Tolerance: keda.ToleranceOf(hpa.Spec.Behavior),
		Min: ptr.Deref(hpa.Spec.MinReplicas, 1), Max: hpa.Spec.MaxReplicas,
		Look:     Look{Current: hpa.Status.CurrentReplicas, Desired: hpa.Status.DesiredReplicas},
		Reported: len(hpa.Status.Conditions) > 0, Targets: map[string]string{},
	}
	metrics := keda.MetricsOf(hpa)
	if loudest, found := keda.Loudest(metrics, hpa.Status.CurrentReplicas); found {
		slim.Wanted, slim.Loudest = loudest.CallsFor(hpa.Status.CurrentReplicas), loudest.ID
	}
	var fault HPAFault
	for _, metric := range metrics {
		if !metric.Resource {
			slim.Targets[metric.ID] = Decimal(metric.Target)
		}
		if !metric.Resource && metric.Value != nil && *metric.Value == 0 && slim.Zero == "" {
			slim.Zero = metric.ID
		}
		if metric.Failed {
			fault.Failing = append(fault.Failing, metric.ID)
		}
	}
	able, active := ConditionOf(hpa, autoscalingv2.AbleToScale), ConditionOf(hpa, autoscalingv2.ScalingActive)
	switch {
	case able.Status == corev1.ConditionFalse:
		fault.Reason, fault.Message = able.Reason, keda.RawText(able.Message)
	case active.Status == corev1.ConditionTrue: // otherwise ScalingLimited is left over from before
		slim.Limit = limitOf(ConditionOf(hpa, autoscalingv2.ScalingLimited).Reason, able.Reason)
	case active.Status == corev1.ConditionFalse && active.Reason != "ScalingDisabled": // that is normal at zero
		fault.Reason, fault.Message = active.Reason, keda.RawText(active.Message)
	}
	if fault.Reason != "" || len(fault.Failing) > 0 {
		slim.Fault = &fault
	}
	return slim
}

// ConditionOf returns the condition of that type, or the zero value.
func ConditionOf(
	hpa *autoscalingv2.HorizontalPodAutoscaler, conditionType autoscalingv2.HorizontalPodAutoscalerConditionType,
) (found autoscalingv2.HorizontalPodAutoscalerCondition) {
	for _, condition := range hpa.Status.Conditions {
		if condition.Type == conditionType {
			found = condition
		}
	}
	return found
}

// limitOf checks stabilization first: during it, the HPA's limits apply to an earlier recommendation, not to the current load.
func limitOf(limited, able string) Limit {
	switch {
	case able == "ScaleDownStabilized":
		return InStabilized
	case able == "ScaleUpStabilized":
		return OutStabilized
	case limited == "TooManyReplicas":
		return AtMaximum
	case limited == "TooFewReplicas":
		return AtMinimum
	case limited == "ScaleUpLimit":
		return OutRate
	case limited == "ScaleDownLimit":
		return InRate
	}
	return NoLimit
}
