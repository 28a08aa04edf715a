package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
)

// Change says that something which the rules read about an object has changed.
type Change struct {
	// Object has no name if admission's own setup has changed, which may touch any object.
	Object api.ObjectRef
	// Admission is true if admission may now judge the object differently.
	Admission bool
	// Count is true if only its workload's replica count has changed, and that changes no finding.
	Count bool
}

type listeners struct {
	mutex sync.RWMutex
	all   map[*func(Change)]bool
}

// Listen calls changed, which must not block, until ctx ends.
func (v *Inventory) Listen(ctx context.Context, changed func(Change)) {
	l := &v.listeners
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.all == nil {
		l.all = map[*func(Change)]bool{}
	}
	l.all[&changed] = true
	context.AfterFunc(ctx, func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		delete(l.all, &changed)
	})
}

// AdmissionHasChanged reports whether a policy or a webhook has changed since the caches were filled.
func (v *Inventory) AdmissionHasChanged() bool { return v.admissionChanged.Load() }

// Announce notifies the listeners of a change.
func (v *Inventory) Announce(change Change) {
	v.listeners.mutex.RLock()
	defer v.listeners.mutex.RUnlock()
	for changed := range v.listeners.all {
		(*changed)(change)
	}
}

func (v *Inventory) announceAll() {
	for _, scaler := range v.Scalers() {
		v.Announce(Change{Object: v.RefOf(scaler)})
	}
}

// touch announces the scalers that have one of the keys.
func (v *Inventory) touch(change Change, keys ...string) {
	for _, cached := range v.scalers {
		for _, scaler := range cached.With(keys...) {
			change.Object = v.RefOf(scaler)
			v.Announce(change)
		}
	}
}

// both calls visit for the versions of an object that exist.
func both[T any](before, after *T, visit func(*T)) {
	for _, object := range []*T{before, after} {
		if object != nil {
			visit(object)
		}
	}
}

// routeChanges works out, for each kind of change, the few objects that it can touch.
func (v *Inventory) routeChanges() {
	for _, cached := range v.scalers {
		cached.OnChange(v.scalerChanged)
	}
	v.hpas.OnChange(v.hpaChanged)
	for kind, cached := range v.workloads {
		cached.OnChange(func(before, after *rules.Workload) { v.workloadChanged(kind, before, after) })
	}
	v.limitRanges.OnChange(func(before, after *rules.LimitRange) { v.touch(Change{}, inKey(cmp.Or(after, before).Namespace)) })
	for _, cached := range v.authentications {
		cached.OnChange(func(before, after *keda.Authentication) {
			if before == nil || after == nil || !equality.Semantic.DeepEqual(before.Spec, after.Spec) {
				v.touch(Change{}, authKey(cmp.Or(after, before).Name))
			}
		})
	}
	v.namespaceNotes.OnChange(func(before, after *partial) {
		if before != nil && after != nil && !maps.Equal(before.Annotations, after.Annotations) {
			v.touch(Change{}, inKey(after.Name))
		}
	})
	for _, cached := range v.admission {
		cached.OnChange(func(before, after *partial) {
			if before == nil || after == nil || before.Generation != after.Generation {
				v.admissionChanged.Store(v.Synced())
				v.Announce(Change{Object: api.ObjectRef{Cluster: v.ID}, Admission: true})
			}
		})
	}
}

func (v *Inventory) workloadChanged(kind string, before, after *rules.Workload) {
	workload := cmp.Or(after, before)
	key := workloadKey(workload.Namespace, kind, workload.Name)
	v.notes.noteDeclarer(key, before, after)
	matters := v.notes.noteReady(key, before, after) || before == nil || after == nil
	if workload.Name == operatorName && (before == nil || after == nil || (before.Ready == 0) != (after.Ready == 0)) {
		v.announceAll()
	}
	if before != nil && after != nil {
		v.noteRescale(key, before.Count, after.Count)
		matters = matters || before.Pod != after.Pod || before.Injected != after.Injected ||
			!slices.Equal(before.Containers, after.Containers) ||
			before.Count != after.Count && (rules.Flaps(v.history.of(key, time.Now().Add(-time.Hour)).Steps, time.Now()) ||
				(before.Count.Replicas == 0) != (after.Count.Replicas == 0))
	}
	if matters || before.Count != after.Count {
		v.touch(Change{Count: !matters}, key)
	}
}

func (v *Inventory) scalerChanged(before, after *keda.Scaler) {
	if cmp.Or(after, before).Kind == keda.ScaledObject {
		v.noteHold(before, after)
	}
	if before != nil && after != nil && before.UID == after.UID && before.Generation == after.Generation &&
		maps.Equal(before.Annotations, after.Annotations) && maps.Equal(before.Labels, after.Labels) {
		if !slices.Equal(before.Status.Conditions, after.Status.Conditions) ||
			!equality.Semantic.DeepEqual(before.ManagedFields, after.ManagedFields) {
			v.Announce(Change{Object: v.RefOf(after)})
		}
		return
	}
	both(before, after, func(scaler *keda.Scaler) {
		v.Announce(Change{Object: v.RefOf(scaler), Admission: true})
		v.touch(Change{Admission: true}, rivalKeys(scaler)...)
	})
	if before == nil || after == nil {
		for _, hpa := range v.hpas.With(customTargetKey(cmp.Or(after, before).Namespace)) {
			v.Announce(Change{Object: v.hpaRef(hpa)})
		}
	}
}

func (v *Inventory) hpaChanged(before, after *rules.HPA) {
	v.noteLook(before, after)
	if before != nil && after != nil {
		was := *before
		was.ResourceVersion, was.Look = after.ResourceVersion, after.Look
		if was.Limit != rules.AtMaximum && after.Limit != rules.AtMaximum {
			was.Limit = after.Limit
		}
		if equality.Semantic.DeepEqual(&was, after) && before.Outgrown() == after.Outgrown() {
			return // its status moves with every metric
		}
	}
	both(before, after, func(hpa *rules.HPA) {
		v.touch(Change{Admission: !keda.Made(hpa)}, hpaRivalKeys(hpa)...)
		if hasCustomTarget(hpa) {
			v.Announce(Change{Object: v.hpaRef(hpa)})
		}
	})
}
