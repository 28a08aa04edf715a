package keda

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
)

// ExternalMetricsPath is where the API server passes requests on to KEDA's metrics adapter.
const ExternalMetricsPath = "/apis/external.metrics.k8s.io/v1beta1"

// ObjectLabel tells the adapter whose metric is meant.
const ObjectLabel = "scaledobject.keda.sh/name"

// FormulaMetric takes the place of the triggers' own metrics under scalingModifiers.
const FormulaMetric = "composite-metric"

// Metric is one number that an HPA steers by.
type Metric struct {
	// ID is the external metric's name, or "cpu" or "memory".
	ID string
	// Resource is true if it is measured for each Pod.
	Resource bool
	Type     autoscalingv2.MetricTargetType
	Target   float64
	// Value is nil if it is not known. For an external metric it is the total.
	Value *float64
	// Estimated is true if Value was worked out from the HPA's average.
	Estimated bool
	// Failed is true if the HPA could not get it.
	Failed bool
}

// MetricsOf lists an HPA's metrics, with the values that it last saw.
func MetricsOf(hpa *autoscalingv2.HorizontalPodAutoscaler) []Metric {
	var metrics []Metric
	// An HPA that has stopped, for whatever reason, keeps its last values.
	fresh := slices.ContainsFunc(hpa.Status.Conditions, func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool {
		return c.Type == autoscalingv2.ScalingActive && (c.Status == "True" || strings.HasPrefix(c.Reason, "FailedGet"))
	})
	for i, spec := range hpa.Spec.Metrics {
		var metric Metric
		var target autoscalingv2.MetricTarget
		switch {
		case spec.External != nil:
			metric.ID, target = spec.External.Metric.Name, spec.External.Target
		case spec.Resource != nil:
			metric.ID, metric.Resource, target = string(spec.Resource.Name), true, spec.Resource.Target
		case spec.ContainerResource != nil:
			metric.ID, metric.Resource, target = string(spec.ContainerResource.Name), true, spec.ContainerResource.Target
		case spec.Pods != nil:
			metric.ID, metric.Resource, target = spec.Pods.Metric.Name, true, spec.Pods.Target
		case spec.Object != nil:
			metric.ID, target = spec.Object.Metric.Name, spec.Object.Target
		default:
			continue
		}
		metric.Type, metric.Target = target.Type, amount(target.AverageUtilization, target.AverageValue, target.Value)
		if fresh && len(hpa.Status.CurrentMetrics) == len(hpa.Spec.Metrics) {
			metric.read(hpa.Status.CurrentMetrics[i], hpa.Status.CurrentReplicas)
		}
		metrics = append(metrics, metric)
	}
	return metrics
}

func amount(percent *int32, quantities ...*resource.Quantity) float64 {
	if percent != nil {
		return float64(*percent)
	}
	if quantity := cmp.Or(quantities...); quantity != nil {
		return Thousandths(quantity.AsApproximateFloat64())
	}
	return 0
}

// Thousandths rounds to the precision that the HPA works in.
func Thousandths(value float64) float64 { return math.Round(value*1000) / 1000 }

func (m *Metric) read(status autoscalingv2.MetricStatus, replicas int32) {
	var current autoscalingv2.MetricValueStatus
	switch {
	case status.External != nil:
		current = status.External.Current
	case status.Resource != nil:
		current = status.Resource.Current
	case status.ContainerResource != nil:
		current = status.ContainerResource.Current
	case status.Pods != nil:
		current = status.Pods.Current
	case status.Object != nil:
		current = status.Object.Current
	default:
		m.Failed = true
		return
	}
	if m.Type != autoscalingv2.UtilizationMetricType {
		current.AverageUtilization = nil
	}
	value := amount(current.AverageUtilization, current.AverageValue, current.Value)
	if !m.Resource && m.Type == autoscalingv2.AverageValueMetricType {
		// The HPA has rounded the average up to a thousandth, so a whole number just below the product is the likely total.
		value, m.Estimated = Thousandths(value*float64(replicas)), true
		if whole := math.Floor(value); value-whole < float64(replicas)/1000 && whole > 0 {
			value = whole
		}
	}
	m.Value = &value
}

// TriggerOf returns the trigger behind a metric, or the zero value. KEDA's metric "s2-…" is that of trigger 2.
func (s *Scaler) TriggerOf(metric string) Trigger {
	for i, trigger := range s.Spec.Triggers {
		if strings.HasPrefix(metric, "s"+strconv.Itoa(i)+"-") || trigger.IsResource() && trigger.Type == metric {
			return trigger
		}
	}
	return Trigger{}
}

// NameOf is what people call a metric: its trigger's name, or else its type.
func (s *Scaler) NameOf(metric string) string {
	if metric == FormulaMetric {
		return "formula"
	}
	trigger := s.TriggerOf(metric)
	return cmp.Or(trigger.Name, trigger.Type, metric)
}

// IsTotal reports whether the metric is shared out among the Pods. Any other is compared with its target as it is.
func (m Metric) IsTotal() bool { return !m.Resource && m.Type == autoscalingv2.AverageValueMetricType }

// Known reports whether it has a value and a target.
func (m Metric) Known() bool { return m.Value != nil && m.Target > 0 }

// CallsFor is the count that a known metric calls for, before the tolerance and any limit.
func (m Metric) CallsFor(ready int32) int32 {
	ratio := math.Round(*m.Value*1000) / math.Round(m.Target*1000)
	if !m.IsTotal() {
		ratio *= float64(max(ready, 1))
	}
	return int32(min(max(math.Ceil(ratio), 0), math.MaxInt32))
}

// Points says where a metric makes the HPA leave a count: above out, and from in down, as ScaleInRatio has it.
func (m Metric) Points(replicas int32, up, down float64) (out, in float64) {
	steady := m.Target
	if m.IsTotal() {
		steady *= float64(replicas)
	}
	ratio, _ := ScaleInRatio(replicas, down)
	return steady * (1 + up), steady * ratio
}

// ScaleInRatio is the ratio of a metric to its target from which the HPA scales in. The HPA rounds up, so beside its tolerance
// it waits until one Pod fewer would do. If that rounding decides, it acts at the ratio itself, and otherwise only below it.
func ScaleInRatio(replicas int32, down float64) (ratio float64, byRounding bool) {
	fewer := float64(replicas-1) / float64(replicas)
	return min(fewer, 1-down), fewer < 1-down
}

// Loudest returns the known metric that calls for most. It reports false if there is none.
func Loudest(metrics []Metric, ready int32) (loudest Metric, found bool) {
	for _, metric := range metrics {
		if metric.Known() && (!found || metric.CallsFor(ready) > loudest.CallsFor(ready)) {
			loudest, found = metric, true
		}
	}
	return loudest, found
}

// IsResource reports whether a metric's ID is one that metrics-server serves.
func IsResource(metric string) bool { return metric == "cpu" || metric == "memory" }

// Activates reports whether a metric's value makes KEDA start the workload from zero.
func (s *Scaler) Activates(metric Metric) bool {
	threshold := s.Spec.Advanced.Modifiers.ActivationTarget
	trigger := s.TriggerOf(metric.ID)
	for key, value := range trigger.Metadata {
		if strings.HasPrefix(key, "activation") {
			threshold = value
		}
	}
	above, err := strconv.ParseFloat(cmp.Or(threshold, "0"), 64)
	return !metric.Resource && trigger.Type != "cron" && metric.Value != nil && err == nil && *metric.Value > above
}

// MayBeCapped reports whether a metric is a Kafka lag that KEDA may have cut down to its partitions times its threshold.
func (s *Scaler) MayBeCapped(metric Metric) bool {
	trigger := s.TriggerOf(metric.ID)
	return strings.HasSuffix(trigger.Type, "kafka") && !strings.EqualFold(trigger.Metadata["allowIdleConsumers"], "true") &&
		metric.Known() && *metric.Value > 0 && math.Mod(*metric.Value, metric.Target) == 0
}

// IsSourceError reports whether the adapter has refused a metric because its trigger gives an error.
// Each such error makes KEDA build the object's scalers anew, and a request that comes just then finds none.
func IsSourceError(err error) bool {
	return slices.ContainsFunc([]string{"encountered error", "scaler with id", "no matching metrics found"}, func(words string) bool {
		return strings.Contains(err.Error(), words)
	})
}
