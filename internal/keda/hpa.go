package keda

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The annotations by which a ScaledObject and an HPA that KEDA did not make can get along.
const (
	// TransferOwnership, on a ScaledObject, takes over the HPA that it names.
	TransferOwnership = "scaledobject.keda.sh/transfer-hpa-ownership"
	// HPAOwnership, as "false" on an HPA, hides it from KEDA's webhook.
	HPAOwnership = "validations.keda.sh/hpa-ownership"
)

// Made reports whether KEDA made hpa, for any ScaledObject.
func Made(hpa metav1.Object) bool {
	return slices.ContainsFunc(hpa.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.Kind == ScaledObject })
}

// Adopts reports whether this ScaledObject is properly set up to take over the HPA of that name.
func (s *Scaler) Adopts(hpa string) bool {
	return s.Annotations[TransferOwnership] == "true" && s.Spec.Advanced.HPA.Name == hpa
}

// Owns reports whether hpa is the one that KEDA made for this ScaledObject.
// Labels cannot tell: KEDA lets the ScaledObject's own labels overwrite them.
func (s *Scaler) Owns(hpa metav1.Object) bool {
	return slices.ContainsFunc(hpa.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return owner.Kind == ScaledObject && owner.Name == s.Name
	})
}

// Scales reports whether ref points at this ScaledObject's workload.
func (s *Scaler) Scales(ref autoscalingv2.CrossVersionObjectReference) bool {
	ours, theirs := s.Target(), ScaleTarget{APIVersion: ref.APIVersion, Kind: ref.Kind, Name: ref.Name}
	if theirs.APIVersion == "" {
		theirs.APIVersion = ours.APIVersion
	}
	return ours.Is(theirs)
}

// Tolerance is how far a metric may differ from its target before the HPA acts, as a fraction. Nil is not set.
type Tolerance struct{ Up, Down *resource.Quantity }

// ToleranceOf reads an HPA's behavior, which may be nil.
func ToleranceOf(behavior *autoscalingv2.HorizontalPodAutoscalerBehavior) (tolerance Tolerance) {
	if behavior != nil && behavior.ScaleUp != nil {
		tolerance.Up = behavior.ScaleUp.Tolerance
	}
	if behavior != nil && behavior.ScaleDown != nil {
		tolerance.Down = behavior.ScaleDown.Tolerance
	}
	return tolerance
}

// Or returns both directions, with the cluster's default for one that is not set.
func (t Tolerance) Or(fallback float64) (up, down float64) {
	read := func(set *resource.Quantity) float64 {
		if set == nil {
			return fallback
		}
		return set.AsApproximateFloat64()
	}
	return read(t.Up), read(t.Down)
}

// Equal compares values, not spellings: "0.02" is "20m".
func (t Tolerance) Equal(other Tolerance) bool { return equality.Semantic.DeepEqual(t, other) }

// Disabled reports which directions an HPA's behavior forbids.
func Disabled(behavior *autoscalingv2.HorizontalPodAutoscalerBehavior) (scaleIn, scaleOut bool) {
	if behavior == nil {
		return false, false
	}
	off := func(rules *autoscalingv2.HPAScalingRules) bool {
		return rules != nil && rules.SelectPolicy != nil && *rules.SelectPolicy == autoscalingv2.DisabledPolicySelect
	}
	return off(behavior.ScaleDown), off(behavior.ScaleUp)
}

// KindHPA is the kind of the autoscaler that KEDA steers.
const KindHPA = "HorizontalPodAutoscaler"

// Tolerance is the one that the object asks for.
func (s *Scaler) Tolerance() Tolerance { return ToleranceOf(s.Spec.Advanced.HPA.Behavior) }

// Plain describes an HPA that KEDA did not make as a Scaler, so that it can be found and explained like one. metrics are its metrics' IDs.
func Plain(hpa metav1.Object, target autoscalingv2.CrossVersionObjectReference, low, high int32, metrics ...string) *Scaler {
	scaler := &Scaler{
		TypeMeta:   metav1.TypeMeta{Kind: KindHPA},
		ObjectMeta: metav1.ObjectMeta{Namespace: hpa.GetNamespace(), Name: hpa.GetName(), UID: hpa.GetUID(), Labels: hpa.GetLabels()},
		Spec: Spec{
			ScaleTargetRef:  ScaleTarget{APIVersion: target.APIVersion, Kind: target.Kind, Name: target.Name},
			MinReplicaCount: &low, MaxReplicaCount: &high, Advanced: Advanced{HPA: HPAConfig{Name: hpa.GetName()}},
		},
	}
	for _, metric := range metrics {
		scaler.Spec.Triggers = append(scaler.Spec.Triggers, Trigger{Type: metric})
	}
	return scaler
}
