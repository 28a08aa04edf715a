package rules

import (
	"math"
	"strconv"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kedabot/kedabot/internal/keda"
)

// epsilon absorbs floating point's error, so that 90 × 1.1 is 99.
const epsilon = 1e-9

const tolerancePath = "advanced.horizontalPodAutoscalerConfig.behavior"

// intended is the tolerance that the spec asks for. Whether the cluster honours it is another rule's business.
func (s *Snapshot) intended() (up, down float64) {
	if !s.Version.KnowsTolerance() {
		return s.Tolerance, s.Tolerance
	}
	return keda.ToleranceOf(s.Scaler.Spec.Advanced.HPA.Behavior).Or(s.Tolerance)
}

func toleranceUnreachable(s *Snapshot) []Finding {
	const nearlyAll = 0.99
	var found []Finding
	up, _ := s.intended()
	for _, trigger := range s.Scaler.Spec.Triggers {
		target := utilization(trigger)
		if target == 0 || s.Workload == nil {
			continue
		}
		ceiling := usageCeiling(s.measured(trigger), trigger.Type)
		if starts := target * (1 + up); ceiling > 0 && starts >= nearlyAll*ceiling-epsilon {
			found = append(found, problem("With a %s target of %s%% and a tolerance of %s, it scales out only above %s%% of its request, "+
				"but its limits stop it at %s%%.",
				trigger.Type, Decimal(target), Percent(up), Decimal(starts), Decimal(math.Floor(ceiling))).
				fix("Lower the %s target to %s%% or less, raise the limit, or lower %s.scaleUp.tolerance.",
					trigger.Type, Decimal(math.Ceil(nearlyAll*ceiling/(1+up)-epsilon)-1), tolerancePath))
		}
	}
	return found
}

// usageCeiling is the most that the containers can use, in percent of their requests. It is 0 if there is none.
func usageCeiling(containers []Container, resource string) float64 {
	var requests, limits float64
	for _, container := range containers {
		if container.Limits.of(resource) == 0 {
			return 0
		}
		requests += float64(container.Requests.of(resource))
		limits += float64(container.Limits.of(resource))
	}
	if requests == 0 {
		return 0
	}
	return 100 * limits / requests
}

func toleranceCoarse(s *Snapshot) []Finding {
	if s.Scaler.Spec.Advanced.Modifiers != (keda.Modifiers{}) {
		return nil // a formula decides, not the triggers' own targets
	}
	const fix = "If the exact count matters, set %s.scaleUp.tolerance and scaleDown.tolerance below %s. That needs KEDA 2.18 and " +
		"Kubernetes 1.35."
	var found []Finding
	var windows []window
	up, down := s.intended()
	floor, ceiling := int64(max(s.Scaler.Min(), 1)), int64(s.Scaler.Max())
	for i, trigger := range s.Scaler.Spec.Triggers {
		if trigger.IsResource() || trigger.TargetType() != autoscalingv2.AverageValueMetricType {
			continue
		}
		if trigger.Type == "cron" {
			if w, faults := readCron(trigger); len(faults) == 0 {
				windows = append(windows, w)
			}
			continue
		}
		key, threshold := trigger.Threshold()
		if value, _ := strconv.ParseFloat(threshold, 64); value == 1 && floor < ceiling && float64(ceiling)*up > 1+epsilon {
			found = append(found, problem("%s has a %s of 1, which asks for one replica per item. Above %s replicas, one more item is "+
				"inside the %s tolerance, and waits.",
				label(i, trigger), key, Decimal(math.Floor(1/up+epsilon)), Percent(up)).fix(fix, tolerancePath, Decimal(1/float64(ceiling))))
		}
	}
	for _, step := range cronSteps(windows, floor, ceiling) {
		tolerance, size := up, float64(step.to-step.from)/float64(step.from)
		if size < 0 {
			tolerance, size = down, -size
		}
		// With every window closed the metric is 0, which is far from any count.
		if size < tolerance-epsilon && step.to != floor {
			found = append(found, problem("Its cron triggers step from %d to %d replicas, a change of %s. That is inside the %s "+
				"tolerance, so the HPA stays at %[1]d.",
				step.from, step.to, Percent(math.Round(size*1000)/1000), Percent(tolerance)).fix(fix, tolerancePath, Decimal(size)))
			break
		}
	}
	return found
}

func toleranceIgnored(s *Snapshot) []Finding {
	hpa, set := s.ownHPA(), keda.ToleranceOf(s.Scaler.Spec.Advanced.HPA.Behavior)
	if hpa == nil || (set.Up == nil || hpa.Tolerance.Up != nil) && (set.Down == nil || hpa.Tolerance.Down != nil) {
		return nil
	}
	up, down := set.Or(s.Tolerance)
	return []Finding{problem("It asks for a tolerance of %s out and %s in, but the HPA %s has none, so the cluster's %s applies. "+
		"Kubernetes drops the field before 1.35, unless the feature gate HPAConfigurableTolerance is on.",
		Percent(up), Percent(down), hpa.Name, Percent(s.Tolerance)).
		fix("Turn that gate on, or remove the tolerance. Multiplying the targets by %s starts scaling out at the same point.",
			Decimal((1+up)/(1+s.Tolerance)))}
}
