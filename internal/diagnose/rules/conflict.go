package rules

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
)

func optedOut(hpa *HPA, version keda.Version) bool {
	return hpa.Annotations[keda.HPAOwnership] == "false" && version.HonoursOptOut()
}

func (s *Snapshot) isRival(hpa *HPA) bool {
	return s.Scaler.Scales(hpa.Target) && !keda.Made(hpa) && !s.Scaler.Adopts(hpa.Name)
}

// newcomer says which of two objects came later, and who made it. Files have no such history.
func newcomer(kind string, object metav1.Object) string {
	creator := kube.Creator(object)
	if creator == "" {
		return ""
	}
	return fmt.Sprintf(" The newcomer is the %s %s, created by %s.", kind, object.GetName(), creator)
}

func hpaConflict(s *Snapshot) []Finding {
	var found []Finding
	scaler := s.Scaler
	for _, hpa := range s.HPAs {
		if !s.isRival(hpa) {
			continue
		}
		history := newcomer("HPA", hpa)
		if hpa.CreationTimestamp.Before(&scaler.CreationTimestamp) {
			history = newcomer(keda.ScaledObject, scaler)
		}
		finding := problem("The HPA %s (%s replicas) and the ScaledObject %s (%s) both target %s. Kubernetes then stops "+
			"both from scaling on load, and each only holds it within its own bounds.%s",
			hpa.Name, s.span(hpa.Min, hpa.Max), scaler.Name, s.span(scaler.Min(), scaler.Max()), scaler.Target(), history).
			fix("Delete the HPA %s, in Git too, and move its metrics into triggers. Or let KEDA take it over: annotate the ScaledObject "+
				"%s: \"true\" and set advanced.horizontalPodAutoscalerConfig.name to %[1]s.",
				hpa.Name, keda.TransferOwnership)
		finding.Other, finding.Ignored, finding.rejected = objectOf(keda.KindHPA, hpa), Ignores(hpa, HPAConflict), !optedOut(hpa, s.Version)
		found = append(found, finding)
	}
	return found
}

// pairs reports a conflict between the first ScaledObject that matches and each later one.
func (s *Snapshot) pairs(rule string, matches func(*keda.Scaler) bool, word func(first, later *keda.Scaler) Finding) []Finding {
	var first *keda.Scaler
	var found []Finding
	for _, later := range s.Scalers {
		switch {
		case later.Name != s.Scaler.Name && !matches(later):
		case first == nil:
			first = later
		case first.Name == s.Scaler.Name || later.Name == s.Scaler.Name:
			finding := word(first, later)
			finding.Message += newcomer(keda.ScaledObject, later)
			finding.Object, finding.Other = objectOf(keda.ScaledObject, later), objectOf(keda.ScaledObject, first)
			finding.Ignored, finding.rejected = Ignores(first, rule) || Ignores(later, rule), true
			found = append(found, finding)
		}
	}
	return found
}

func (s *Snapshot) sharesTarget(other *keda.Scaler) bool {
	return other.Target().Name != "" && other.Target().Is(s.Scaler.Target())
}

func duplicateScaler(s *Snapshot) []Finding {
	found := s.pairs("duplicate-scaler", s.sharesTarget, func(first, later *keda.Scaler) Finding {
		return problem("The ScaledObjects %s (%s replicas) and %s (%s) both target %s. Kubernetes then stops "+
			"both of their HPAs from scaling on load.",
			first.Name, s.span(first.Min(), first.Max()), later.Name, s.span(later.Min(), later.Max()), later.Target()).
			fix("Move all the triggers into one of them, and delete the other.")
	})
	if s.Files == nil {
		return found
	}
	for _, name := range slices.Sorted(maps.Keys(s.Files.AddOns)) {
		finding := problem("The HTTP add-on makes a ScaledObject of its own for %s, which collides with this one.", s.Scaler.Target()).
			fix(`Annotate the HTTPScaledObject httpscaledobject.keda.sh/skip-scaledobject-creation: "true", and give this one its trigger.`)
		found = append(found, s.Files.AddOns[name].qualify(finding, "HTTPScaledObject "+name))
	}
	return found
}

func hpaNameClash(s *Snapshot) []Finding {
	const rule, fix = "hpa-name-clash", "Give %s its own advanced.horizontalPodAutoscalerConfig.name."
	name := s.Scaler.HPAName()
	clashes := func(other *keda.Scaler) bool { return other.HPAName() == name && !s.sharesTarget(other) }
	found := s.pairs(rule, clashes, func(first, later *keda.Scaler) Finding {
		return problem("The ScaledObjects %s and %s both need an HPA named %s, so only one of %s and %s is scaled at a time.",
			first.Name, later.Name, name, first.Target(), later.Target()).fix(fix, later.Name)
	})
	for _, hpa := range s.HPAs {
		if hpa.Name != name || keda.Made(hpa) || s.isRival(hpa) || s.Scaler.Adopts(name) && s.Scaler.Scales(hpa.Target) {
			continue
		}
		finding := problem("It needs an HPA named %s, but an HPA of that name already scales %s %s. KEDA would overwrite it, and "+
			"delete it on a pause.",
			name, hpa.Target.Kind, hpa.Target.Name).fix(fix, s.Scaler.Name)
		finding.Other, finding.Ignored = objectOf(keda.KindHPA, hpa), Ignores(hpa, rule)
		found = append(found, finding)
	}
	return found
}

func selectorOverlap(s *Snapshot) (found []Finding) {
	for _, other := range s.Files.Overlaps {
		effect := "so both HPAs stop with AmbiguousSelector"
		if !other.Autoscaled {
			effect = "so their cpu and memory count as its own"
		}
		if other.Autoscaled || slices.ContainsFunc(s.Scaler.Spec.Triggers, keda.Trigger.IsResource) {
			found = append(found, problem("The selector of %s also matches the Pods of %s (%s), %s.", s.Scaler.Target(), other.Workload,
				other.Place, effect).
				fix("Give its selector a label that only its own Pods have. A selector cannot be changed, so create the workload again."))
		}
	}
	return found
}
