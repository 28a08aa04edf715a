package rules

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
)

// hpaInvalid finds what KEDA's CRD lets through, and the API server refuses in the HPA that KEDA then tries to make.
func hpaInvalid(s *Snapshot) (found []Finding) {
	config := s.Scaler.Spec.Advanced.HPA
	if config.Name != "" && len(config.Name) <= validation.DNS1123SubdomainMaxLength && len(validation.IsDNS1123Subdomain(config.Name)) > 0 {
		found = append(found, problem("horizontalPodAutoscalerConfig.name is %q.", config.Name).
			fix("Use lower-case letters, digits, dashes and dots."))
	}
	if config.Behavior != nil {
		found = slices.Concat(found, directionFaults("scaleUp", config.Behavior.ScaleUp), directionFaults("scaleDown", config.Behavior.ScaleDown))
	}
	if len(found) > 0 {
		found[len(found)-1].Message += " Kubernetes refuses such an HPA, so KEDA cannot create or update it."
	}
	return found
}

func directionFaults(direction string, rules *autoscalingv2.HPAScalingRules) (found []Finding) {
	const longestWindow, longestPeriod = 3600, 1800
	if rules == nil {
		return nil
	}
	refuse := func(fault Finding) {
		fault.Message = "In behavior." + direction + ", " + fault.Message + "."
		found = append(found, fault)
	}
	if window := ptr.Deref(rules.StabilizationWindowSeconds, 0); window < 0 || window > longestWindow {
		refuse(problem("stabilizationWindowSeconds is %d", window).fix("Give a window of 0 to %d seconds.", longestWindow))
	}
	if chosen := ptr.Deref(rules.SelectPolicy, "Max"); chosen != "Max" && chosen != "Min" && chosen != "Disabled" {
		refuse(problem("selectPolicy is %q", chosen).fix("Use Max, Min or Disabled."))
	}
	if rules.Tolerance != nil && rules.Tolerance.Sign() < 0 {
		refuse(problem("tolerance is negative").fix("Give a tolerance of 0 or more."))
	}
	for _, policy := range rules.Policies {
		if policy.Type != autoscalingv2.PodsScalingPolicy && policy.Type != autoscalingv2.PercentScalingPolicy {
			refuse(problem("a policy's type is %q", policy.Type).fix("Use Pods or Percent."))
		}
		if policy.Value <= 0 {
			refuse(problem("a policy's value is %d", policy.Value).fix("Give a value above 0. To stop a direction, use selectPolicy: Disabled."))
		}
		if policy.PeriodSeconds <= 0 || policy.PeriodSeconds > longestPeriod {
			refuse(problem("a policy's periodSeconds is %d", policy.PeriodSeconds).fix("Give a period of 1 to %d seconds.", longestPeriod))
		}
	}
	return found
}
