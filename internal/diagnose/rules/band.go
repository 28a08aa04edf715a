package rules

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kedabot/kedabot/internal/keda"
)

// Band is the range around one metric's target inside which the HPA does nothing.
type Band struct {
	Metric string
	Target float64
	// Unit follows each number: "%", "Mi" or nothing.
	Unit string
	// PerPod is true if the target is an amount for each Pod.
	PerPod bool
}

// significant keeps two decimals, or four digits of a number that would lose them.
func significant(value float64) float64 {
	scale := 100.0
	for value > 0 && value < 1 && value*scale < 1000 {
		scale *= 10
	}
	return math.Round(value*scale) / scale
}

// Times writes the target multiplied by a factor, with its unit.
func (b Band) Times(factor float64) string {
	return Decimal(significant(b.Target*factor)) + b.Unit
}

var amount = regexp.MustCompile(`^(\d+(?:\.\d+)?)([a-zA-Z]*)$`)

// Bands lists a ScaledObject's targets: from its HPA, which may be nil, or else as far as its triggers show them.
func Bands(scaler *keda.Scaler, hpa *HPA) []Band {
	var bands []Band
	add := func(metric, target, unit string, kind autoscalingv2.MetricTargetType) {
		if parts := amount.FindStringSubmatch(strings.TrimSpace(target)); parts != nil {
			value, _ := strconv.ParseFloat(parts[1], 64) // the pattern has made sure of it
			bands = append(bands, Band{
				Metric: metric, Target: value, Unit: cmp.Or(unit, parts[2]), PerPod: kind == autoscalingv2.AverageValueMetricType,
			})
		}
	}
	modifiers := scaler.Spec.Advanced.Modifiers
	add("formula", modifiers.Target, "", cmp.Or(modifiers.MetricType, autoscalingv2.AverageValueMetricType))
	for i, trigger := range scaler.Spec.Triggers {
		_, target := trigger.Threshold()
		switch name := cmp.Or(trigger.Name, trigger.Type); {
		case utilization(trigger) > 0:
			add(name, target, "%", trigger.TargetType())
		case trigger.IsResource():
			add(name, target, "", trigger.TargetType())
		case trigger.Type != "cron" && modifiers.Target == "":
			add(name, cmp.Or(hpa.targetOf(i), target), "", trigger.TargetType())
		}
	}
	return bands
}

// targetOf finds a trigger's metric by the prefix that KEDA gives it.
func (h *HPA) targetOf(trigger int) string {
	if h != nil {
		for metric, target := range h.Targets {
			if strings.HasPrefix(metric, "s"+strconv.Itoa(trigger)+"-") {
				return target
			}
		}
	}
	return ""
}
