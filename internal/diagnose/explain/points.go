package explain

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
)

// Amount writes a value of a metric with its unit, where Kubernetes gives it one.
func Amount(metric keda.Metric, value float64) string {
	var unit string
	switch {
	case metric.Type == autoscalingv2.UtilizationMetricType:
		unit = "%"
	case metric.ID == "cpu":
		value, unit = value*1000, "m"
	case metric.ID == "memory":
		value, unit = value/(1<<20), "Mi"
	}
	// Two decimals will do, or four digits of a number that would lose them.
	scale := 100.0
	for value > 0 && value < 1 && value*scale < 1000 {
		scale *= 10
	}
	return rules.Decimal(math.Round(value*scale)/scale) + unit
}

// Targets lists the metrics that a ScaledObject steers by: as its HPA has them, or else as far as its triggers show them.
func (s *Snapshot) Targets() []keda.Metric {
	if len(s.Metrics) > 0 {
		return s.Metrics
	}
	var metrics []keda.Metric
	add := func(metric keda.Metric, target string) {
		if quantity, err := resource.ParseQuantity(strings.TrimSpace(target)); err == nil {
			metric.Target = quantity.AsApproximateFloat64()
			metrics = append(metrics, metric)
		}
	}
	modifiers := s.Scaler.Spec.Advanced.Modifiers
	add(keda.Metric{ID: keda.FormulaMetric, Type: cmp.Or(modifiers.MetricType, autoscalingv2.AverageValueMetricType)}, modifiers.Target)
	for i, trigger := range s.Scaler.Spec.Triggers {
		_, target := trigger.Threshold()
		if prefix := fmt.Sprintf("s%d-", i); trigger.IsResource() {
			add(keda.Metric{ID: trigger.Type, Resource: true, Type: trigger.TargetType()}, target)
		} else if modifiers.Target == "" {
			add(keda.Metric{ID: prefix, Type: trigger.TargetType()}, cmp.Or(s.hpaTarget(prefix), target))
		}
	}
	return metrics
}

func (s *Snapshot) hpaTarget(prefix string) string {
	if s.HPA != nil {
		for metric, target := range s.HPA.Targets {
			if strings.HasPrefix(metric, prefix) {
				return target
			}
		}
	}
	return ""
}

// Points gives each metric, and where it makes the HPA leave the present count. It is plain text.
func (s *Snapshot) Points() []string {
	const mostMetrics = 10
	metrics := s.Targets()
	var lines []string
	for _, metric := range metrics[:min(mostMetrics, len(metrics))] {
		lines = append(lines, strings.ReplaceAll(s.metricLine(metric)+s.points(metric), "`", ""))
	}
	if len(metrics) > 1 {
		lines = append(lines, "The metric that calls for most decides, so all must be low for it to shrink.")
	}
	return lines
}

func (s *Snapshot) metricLine(metric keda.Metric) string {
	name := s.Scaler.NameOf(metric.ID)
	switch {
	case metric.Value == nil && len(s.Metrics) > 0 && (metric.Failed || metric.Target <= 0):
		return "The value of " + name + " is not known just now."
	case metric.Value == nil && metric.Type == autoscalingv2.AverageValueMetricType:
		return name + " has a target of " + Amount(metric, metric.Target) + " for each Pod."
	case metric.Value == nil:
		return name + " has a target of " + Amount(metric, metric.Target) + "."
	case s.Scaler.Is(keda.ConditionFallback) && !metric.Resource:
		return s.reading(metric) + ". That may be KEDA's fallback, and not the real load."
	case !metric.Known(), s.Short() && !metric.IsTotal():
		return s.reading(metric) + "."
	}
	return fmt.Sprintf("%s, which calls for %s.", s.reading(metric), rules.CountOf(metric.CallsFor(s.measured()), "replica"))
}

// points leaves out a direction that is barred, and a point that has been passed.
func (s *Snapshot) points(metric keda.Metric) (words string) {
	noIn, noOut := s.barred()
	if noIn != "" && noOut != "" || metric.Target <= 0 || s.Short() && !metric.IsTotal() || s.Scaler.TriggerOf(metric.ID).Type == "cron" {
		return ""
	}
	name := s.Scaler.NameOf(metric.ID)
	up, down := s.HPA.Tolerance.Or(s.Tolerance)
	out, in := metric.Points(s.count(), up, down)
	proposes := s.proposal([]keda.Metric{metric})
	if noOut == "" && proposes <= s.count() {
		words += fmt.Sprintf(" It scales out once %s is above %s.", name, Amount(metric, out))
	}
	if noIn == "" && proposes == s.count() {
		edge := "below"
		if _, byRounding := keda.ScaleInRatio(s.count(), down); byRounding {
			edge = "down to"
		}
		words += fmt.Sprintf(" It scales in once %s is %s %s.", name, edge, Amount(metric, in))
	}
	return words
}

const troubledWords = "its autoscaling does not work as it should"

// barred says, for each direction, why the HPA does not scale that way whatever the load. Each is empty if it does.
func (s *Snapshot) barred() (in, out string) {
	switch {
	case s.Scaler.Stopped():
		return "it is paused", "it is paused"
	case s.HPA == nil, len(s.Rivals) > 0, s.Trouble() != nil:
		return troubledWords, troubledWords
	case s.count() == 0:
		return "it is at zero", "it is at zero"
	}
	limit := s.Scaler.Limit()
	noIn, noOut := keda.Disabled(s.Scaler.Spec.Advanced.HPA.Behavior)
	why := func(pause string, disabled, atBound bool, limited *int32, bound string) string {
		switch {
		case keda.SwitchedOn(s.Scaler.Annotations, pause):
			return "a pause forbids that"
		case disabled:
			return "its behavior forbids that"
		case atBound && limited != nil:
			return "it is at the " + bound + " of its limit"
		case atBound:
			return "it is at its " + bound
		}
		return ""
	}
	return why(keda.PausedScaleIn, noIn, s.count() <= s.HPA.Min, limit.Min, "minimum"),
		why(keda.PausedScaleOut, noOut, s.count() >= s.HPA.Max, limit.Max, "maximum")
}

// Barred says why Points gives none for a direction, or is empty.
func (s *Snapshot) Barred() string {
	in, out := s.barred()
	if in == troubledWords {
		return "I give no points at which it scales while " + in + "."
	} else if in != "" && in == out {
		return "No load moves its HPA just now: " + in + "."
	}
	var sentences []string
	if out != "" {
		sentences = append(sentences, "Its HPA adds no Pods: "+out+".")
	}
	if in != "" {
		sentences = append(sentences, "Its HPA removes no Pods: "+in+".")
	}
	return strings.Join(sentences, " ")
}
