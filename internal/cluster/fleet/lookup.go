package fleet

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
)

// Scalers returns every cached ScaledObject and ScaledJob. They are shared: do not change them.
func (v *Inventory) Scalers() []*keda.Scaler {
	return append(v.scalers[keda.ScaledObject].All(), v.scalers[keda.ScaledJob].All()...)
}

// Scaler returns a cached ScaledObject or ScaledJob, whatever its UID, or nil.
func (v *Inventory) Scaler(object api.ObjectRef) *keda.Scaler {
	if cached := v.scalers[object.Kind]; cached != nil {
		return cached.Get(object.Namespace, object.Name)
	}
	return nil
}

// OwnHPA returns the cached HPA that KEDA made for a ScaledObject, or nil.
func (v *Inventory) OwnHPA(scaler *keda.Scaler) *rules.HPA {
	if hpa := v.hpas.Get(scaler.Namespace, scaler.HPAName()); hpa != nil && scaler.Owns(hpa) {
		return hpa
	}
	return nil
}

// Rivals lists the other autoscalers of a ScaledObject's workload.
func (v *Inventory) Rivals(object api.ObjectRef) []api.ObjectRef {
	scaler := v.Scaler(object)
	if hpa := v.hpas.Get(object.Namespace, object.Name); object.Kind == keda.KindHPA && hpa != nil {
		scaler = keda.Plain(hpa, hpa.Target, hpa.Min, hpa.Max)
	}
	if scaler == nil {
		return nil
	}
	var rivals []api.ObjectRef
	for _, hpa := range v.hpas.With(rivalKeys(scaler)...) {
		if scaler.Scales(hpa.Target) && !keda.Made(hpa) && !scaler.Adopts(hpa.Name) && hpa.UID != scaler.UID {
			rivals = append(rivals, v.hpaRef(hpa))
		}
	}
	for _, other := range v.scalers[keda.ScaledObject].With(rivalKeys(scaler)...) {
		if itself := other.Name == scaler.Name && other.Kind == scaler.Kind; !itself && other.Target().Name == scaler.Target().Name &&
			other.Target().GroupKind() == scaler.Target().GroupKind() {
			rivals = append(rivals, v.RefOf(other))
		}
	}
	slices.SortFunc(rivals, func(a, b api.ObjectRef) int { return cmp.Compare(a.Name, b.Name) })
	return rivals
}

// Checkable lists every object that the rules could find fault with.
func (v *Inventory) Checkable() []api.ObjectRef {
	var all []api.ObjectRef
	for _, scaler := range v.Scalers() {
		all = append(all, v.RefOf(scaler))
	}
	for _, hpa := range v.hpas.All() {
		if hasCustomTarget(hpa) {
			all = append(all, v.hpaRef(hpa))
		}
	}
	return all
}

func (v *Inventory) hpaRef(hpa metav1.Object) api.ObjectRef {
	return api.ObjectRef{Cluster: v.ID, Kind: keda.KindHPA, Namespace: hpa.GetNamespace(), Name: hpa.GetName(), UID: hpa.GetUID()}
}

// Address returns what routing reads of an object and its namespace.
func (v *Inventory) Address(object api.ObjectRef) config.Address {
	var own metav1.ObjectMeta
	if scaler := v.Scaler(object); scaler != nil {
		own = scaler.ObjectMeta
	} else if hpa := v.hpas.Get(object.Namespace, object.Name); hpa != nil && object.Kind == keda.KindHPA {
		own = hpa.ObjectMeta
	}
	return v.AddressOf(object.Namespace, own)
}

// AddressOf is Address for an object that need not be cached.
func (v *Inventory) AddressOf(namespace string, object metav1.ObjectMeta) config.Address {
	address := config.Address{
		Cluster: v.ID, Namespace: namespace, Labels: object.Labels, Annotated: object.Annotations[api.AnnotationAlertChannel],
	}
	if notes := v.namespaceNotes.Get("", namespace); notes != nil {
		address.Annotated = cmp.Or(address.Annotated, notes.Annotations[api.AnnotationAlertChannel])
	}
	return address
}

// Unreadable names what the rules need and the caches were not allowed to hold.
func (v *Inventory) Unreadable() []string {
	var names []string
	for name, staleSince := range map[string]time.Time{
		"HPAs": v.hpas.StaleSince(), "LimitRanges": v.limitRanges.StaleSince(),
		"Deployments": v.workloads["Deployment"].StaleSince(), "StatefulSets": v.workloads["StatefulSet"].StaleSince(),
		"TriggerAuthentications":        v.authentications[keda.TriggerAuthentication].StaleSince(),
		"ClusterTriggerAuthentications": v.authentications[keda.ClusterTriggerAuthentication].StaleSince(),
	} {
		if !staleSince.IsZero() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// HPAsOf implements k8s.Cache.
func (v *Inventory) HPAsOf(namespace, kind, workload string) (names []string, known bool) {
	for _, hpa := range v.hpas.With(workloadKey(namespace, kind, workload)) {
		names = append(names, hpa.Name)
	}
	return names, v.hpas.Knows(namespace) && v.hpas.StaleSince().IsZero()
}

// RefOf identifies one of this cluster's objects.
func (v *Inventory) RefOf(scaler *keda.Scaler) api.ObjectRef {
	return api.ObjectRef{Cluster: v.ID, Kind: scaler.Kind, Namespace: scaler.Namespace, Name: scaler.Name, UID: scaler.UID}
}

// WatchedCount returns the cached count of a ScaledObject's workload. It is nil if no watch would announce a change.
func (v *Inventory) WatchedCount(scaler *keda.Scaler) *rules.Count {
	if cached := v.workloadCache(scaler); cached != nil {
		if workload := cached.Get(scaler.Namespace, scaler.Target().Name); workload != nil {
			return &workload.Count
		}
	}
	return nil
}

// Fingerprint sums up what the caches show of an object's hold and its effect. It leaves out what moves with every metric.
func (v *Inventory) Fingerprint(scaler *keda.Scaler) string {
	sum := fnv.New64a()
	_, _ = fmt.Fprint(sum, scaler.Generation, scaler.Annotations, scaler.Status.Conditions, v.scalers[scaler.Kind].StaleSince().IsZero())
	for _, hpa := range v.hpas.With(rivalKeys(scaler)...) {
		_, _ = fmt.Fprint(sum, hpa.UID, hpa.Generation, hpa.Min, hpa.Max)
	}
	if cached := v.workloadCache(scaler); cached != nil {
		if workload := cached.Get(scaler.Namespace, scaler.Target().Name); workload != nil {
			_, _ = fmt.Fprint(sum, workload.ResourceVersion)
		}
	}
	return string(sum.Sum(nil))
}

// workloadCache returns nil if the scaler's workload is not watched.
func (v *Inventory) workloadCache(scaler *keda.Scaler) *kube.Cache[rules.Workload] {
	target := scaler.Target()
	if cached := v.workloads[target.Kind]; cached != nil && target.GroupKind().Group == appsv1.GroupName && cached.Knows(scaler.Namespace) {
		return cached
	}
	return nil
}

// Watches reports whether the caches hold a namespace's autoscalers.
func (v *Inventory) Watches(namespace string) bool {
	return v.Synced() && v.scalers[keda.ScaledObject].Knows(namespace)
}

// PlainHPAs returns the cached HPAs that KEDA neither has made nor is to take over.
func (v *Inventory) PlainHPAs() (plain []*keda.Scaler) {
	for _, hpa := range v.hpas.All() {
		if !keda.Made(hpa) && len(v.scalers[keda.ScaledObject].With(hpaKey(hpa.Namespace, hpa.Name))) == 0 {
			plain = append(plain, keda.Plain(hpa, hpa.Target, hpa.Min, hpa.Max))
		}
	}
	return plain
}
