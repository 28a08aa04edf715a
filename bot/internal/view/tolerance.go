package view

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kedabot/kedabot/internal/alert/remedy"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/diagnose/explain"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
)

func addThresholds(m *Message, t remedy.Thresholds) {
	up, down := t.Live.Or(t.Default)
	m.bullets(t.Points)
	m.quote("", t.Barred)
	source := "from its HPA"
	if t.Live.Equal(keda.Tolerance{}) {
		source = "the cluster's default"
	}
	note := "Tolerance " + ToleranceWords(up, down) + ", " + source + "."
	switch {
	case t.Set.Equal(t.Live):
	case t.HasHPA:
		note += " The ScaledObject asks for " + ToleranceWords(t.Set.Or(t.Default)) + ", which has not reached the HPA."
	default:
		note += " The ScaledObject asks for " + ToleranceWords(t.Set.Or(t.Default)) + ", but there is no HPA now to show that it works."
	}
	m.footnotes(note)
}

// ToleranceWords gives "2%", or "2% out and 10% in".
func ToleranceWords(up, down float64) string {
	if up == down {
		return rules.Percent(up)
	}
	return rules.Percent(up) + " out and " + rules.Percent(down) + " in"
}

// Tolerance shows where an object starts to scale now.
func Tolerance(object api.ObjectRef, t remedy.Thresholds) Message {
	message := headed(format("%s scales once a metric is outside its tolerance.", name(object)))
	addThresholds(&message, t)
	message.aside(format("To change it: `/keda tolerance %s 2%`.", sentence(object.Path())))
	return message
}

// WithThresholds adds where an object starts to scale.
func WithThresholds(m Message, t remedy.Thresholds) Message {
	addThresholds(&m, t)
	return m
}

// WithToleranceYAML adds what to commit for a tolerance.
func WithToleranceYAML(m Message, wanted keda.Tolerance) Message {
	const path = "spec:\n  advanced:\n    horizontalPodAutoscalerConfig:\n      behavior:"
	if wanted.Equal(keda.Tolerance{}) {
		m.say("In Git, remove `tolerance` from `scaleUp` and `scaleDown` under:\n" + preformatted(path))
		return m
	}
	lines := []string{path}
	for i, value := range []*resource.Quantity{wanted.Up, wanted.Down} {
		if value != nil {
			number := strconv.FormatFloat(math.Round(value.AsApproximateFloat64()*1e6)/1e6, 'f', -1, 64)
			lines = append(lines, fmt.Sprintf("        %s:\n          tolerance: %q", []string{"scaleUp", "scaleDown"}[i], number))
		}
	}
	m.say("To keep it, commit this in the ScaledObject:\n" + preformatted(strings.Join(lines, "\n")))
	return m
}

// WithEquivalents adds the targets that would do, under the cluster's default, what a tolerance was meant to.
func WithEquivalents(m Message, t remedy.Thresholds, wanted keda.Tolerance) Message {
	up, down := wanted.Or(t.Default)
	factor, direction, point := (1+up)/(1+t.Default), "out above", 1+up
	if wanted.Up == nil {
		factor, direction, point = (1-down)/(1-t.Default), "in below", 1-down
	}
	var lines []string
	for _, target := range t.Targets {
		changed := target.Target * factor
		if target.Type == autoscalingv2.UtilizationMetricType {
			changed = math.Floor(changed + 1e-9) // Kubernetes takes only whole percents
		}
		lines = append(lines, fmt.Sprintf("To scale %s %s, change the %s target from %s to %s.", direction,
			explain.Amount(target.Metric, target.Target*point), clip(target.Name, 63), explain.Amount(target.Metric, target.Target),
			explain.Amount(target.Metric, changed)))
	}
	if len(lines) == 0 {
		m.say("Its triggers have no target that could make up for it.")
		return m
	}
	m.bullets(lines)
	m.aside("A new target moves the point for the other direction too.")
	return m
}

// ToleranceSet tells the channel of a new tolerance, and where the object starts to scale now.
func ToleranceSet(op *api.Operation, now remedy.Thresholds) Message {
	now.Set = keda.Tolerance(op.Spec.Edit.Tolerance.To) // the cache may trail the write
	message := summarized("🎯", op, "Its HPA does not show it just now.")
	if now.HasHPA && now.Live.Equal(now.Set) {
		message = summarized("🎯", op, "Its HPA shows it.")
	}
	return WithToleranceYAML(WithThresholds(message, now), now.Set)
}
