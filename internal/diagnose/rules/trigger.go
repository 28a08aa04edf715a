package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kedabot/kedabot/internal/keda"
)

func externalType(metricType autoscalingv2.MetricTargetType) bool {
	return metricType == "" || metricType == autoscalingv2.AverageValueMetricType || metricType == autoscalingv2.ValueMetricType
}

// label names a trigger in a sentence.
func label(index int, trigger keda.Trigger) string {
	return fmt.Sprintf("Trigger %d (%s)", index+1, cmp.Or(trigger.Name, trigger.Type, "no type"))
}

func triggerInvalid(s *Snapshot) []Finding {
	triggers := s.Scaler.Spec.Triggers
	if len(triggers) == 0 && !s.lacks("triggers") {
		return []Finding{problem("It has no triggers, so nothing is scaled.").fix("Add at least one.").rejectedIf(true)}
	}
	var found []Finding
	named := map[string]bool{}
	for i, trigger := range triggers {
		faults := s.triggerFaults(trigger)
		if trigger.Name != "" && named[trigger.Name] {
			faults = append(faults, problem("has the name of an earlier one.").fix("Give each trigger its own name.").rejectedIf(true))
		}
		named[trigger.Name] = true
		for _, fault := range faults {
			fault.Message = label(i, trigger) + " " + fault.Message
			found = append(found, fault)
		}
	}
	for _, value := range s.unquoted() {
		switch {
		case value.Annotation:
		case slices.ContainsFunc(triggers, func(t keda.Trigger) bool { return t.Metadata[value.Key] == value.Value && t.IsPlain(value.Key) }):
			found = append(found, value.fault("A trigger's"))
		default:
			found = append(found, problem("A trigger's %s is not a string in YAML, so the API server refuses it.", value.Key).
				fix("Put the value of %s in quotes.", value.Key))
		}
	}
	return found
}

func (u Unquoted) fault(whose string) Finding {
	return problem("%s %s: %s is not a string in YAML, so the API server refuses it.", whose, u.Key,
		u.Value).fix("Quote it: %s: %q.", u.Key, u.Value)
}

// triggerFaults phrases each fault to follow the trigger's label in a sentence.
func (s *Snapshot) triggerFaults(trigger keda.Trigger) []Finding {
	var faults []Finding
	job, lower := s.Scaler.Kind == keda.ScaledJob, strings.ToLower(trigger.Type)
	switch {
	case HasVariable(trigger.Type) && s.Files != nil:
	case trigger.Type == "":
		faults = append(faults, problem("needs a type.").fix("Name one of KEDA's scalers."))
	case lower != trigger.Type && (lower == "cpu" || lower == "memory" || lower == "cron"):
		faults = append(faults, problem("has a type that KEDA does not know.").fix("Write %s.", lower))
	case job && trigger.IsResource():
		faults = append(faults, problem("cannot drive a ScaledJob, which has no HPA to measure it.").fix("Use a trigger that measures "+
			"waiting work."))
	case job && trigger.MetricType != "":
		faults = append(faults, problem("has a metricType, which makes KEDA refuse to run a ScaledJob.").fix("Remove metricType."))
	case trigger.IsResource():
		faults = s.resourceFaults(trigger)
	case !externalType(trigger.MetricType):
		faults = append(faults, problem("cannot have the metricType %s.",
			trigger.MetricType).fix("Use AverageValue or Value. Utilization is for cpu and memory."))
	}
	if trigger.Type == "cron" {
		_, cronFaults := readCron(trigger)
		faults = append(faults, cronFaults...)
	}
	if trigger.UseCachedMetrics && (trigger.IsResource() || trigger.Type == "cron") {
		faults = append(faults, problem("has useCachedMetrics, which KEDA refuses for %s.",
			trigger.Type).fix("Remove useCachedMetrics there.").rejectedIf(true))
	}
	if kind := trigger.Authentication.Defaulted().Kind; kind != keda.TriggerAuthentication && kind != keda.ClusterTriggerAuthentication {
		faults = append(faults, problem("refers to an authentication of the kind %s.", kind).fix("Use %s or %s.",
			keda.TriggerAuthentication, keda.ClusterTriggerAuthentication))
	}
	return faults
}

func (s *Snapshot) resourceFaults(trigger keda.Trigger) []Finding {
	if old := trigger.Metadata["type"]; old != "" && !s.Version.ReadsMetadataType() {
		return []Finding{
			problem("has metadata.type, which KEDA removed in 2.18 and now fails on.").fix("Remove it, and write metricType: %s beside "+
				"the trigger's type.", old),
		}
	}
	value := trigger.Metadata["value"]
	switch trigger.TargetType() {
	case autoscalingv2.UtilizationMetricType:
		if utilization(trigger) == 0 {
			return []Finding{
				problem("has the value %q, which is not a percentage of the request.", value).fix(`Give a whole number above 0, like "70".`),
			}
		}
	case autoscalingv2.AverageValueMetricType:
		if amount, err := keda.ParseQuantity(value); err != nil || amount.Sign() <= 0 {
			return []Finding{problem("has the value %q, which is not an amount.", value).fix(`Give a quantity above 0, like "500m" or "1Gi".`)}
		}
	case autoscalingv2.ValueMetricType: // KEDA refuses it for a resource, whatever the value
	default:
		return []Finding{
			problem("has the metricType %q, which KEDA cannot use for %s.", trigger.MetricType,
				trigger.Type).fix("Set metricType to Utilization or AverageValue."),
		}
	}
	return nil
}

// utilization is a cpu or memory trigger's target in percent, or 0 if it has none that works.
func utilization(trigger keda.Trigger) float64 {
	percent, err := strconv.ParseInt(strings.TrimSpace(trigger.Metadata["value"]), 10, 32)
	if err != nil || !trigger.IsResource() || trigger.TargetType() != autoscalingv2.UtilizationMetricType {
		return 0
	}
	return float64(max(percent, 0))
}
