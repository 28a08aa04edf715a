package explain

import (
	"fmt"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/scheduler"
)

// amount writes a value of a metric with its unit, where Kubernetes gives it one.
func amount(metric keda.Metric, value float64) string {
	switch {
	case metric.Type == autoscalingv2.UtilizationMetricType:
		return rules.Decimal(keda.Thousandths(value)) + "%"
	case metric.ID == "cpu":
		return rules.Decimal(keda.Thousandths(value*1000)) + "m"
	case metric.ID == "memory":
		return rules.Decimal(keda.Thousandths(value/(1<<20))) + "Mi"
	}
	return rules.Decimal(value)
}

// reading is "`queue` is 370, at 10 for each Pod".
func (s *Snapshot) reading(metric keda.Metric) string {
	name, value := code(s.Scaler.NameOf(metric.ID)), amount(metric, *metric.Value)
	if metric.Estimated {
		value = "about " + value
	}
	switch target := amount(metric, metric.Target); {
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

// evidence lists the facts behind any reason. The scaling thresholds are included only if the autoscaler works.
func (s *Snapshot) evidence(works bool) []string {
	var lines []string
	if s.Pods != nil && s.Replicas != nil && *s.Replicas > 0 {
		lines = append(lines, fmt.Sprintf("Pods: %d wanted, %d ready.", *s.Replicas, s.Pods.Ready))
	}
	const mostMetrics = 10
	for _, metric := range s.Metrics[:min(mostMetrics, len(s.Metrics))] {
		lines = append(lines, strings.ReplaceAll(s.metricLine(metric, works), "`", ""))
	}
	if len(s.Metrics) > 1 {
		lines = append(lines, "The metric that calls for most decides.")
	}
	if keda.SwitchedOn(s.Scaler.Annotations, keda.ForceActivation) {
		lines = append(lines, "The annotation force-activation is set, so it never goes to zero.")
	}
	return lines
}

func (s *Snapshot) metricLine(metric keda.Metric, works bool) string {
	name := s.Scaler.NameOf(metric.ID)
	switch {
	case metric.Value == nil:
		return "The value of " + name + " is not known just now."
	case s.Scaler.Is(keda.ConditionFallback) && !metric.Resource:
		return s.reading(metric) + ". That may be KEDA's fallback, and not the real load."
	case !metric.Known():
		return s.reading(metric) + "."
	}
	line := fmt.Sprintf("%s, which calls for %s.", s.reading(metric), replicas(metric.CallsFor(s.ready())))
	if !works || s.HPA == nil || s.Replicas == nil || *s.Replicas == 0 || s.Scaler.TriggerOf(metric.ID).Type == "cron" {
		return line
	}
	up, down := s.HPA.Tolerance.Or(s.Tolerance)
	out, in := metric.Points(*s.Replicas, up, down)
	noIn, noOut := keda.Disabled(s.Scaler.Spec.Advanced.HPA.Behavior)
	if *s.Replicas < s.HPA.Max && !noOut && !keda.SwitchedOn(s.Scaler.Annotations, keda.PausedScaleOut) {
		line += fmt.Sprintf(" It scales out once %s is above %s.", name, amount(metric, out))
	}
	if *s.Replicas > s.HPA.Min && !noIn && !keda.SwitchedOn(s.Scaler.Annotations, keda.PausedScaleIn) {
		edge := "below"
		if _, byRounding := keda.ScaleInRatio(*s.Replicas, down); byRounding {
			edge = "down to"
		}
		line += fmt.Sprintf(" It scales in once %s is %s %s.", name, edge, amount(metric, in))
	}
	return line
}

func replicas(count int32) string {
	if count == 1 {
		return "1 replica"
	}
	return fmt.Sprint(count, " replicas")
}
