package rules

import (
	"cmp"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
)

// Setups that are legal and may be meant, but often surprise.

func cooldownUnused(s *Snapshot) []Finding {
	const defaultWindow = 300
	spec, window := s.Scaler.Spec, int32(defaultWindow)
	if behavior := spec.Advanced.HPA.Behavior; behavior != nil && behavior.ScaleDown != nil {
		window = ptr.Deref(behavior.ScaleDown.StabilizationWindowSeconds, window)
	}
	if cooldown := ptr.Deref(spec.CooldownPeriod, window); cooldown == window || cooldown == defaultWindow ||
		s.Scaler.Under(api.Bounds{}).Floor() == 0 {
		return nil
	}
	return []Finding{problem("cooldownPeriod %d does nothing: it delays only the step to zero, and the minimum is %d. The HPA waits "+
		"%d seconds "+
		"before it scales in.", *spec.CooldownPeriod, s.Scaler.Min(), window).
		fix("Remove it, and set advanced.horizontalPodAutoscalerConfig.behavior.scaleDown.stabilizationWindowSeconds.")}
}

func replicasInGit(s *Snapshot) []Finding {
	if fixed := s.Scaler.Floor() == s.Scaler.Max(); s.Files.Replicas == "" || fixed && s.Files.Replicas == fmt.Sprint(s.Scaler.Max()) {
		return nil
	}
	return []Finding{problem("The manifest of %s sets replicas to %s, so each apply or sync puts it back there, whatever the load.",
		s.Scaler.Target(), s.Files.Replicas).fix("Remove replicas from that manifest.")}
}

func updateKillsJobs(s *Snapshot) []Finding {
	const shortJob = 60
	spec := s.Scaler.Spec
	if spec.Job == nil || cmp.Or(spec.RolloutStrategy, spec.Rollout.Strategy) != "" ||
		ptr.Deref(spec.Job.ActiveDeadlineSeconds, shortJob+1) <= shortJob {
		return nil
	}
	return []Finding{problem("It has no rollout.strategy, so each change to it, such as a new image, deletes its running Jobs.").
		fix("Set rollout.strategy to gradual to let them finish, or to immediate if that is meant.")}
}

func vpaConflict(s *Snapshot) (found []Finding) {
	for _, vertical := range s.Files.Verticals {
		for _, trigger := range s.Scaler.Spec.Triggers {
			if trigger.TargetType() == autoscalingv2.UtilizationMetricType && slices.Contains(vertical.Resources, trigger.Type) {
				found = append(found, problem("The VerticalPodAutoscaler %s changes the %s request that its trigger divides by, so the two "+
					"chase each other.",
					vertical.Name, trigger.Type).fix("Leave %s out of its controlledResources, or use the metricType AverageValue.", trigger.Type))
			}
		}
	}
	return found
}

func budgetBlocks(s *Snapshot) (found []Finding) {
	fewest := int(max(s.Scaler.Min(), 1))
	count := func(limit string) int {
		scaled, err := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(limit)), fewest, true)
		if err != nil {
			return -1
		}
		return scaled
	}
	for _, budget := range s.Files.Budgets {
		limit := "minAvailable " + budget.MinAvailable
		if budget.MaxUnavailable != "" {
			limit = "maxUnavailable " + budget.MaxUnavailable
		}
		if count(budget.MinAvailable) >= fewest || count(budget.MaxUnavailable) == 0 {
			found = append(found, problem("The PodDisruptionBudget %s has %s, so at a count of %d it allows no eviction, and node drains hang.",
				budget.Name, limit, fewest).fix("Use maxUnavailable: 1, or raise minReplicaCount."))
		}
	}
	return found
}
