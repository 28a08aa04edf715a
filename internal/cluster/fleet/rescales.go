package fleet

import (
	"cmp"
	"context"
	"maps"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/k8s"
)

func keyOf(scaler *keda.Scaler) string {
	return workloadKey(scaler.Namespace, scaler.Target().Kind, scaler.Target().Name)
}

// History is that of an autoscaler's workload, from some time on.
func (v *Inventory) History(scaler *keda.Scaler, since time.Time) History {
	found := v.history.of(keyOf(scaler), since)
	// The workload may be no older than its autoscaler.
	if created := scaler.CreationTimestamp.Time; created.After(found.Since) && (len(found.Steps) == 0 || !found.Steps[0].At.Before(created)) {
		found.Since = created
	}
	return found
}

// Peak is the most replicas that a ScaledObject's workload has had in the last hour. It is nil if there is no count now.
func (v *Inventory) Peak(object api.ObjectRef, now *int32) *api.Peak {
	scaler := v.Scaler(object)
	if scaler == nil || now == nil {
		return nil
	}
	return new(v.History(scaler, time.Now().Add(-time.Hour)).Peak(*now))
}

// noteRescale takes two versions of a watched workload's count. It leaves out those that nothing autoscales.
func (v *Inventory) noteRescale(workload string, before, after rules.Count) {
	if before.Replicas == after.Replicas {
		return
	}
	scalers, step := v.scalers[keda.ScaledObject].With(workload), kedaStep(before.Replicas, after.Replicas)
	if len(scalers) == 0 && len(v.hpas.With(workload)) == 0 {
		return
	}
	switch {
	case keda.ToolOf(after.Manager) == keda.Git || strings.HasPrefix(after.Manager, "kubectl"):
		step.Cause, step.Name = rules.ByManager, after.Manager
	case len(scalers) == 0 || scalers[0].Stopped():
		step.Cause = rules.Unexplained
	case scalers[0].Is(keda.ConditionFallback):
		step.Cause = rules.ByFallback
	}
	if len(scalers) > 0 && step.Cause != rules.ByManager {
		if count, _, usable := keda.PausedCount(scalers[0].Annotations); usable && count == after.Replicas {
			step.Cause = rules.ByHold
		}
	}
	v.history.note(workload, step)
}

// noteHold takes two versions of a ScaledObject, of which one may be nil.
func (v *Inventory) noteHold(before, after *keda.Scaler) {
	scaler := cmp.Or(after, before)
	if before != nil && after != nil && !maps.Equal(before.Holding(), after.Holding()) {
		if count, moves := movedByHold(before, after); moves {
			v.history.expectHold(keyOf(scaler), count)
		}
	}
	switch count, _, usable := keda.PausedCount(scaler.Annotations); {
	case v.workloads[scaler.Target().Kind] != nil:
	case after == nil:
		v.history.noteCount(keyOf(scaler), -1)
	case usable && scaler.Is(keda.ConditionPaused):
		v.history.noteCount(keyOf(scaler), count)
	}
}

// movedByHold is the count that a change of holds may take a workload to, or -1 for any. Other steps are the load's.
func movedByHold(before, after *keda.Scaler) (to int32, moves bool) {
	switch count, _, usable := keda.PausedCount(after.Annotations); {
	case usable:
		return count, true
	case before.Stopped():
		return -1, !after.Stopped()
	case after.Min() > before.Min():
		return after.Min(), true
	}
	return after.Max(), after.Max() < before.Max()
}

// noteLook takes two versions of an HPA, of which one may be nil.
func (v *Inventory) noteLook(before, after *rules.HPA) {
	hpa := cmp.Or(after, before)
	if before != nil && before.Loudest != "" && hpa.Zero != "" && hpa.Zero != before.Zero {
		v.history.noteZero(workloadKey(hpa.Namespace, hpa.Target.Kind, hpa.Target.Name))
	}
	if after != nil && (!hpa.Reported || before != nil && before.Reported && before.Current == hpa.Current && before.Desired == hpa.Desired) {
		return
	}
	workload, scaler := workloadKey(hpa.Namespace, hpa.Target.Kind, hpa.Target.Name), v.steering(hpa)
	unwatched := v.workloads[keda.ProperKind(hpa.Target.Kind)] == nil
	if after == nil || scaler.Stopped() {
		if unwatched && !keda.Made(hpa) {
			v.history.noteCount(workload, -1)
		}
		return
	}
	if unwatched && (hpa.Fault == nil || hpa.Current > 0) { // one that could not read the count reports 0
		v.history.noteCount(workload, hpa.Current)
	}
	if hpa.Stopped() || hpa.Desired == hpa.Current {
		return
	}
	cause, metric := rules.MetricRose, hpa.Loudest
	switch outside := hpa.Current < hpa.Min || hpa.Current > hpa.Max; {
	case outside && !scaler.Limit().IsZero():
		cause, metric = rules.ByHold, ""
	case outside:
		cause, metric = rules.ByBounds, ""
	case scaler.Is(keda.ConditionFallback):
		cause, metric = rules.ByFallback, ""
	case hpa.Desired < hpa.Current && hpa.Zero != "" && v.history.fellToZero(workload) && scaler.TriggerOf(hpa.Zero).Type != "cron":
		cause, metric = rules.MetricFellToZero, hpa.Zero
	case hpa.Desired < hpa.Current:
		cause = rules.MetricFell
	}
	v.history.explain(workload, hpa.Desired, cause, scaler.NameOf(metric))
	if unwatched {
		v.history.noteCount(workload, hpa.Desired)
	}
}

// steering returns the ScaledObject that has made an HPA, or else the HPA itself in that form.
func (v *Inventory) steering(hpa *rules.HPA) *keda.Scaler {
	for _, scaler := range v.scalers[keda.ScaledObject].With(hpaKey(hpa.Namespace, hpa.Name)) {
		if scaler.Owns(hpa) {
			return scaler
		}
	}
	return keda.Plain(hpa, hpa.Target, hpa.Min, hpa.Max)
}

// SeedHistory adds the rescales that Events still tell of, which is an hour's by default. It waits for Run to fill the caches.
func (c *Cluster) SeedHistory(ctx context.Context) {
	v := c.Inventory
	if v.AwaitSync(ctx) != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	namespaces := v.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	steps := map[string][]rules.Step{}
	for _, namespace := range namespaces {
		rescales, _ := c.Live.Rescales(ctx, namespace) // without them, the history begins with the watching, as its readers are told
		for _, rescale := range rescales {
			if scaler := v.rescaled(rescale.Object); scaler != nil {
				steps[keyOf(scaler)] = append(steps[keyOf(scaler)], stepOf(rescale, scaler, steps[keyOf(scaler)]))
			}
		}
	}
	for workload, earlier := range steps {
		v.history.seed(workload, earlier)
	}
}

// rescaled finds the autoscaler that an Event is about, or returns nil. A pause has deleted the HPA of a ScaledObject.
func (v *Inventory) rescaled(about api.ObjectRef) *keda.Scaler {
	if about.Kind != keda.KindHPA {
		return v.Scaler(about)
	}
	if hpa := v.hpas.Get(about.Namespace, about.Name); hpa != nil {
		return v.steering(hpa)
	}
	return cmp.Or(v.scalers[keda.ScaledObject].With(hpaKey(about.Namespace, about.Name))...)
}

func stepOf(rescale k8s.Rescale, scaler *keda.Scaler, earlier []rules.Step) rules.Step {
	step := rules.Step{From: rescale.To, To: rescale.To, Cause: rules.ByBounds}
	switch {
	case rescale.From != nil:
		step = kedaStep(*rescale.From, rescale.To)
	case rescale.Below:
		step.Cause = rules.MetricFell
	case rescale.Above != "":
		step.Cause, step.Name = rules.MetricRose, scaler.NameOf(rescale.Above)
	}
	// An HPA does not say where it came from. The step before does, unless Events are missing in between.
	if last := len(earlier) - 1; rescale.From == nil && last >= 0 &&
		(step.Cause == rules.ByBounds || (earlier[last].To < step.To) == (step.Cause == rules.MetricRose)) {
		step.From = earlier[last].To
	}
	step.At, step.Until = rescale.At, rescale.At
	return step
}
