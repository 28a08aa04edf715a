package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/keda"
)

// effect is what a trouble leaves of an autoscaler's work. An HPA that lacks one metric still scales out on its others, and never in.
type effect int

const (
	// unsure promises nothing.
	unsure effect = iota
	stuck
	noScaleIn
	// down is at zero, with nothing to start it.
	down
	// othersOnly is at zero or a ScaledJob, with other triggers that can still start work.
	othersOnly
	// noGrowth is at zero, and can start.
	noGrowth
	noJobs
	onFallback
)

// metrics counts those of its HPA, by who serves them.
func (s Signs) metrics() (external, resources int) {
	for _, trigger := range s.Scaler.Spec.Triggers {
		if trigger.IsResource() {
			resources++
		} else {
			external++
		}
	}
	if s.Scaler.HasFormula() {
		external = min(external, 1)
	}
	return external, resources
}

func (s Signs) atZero() bool {
	if s.Replicas != nil {
		return *s.Replicas == 0
	}
	return s.HPA != nil && s.HPA.Reported && s.HPA.Current == 0 && s.HPA.Fault == nil
}

// withoutTriggers is the effect of losing all of the triggers that KEDA reads, or at least one.
func (s Signs) withoutTriggers(all bool) effect {
	external, resources := s.metrics()
	lostResources := len(slices.DeleteFunc(slices.Clone(s.HPA.Failing()), func(metric string) bool { return !keda.IsResource(metric) }))
	all = all || max(len(s.HPA.Failing())-lostResources, 1) >= external
	switch job := s.Scaler.Kind == keda.ScaledJob; {
	case (job || s.atZero()) && !all:
		return othersOnly
	case job:
		return noJobs
	case s.atZero():
		return down
	case external == 0:
		return unsure
	case all && lostResources >= resources:
		return stuck
	}
	return noScaleIn
}

// withoutAdapter allows for KEDA's operator, which starts a workload by itself.
func (s Signs) withoutAdapter() effect {
	if s.atZero() {
		return noGrowth
	}
	return s.withoutTriggers(true)
}

// underHold takes away what a pause of scaling out forbids.
func (s Signs) underHold(e effect) effect {
	switch held := keda.SwitchedOn(s.Scaler.Annotations, keda.PausedScaleOut); {
	case held && e == noScaleIn:
		return stuck
	case held && (e == othersOnly || e == noGrowth) && s.atZero():
		return down
	}
	return e
}

// claim words an effect for a headline. polled is true if KEDA still reads all of the triggers, and so can scale to zero.
func (s Signs) claim(e effect, polled bool) string {
	var at, from, except string
	if s.Replicas != nil {
		at, from = fmt.Sprint(" at ", *s.Replicas), fmt.Sprint(" from ", *s.Replicas)
	}
	if scaler := s.Scaler; polled && scaler.Kind == keda.ScaledObject && scaler.Floor() == 0 && scaler.CanGoIdle() &&
		!keda.SwitchedOn(scaler.Annotations, keda.PausedScaleIn) {
		except = ", except to zero when idle"
	}
	switch s.underHold(e) {
	case stuck:
		return "Stuck" + at + strings.Replace(except, "to zero", "that it goes to zero", 1)
	case noScaleIn:
		return "Cannot scale in" + from + except
	case down:
		return "Down at 0, and cannot start"
	case othersOnly:
		if s.Scaler.Kind == keda.ScaledJob {
			return "Starts Jobs only for its other triggers"
		}
		return "Down at 0, unless another trigger starts it"
	case noGrowth:
		return "At 0, and can start but not grow with its triggers"
	case noJobs:
		return "Starts no Jobs for its triggers"
	case onFallback:
		return "On its fallback" + at + ", and not on the real load"
	case unsure:
	}
	return "May not follow its load"
}

// consequence words an effect for a finding. It has no count, so that the alert need not be edited when that moves.
func (s Signs) consequence(e effect) string {
	switch s.underHold(e) {
	case stuck:
		return "it stays at its present count"
	case noScaleIn:
		return "it cannot scale in, and only its other triggers can scale it out"
	case down:
		return "it is down at zero, and cannot start"
	case othersOnly:
		if s.Scaler.Kind == keda.ScaledJob {
			return "it starts Jobs only for its other triggers"
		}
		return "only its other triggers can start it from zero"
	case noJobs:
		return "it starts no Jobs for it"
	case onFallback:
		return "KEDA uses its fallback and not the real load"
	case unsure, noGrowth:
	}
	return "it may not follow its load"
}
