package explain

import (
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/scheduler"
)

// reading is "`queue` is 370, at 10 for each Pod".
func (s *Snapshot) reading(metric keda.Metric) string {
	name, value := rules.Code(s.Scaler.NameOf(metric.ID)), Amount(metric, *metric.Value)
	if metric.Estimated {
		value = "about " + value
	}
	if s.Scaler.MayBeCapped(metric) {
		value += " or far more"
	}
	switch target := Amount(metric, metric.Target); {
	case s.Scaler.TriggerOf(metric.ID).Type == "cron":
		return name + " asks for " + value + " by its schedule"
	case metric.Target <= 0:
		return name + " is " + value + ", against a target that I cannot see"
	case metric.IsTotal():
		return name + " is " + value + ", at " + target + " for each Pod"
	case metric.Type == autoscalingv2.UtilizationMetricType:
		return name + " is at " + value + " of its request, against a target of " + target
	case metric.Resource:
		return name + " is " + value + " for each Pod, against a target of " + target
	default:
		return name + " is " + value + ", against a target of " + target
	}
}

func window(behavior *autoscalingv2.HorizontalPodAutoscalerBehavior, out bool) string {
	if behavior == nil {
		return ""
	}
	scaling := behavior.ScaleDown
	if out {
		scaling = behavior.ScaleUp
	}
	if scaling == nil || scaling.StabilizationWindowSeconds == nil {
		return ""
	}
	return "its stabilization window of " + scheduler.FormatDuration(time.Duration(*scaling.StabilizationWindowSeconds)*time.Second)
}

// evidence lists the facts behind any reason.
func (s *Snapshot) evidence() []string {
	var lines []string
	if s.Pods != nil && s.Replicas != nil && *s.Replicas > 0 {
		lines = append(lines, fmt.Sprintf("Pods: %d wanted, %d ready.", *s.Replicas, s.Pods.Ready))
	}
	if len(s.Metrics) > 0 {
		lines = append(lines, s.Points()...)
	}
	if slices.ContainsFunc(s.Metrics, s.Scaler.MayBeCapped) {
		lines = append(lines, "KEDA caps a Kafka lag at the partitions times the threshold, and this is such a multiple. Check the lag in Kafka.")
	}
	if s.Usage != nil {
		lines = append(lines, s.usageLine())
	}
	if keda.SwitchedOn(s.Scaler.Annotations, keda.ForceActivation) {
		lines = append(lines, "The annotation force-activation is set, so it never goes to zero.")
	}
	return lines
}

func (s *Snapshot) usageLine() string {
	var share string
	if s.Pods != nil && s.Pods.CPURequest > 0 {
		share = fmt.Sprintf(" (%.0f%% of its request)", 100*s.Usage.CPU/s.Pods.CPURequest)
	}
	return fmt.Sprintf("Each Pod uses about %.0fm of cpu%s and %.0fMi of memory. That is one reading, and not its whole load.",
		s.Usage.CPU*1000, share, s.Usage.Memory/(1<<20))
}

// Silent is a metric from a trigger's source that reads exactly 0 while Pods run, if there is one.
func (s *Snapshot) Silent() (keda.Metric, bool) {
	for _, metric := range s.Metrics {
		if !metric.Resource && metric.Value != nil && *metric.Value == 0 && s.Scaler.TriggerOf(metric.ID).Type != "cron" {
			return metric, ptr.Deref(s.Replicas, 0) > 0
		}
	}
	return keda.Metric{}, false
}

// busy reports whether the Pods use more cpu than idle ones would.
func (s *Snapshot) busy() bool {
	const share, coresWithoutRequest = 0.3, 0.2
	if s.Usage == nil {
		return slices.ContainsFunc(s.Metrics, func(m keda.Metric) bool {
			return m.ID == "cpu" && m.Type == autoscalingv2.UtilizationMetricType && ptr.Deref(m.Value, 0) >= 100*share
		})
	}
	if s.Pods != nil && s.Pods.CPURequest > 0 {
		return s.Usage.CPU >= share*s.Pods.CPURequest
	}
	return s.Usage.CPU >= coresWithoutRequest
}
