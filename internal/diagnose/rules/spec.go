package rules

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/keda"
)

func replicaBounds(s *Snapshot) []Finding {
	spec, low, high := s.Scaler.Spec, s.Scaler.Min(), s.Scaler.Max()
	if low < 0 || high < 0 || ptr.Deref(spec.IdleReplicaCount, 0) < 0 {
		return []Finding{problem("A replica count is negative.").fix("Use 0 or more.")}
	}
	if s.Scaler.Kind == keda.ScaledJob {
		if spec.MaxReplicaCount == nil || low <= high {
			return nil
		}
		return []Finding{
			problem("minReplicaCount %d is above maxReplicaCount %d, so KEDA quietly lowers it to %[2]d.",
				low, high).fix("Lower the minimum or raise the maximum."),
		}
	}

	var found []Finding
	rejected := s.Version.RejectsBoundsAndNames()
	switch {
	case high == 0:
		found = append(found, problem("maxReplicaCount is 0, which no HPA can have, so nothing is scaled.").
			fix("Set it to 1 or more. To hold at zero, pause at 0.").rejectedIf(rejected))
	case low > high:
		maximum := strconv.Itoa(int(high))
		if spec.MaxReplicaCount == nil {
			maximum += ", its default"
		}
		found = append(found, problem("minReplicaCount %d is above maxReplicaCount %s, so KEDA creates no HPA and nothing is scaled.",
			low, maximum).
			fix("Lower the minimum or raise the maximum.").rejectedIf(rejected))
	}
	if spec.MinReplicaCount != nil {
		low = max(low, 1) // KEDA counts an explicit 0 as 1, and only an absent minimum as 0
	}
	switch idle := spec.IdleReplicaCount; {
	case idle == nil:
	case *idle >= low:
		found = append(found, problem("idleReplicaCount %d is not below minReplicaCount %d, so KEDA creates no HPA and nothing is scaled.",
			*idle, s.Scaler.Min()).
			fix("Remove idleReplicaCount, or set it to 0 with a minimum of 1 or more.").rejectedIf(rejected))
	case *idle != 0:
		found = append(found, problem("When idle, KEDA scales to idleReplicaCount %d and the HPA straight back to minReplicaCount %d, "+
			"over and over.", *idle, low).
			fix("Set idleReplicaCount to 0, the only value that works, or remove it."))
	}
	return found
}

func nameTooLong(s *Snapshot) []Finding {
	const most = validation.LabelValueMaxLength
	scaler := s.Scaler
	rejected := scaler.Kind == keda.ScaledObject && s.Version.RejectsBoundsAndNames()
	mostForHPA := most
	if s.Version.TakesLongHPANames() {
		mostForHPA = validation.DNS1123SubdomainMaxLength
	}
	switch {
	case HasVariable(scaler.Name):
	case len(scaler.Name) > most:
		return []Finding{problem("Its name has %d characters. KEDA uses it as a label's value, which can have %d, so nothing is scaled.",
			len(scaler.Name), most).
			fix("Create it again under a shorter name.").rejectedIf(rejected)}
	case rejected && len(scaler.HPAName()) > mostForHPA:
		return []Finding{problem("Its HPA's name, %s, has %d characters, and KEDA allows %d.", scaler.HPAName(), len(scaler.HPAName()),
			mostForHPA).
			fix("Set a shorter advanced.horizontalPodAutoscalerConfig.name.").rejectedIf(true)}
	}
	return nil
}

func fallbackUnsupported(s *Snapshot) []Finding {
	spec := s.Scaler.Spec
	if spec.Fallback == nil || len(spec.Triggers) == 0 {
		return nil
	}
	some := func(matches func(keda.Trigger) bool) bool { return slices.ContainsFunc(spec.Triggers, matches) }
	averaged := func(t keda.Trigger) bool {
		return !t.IsResource() && t.TargetType() == autoscalingv2.AverageValueMetricType
	}
	spelledOut := func(t keda.Trigger) bool { return averaged(t) && t.MetricType != "" }
	var finding Finding
	switch {
	case s.onlyResources():
		finding = problem("Its fallback to %d replicas will never start: it has only cpu or memory triggers, which KEDA does not "+
			"measure itself.", ptr.Deref(spec.Fallback.Replicas, 0)).
			fix("Remove the fallback, or add a trigger that is neither cpu nor memory.")
	case s.Version.ObjectsToResourceFallback() && some(keda.Trigger.IsResource):
		finding = problem("KEDA %s calls a fallback beside a cpu or memory trigger an error, and it does not cover that trigger.", s.Version).
			fix("Upgrade to KEDA 2.17.1 or later, or remove the fallback.")
	case spec.Advanced.Modifiers != keda.Modifiers{}:
		return nil
	case !s.Version.FallsBackOnValue() && !some(averaged):
		finding = problem("Its fallback will never start: KEDA %s falls back only for the metricType AverageValue.", s.Version).
			fix("Use AverageValue, or upgrade to KEDA 2.18 or later.")
	case s.Version.NeedsExplicitAverageValue() && !some(spelledOut):
		finding = problem("KEDA %s refuses a fallback unless a trigger says metricType: AverageValue.", s.Version).
			fix("Spell it out, or upgrade to KEDA 2.17.1 or later.")
	default:
		return nil
	}
	return []Finding{finding.rejectedIf(s.Version.RejectsBadFallback())}
}

func fallbackInvalid(s *Snapshot) []Finding {
	fallback, modifiers := s.Scaler.Spec.Fallback, s.Scaler.Spec.Advanced.Modifiers
	if fallback == nil {
		return nil
	}
	var found []Finding
	switch {
	case fallback.FailureThreshold == nil || fallback.Replicas == nil:
		found = append(found, problem("The fallback lacks failureThreshold or replicas, and the API server requires both.").fix("Set both."))
	case *fallback.FailureThreshold < 0 || *fallback.Replicas < 0:
		found = append(found, problem("The fallback has failureThreshold %d and replicas %d. With a negative number it never starts.",
			*fallback.FailureThreshold, *fallback.Replicas).
			fix("Use 0 or more for both.").rejectedIf(s.Version.RejectsBadFallback()))
	}
	behaviors := []string{"static", "currentReplicas", "currentReplicasIfHigher", "currentReplicasIfLower", "scalingModifiers"}
	switch {
	case fallback.Behavior != "" && !slices.Contains(behaviors, fallback.Behavior):
		found = append(found, problem("There is no fallback behavior %q.", fallback.Behavior).fix("Use one of: %s.",
			strings.Join(behaviors, ", ")))
	case fallback.Behavior == "scalingModifiers" && modifiers.Formula == "":
		found = append(found, problem("The fallback's behavior is scalingModifiers, but there is no formula for it to work with.").
			fix("Add advanced.scalingModifiers.formula, or choose another behavior.").rejectedIf(true))
	}
	if _, err := strconv.ParseInt(modifiers.Target, 10, 64); err != nil && positive(modifiers.Target) {
		found = append(found, problem("The scalingModifiers target %s is not a whole number, so KEDA quietly turns the fallback off.",
			modifiers.Target).
			fix("Scale the formula so that its target is a whole number."))
	}
	if modifiers.MetricType == autoscalingv2.ValueMetricType && !s.Version.FallsBackOnValue() {
		found = append(found, problem("KEDA %s does not fall back for scalingModifiers with the metricType Value.", s.Version).
			fix("Use AverageValue, or upgrade to KEDA 2.18 or later.").rejectedIf(s.Version.RejectsBadFallback()))
	}
	return found
}

func positive(number string) bool {
	value, err := strconv.ParseFloat(number, 64)
	return err == nil && value > 0
}

func modifiersInvalid(s *Snapshot) []Finding {
	modifiers := s.Scaler.Spec.Advanced.Modifiers
	if modifiers == (keda.Modifiers{}) {
		return nil
	}
	var found []Finding
	inputs := map[string]float64{}
	for _, trigger := range s.Scaler.Spec.Triggers {
		if trigger.Name != "" && !trigger.IsResource() {
			inputs[trigger.Name] = -1 // the value with which KEDA tries a formula
		}
	}
	if modifiers.Formula == "" {
		found = append(found, problem("scalingModifiers has no formula.").fix("Add a formula, or remove scalingModifiers.").rejectedIf(true))
	} else if err := tryFormula(modifiers.Formula, inputs); err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		found = append(found, problem("KEDA cannot evaluate the formula %q: %s.", modifiers.Formula, position.ReplaceAllString(cause, "")).
			fix("It must give a number, and can use only named triggers other than cpu and memory. Here those are: %s.",
				cmp.Or(strings.Join(slices.Sorted(maps.Keys(inputs)), ", "), "none")).rejectedIf(true))
	}
	if !positive(modifiers.Target) {
		found = append(found, problem("The scalingModifiers target %q is not a number above 0.",
			modifiers.Target).fix("Set the target to what one replica can handle.").rejectedIf(true))
	}
	if _, err := strconv.ParseFloat(cmp.Or(modifiers.ActivationTarget, "0"), 64); err != nil {
		found = append(found, problem("The scalingModifiers activationTarget %q is not a number.",
			modifiers.ActivationTarget).fix("Give a number, or remove it."))
	}
	if !externalType(modifiers.MetricType) {
		found = append(found, problem("scalingModifiers cannot have the metricType %s.",
			modifiers.MetricType).fix("Use AverageValue or Value.").rejectedIf(true))
	}
	return found
}

// position is where in the wrapped formula the library found a fault, which would mislead.
var position = regexp.MustCompile(` \(\d+:\d+\)$`)

func tryFormula(formula string, inputs map[string]float64) error {
	const longest = 10_000
	switch {
	case len(formula) > longest: // the parser recurses, and a long run of brackets would exhaust the stack
		return nil
	case strings.Contains(formula, "??"): // such a formula may come to nothing, which starts the fallback
		formula = "float((" + formula + ") ?? 0)"
	case !strings.HasPrefix(formula, "float("):
		formula = "float(" + formula + ")"
	}
	program, err := expr.Compile(formula, expr.Env(inputs))
	if err == nil {
		_, err = expr.Run(program, inputs)
	}
	return err
}
