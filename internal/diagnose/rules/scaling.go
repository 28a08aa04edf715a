package rules

import (
	"slices"
	"strings"
	"time"

	"github.com/kedabot/kedabot/internal/keda"
)

// The checks here read how the autoscaling of a running workload goes.

// NeedsStuckAt is when it becomes worth reading the Pods for why they are not ready, or the zero time.
func (s *Snapshot) NeedsStuckAt() time.Time {
	if s.ShortSince.IsZero() {
		return time.Time{}
	}
	return s.ShortSince.Add(s.SlowStart)
}

// Ages reports whether a finding can go stale with no watch event, because it quotes a number or depends on elapsed time.
func (f Finding) Ages() bool { return f.Rule == atMaxRule || f.Rule == flappingRule }

func podsStuck(s *Snapshot) []Finding {
	if s.Stuck == "" {
		return nil
	}
	return []Finding{problem("%s", s.Stuck).
		fix("More replicas will not help until that is mended. See: kubectl -n %s describe %s %s",
			s.Scaler.Namespace, strings.ToLower(s.Scaler.Target().Kind), s.Scaler.Target().Name)}
}

const (
	flapWithin = 30 * time.Minute
	// flapTurns is three rounds of up and down, which the default stabilization of five minutes just allows.
	flapTurns = 6
)

// Flaps reports whether a count keeps changing direction by itself, each time by at least 2 replicas and 25%.
func Flaps(steps []Step, now time.Time) bool {
	steps = slices.DeleteFunc(slices.Clone(steps), func(step Step) bool { return now.Sub(step.At) > flapWithin })
	if len(steps) <= flapTurns {
		return false
	}
	swings, rising, extreme := 0, false, steps[0].From
	for _, step := range steps {
		low, high := min(extreme, step.To), max(extreme, step.To)
		switch up := step.To > extreme; {
		case step.Cause == ByHold, swings > 0 && up == rising:
			extreme = step.To
		case high-low >= max(2, high/4):
			swings, rising, extreme = swings+1, up, step.To
		}
	}
	return swings > flapTurns
}

func flapping(s *Snapshot) []Finding {
	if !Flaps(s.Steps, s.Now) {
		return nil
	}
	return []Finding{problem("Its count has turned round at least %d times in half an hour, so Pods are stopped just before they "+
		"are needed again.", flapTurns).
		fix("Raise advanced.horizontalPodAutoscalerConfig.behavior.scaleDown.stabilizationWindowSeconds, or smooth the metric.")}
}

func forcedActive(s *Snapshot) []Finding {
	if !keda.SwitchedOn(s.Scaler.Annotations, keda.ForceActivation) || s.Scaler.Floor() > 0 || !s.Version.ForcesActivation() {
		return nil
	}
	return []Finding{problem("The annotation %s is set, so it never scales to zero, however idle it is.", keda.ForceActivation).
		fix("If that is no longer needed: kubectl -n %s annotate scaledobject %s %s-", s.Scaler.Namespace, s.Scaler.Name, keda.ForceActivation)}
}
