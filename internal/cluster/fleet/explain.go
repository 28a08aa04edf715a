package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/explain"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/k8s"
)

// Witness gathers the snapshots from which a count is explained.
type Witness struct {
	Outages *Outages

	inventory *Inventory
	evidence  *evidence
}

// Glance is a snapshot from the caches.
func (w *Witness) Glance(ctx context.Context, scaler *keda.Scaler, settings *config.File) *explain.Snapshot {
	snapshot := w.begin(scaler, settings)
	if scaler.Kind == keda.ScaledObject {
		snapshot.HPA, snapshot.HPAUnknown = w.inventory.OwnHPA(scaler), !w.inventory.hpas.Knows(scaler.Namespace)
	}
	switch workload, presence := lookUp(w.inventory.workloadCache(scaler), scaler.Namespace, scaler.Target().Name); {
	case presence == rules.Absent:
		snapshot.Missing = scaler.Target().String() + " does not exist."
	case workload != nil:
		snapshot.Replicas = &workload.Count.Replicas
		if workload.Ready >= 0 {
			snapshot.Pods = &explain.Pods{Ready: workload.Ready, Stuck: workload.Failure}
		}
	}
	count, _, exact := keda.PausedCount(scaler.Annotations)
	if !scaler.Is(keda.ConditionPaused) || exact && snapshot.Replicas != nil && *snapshot.Replicas != count ||
		len(snapshot.Rivals) > 0 && (!exact || count > 0) {
		snapshot.Unconfirmed = []string{"The cluster does not show it."}
	}
	snapshot.Outage = w.Outages.Of(ctx, scaler, snapshot.HPA, true)
	return snapshot
}

func (w *Witness) begin(scaler *keda.Scaler, settings *config.File) *explain.Snapshot {
	snapshot := &explain.Snapshot{Scaler: scaler, Now: time.Now(), Tolerance: float64(settings.DefaultTolerance)}
	for _, rival := range w.inventory.Rivals(w.inventory.RefOf(scaler)) {
		snapshot.Rivals = append(snapshot.Rivals, rival.Name)
	}
	return snapshot
}

// Look adds to an observation the Pods, the load and KEDA's latest error. What it cannot read, the snapshot names.
func (w *Witness) Look(ctx context.Context, seen *k8s.Observation, settings *config.File) *explain.Snapshot {
	scaler, snapshot := seen.Scaler, w.observed(seen, settings)
	var unseen [3]string
	parallel.Do(
		func() {
			var err error
			snapshot.Pods, err = w.Pods(ctx, seen)
			unseen[0] = cannot(scaler, "count its ready Pods", "list pods", err)
		},
		func() { unseen[1] = w.readLoad(ctx, snapshot, settings) },
		func() {
			snapshot.Outage = w.Outages.Of(ctx, scaler, snapshot.HPA, true)
			if !scaler.Stopped() && (scaler.TriggerFails() || scaler.Is(keda.ConditionFallback) || snapshot.HPA.LacksExternalMetrics()) {
				var err error
				snapshot.Failure, err = w.evidence.failure(ctx, scaler)
				unseen[2] = cannot(scaler, "read KEDA's error", "list events", err)
			}
		},
	)
	snapshot.Unseen = slices.DeleteFunc(unseen[:], func(line string) bool { return line == "" })
	return snapshot
}

func (w *Witness) observed(seen *k8s.Observation, settings *config.File) *explain.Snapshot {
	snapshot := w.begin(seen.Scaler, settings)
	snapshot.Replicas, snapshot.Missing, snapshot.HPAUnknown = seen.Replicas, seen.Missing, seen.HPAErr != nil
	snapshot.Unconfirmed = seen.Verdict().Problems
	switch hpa := seen.HPA; {
	case seen.Scaler.Kind == keda.ScaledJob:
		if seen.Running.Unknown == "" {
			snapshot.Jobs = new(len(seen.Running.Jobs))
		}
	case hpa == nil:
	case seen.Scaler.Stopped(): // KEDA has yet to delete it, or has pinned it
		snapshot.HPA = rules.SlimHPA(hpa)
	default:
		snapshot.HPA, snapshot.Metrics = rules.SlimHPA(hpa), keda.MetricsOf(hpa)
		// The condition turns true as soon as a rate policy holds it back, which is before it reaches its maximum.
		snapshot.LimitedSince = rules.ConditionOf(hpa, autoscalingv2.ScalingLimited).LastTransitionTime.Time
		if scaled := hpa.Status.LastScaleTime; scaled != nil && scaled.After(snapshot.LimitedSince) {
			snapshot.LimitedSince = scaled.Time
		}
	}
	return snapshot
}

// readLoad replaces the HPA's averages with KEDA's totals. It says so if it cannot.
func (w *Witness) readLoad(ctx context.Context, snapshot *explain.Snapshot, settings *config.File) string {
	if !settings.ReadLoad {
		return ""
	}
	errs := make([]error, len(snapshot.Metrics))
	_ = parallel.Each(len(errs), func(i int) error { // one failure must not stop the others
		metric := &snapshot.Metrics[i]
		if metric.Resource || metric.Failed {
			return nil
		}
		var value float64
		value, errs[i] = w.evidence.load(ctx, snapshot.Scaler, metric.ID)
		if errs[i] == nil {
			metric.Value, metric.Estimated = &value, false
		}
		return nil
	})
	return cannot(snapshot.Scaler, "read the load itself", "list external.metrics.k8s.io", cmp.Or(errs...))
}

// Pods counts a workload's ready Pods, live. It returns nil for a ScaledJob, and if no controller runs the workload.
func (w *Witness) Pods(ctx context.Context, seen *k8s.Observation) (*explain.Pods, error) {
	workload, _ := lookUp(w.inventory.workloadCache(seen.Scaler), seen.Scaler.Namespace, seen.Scaler.Target().Name)
	if seen.Replicas == nil || seen.Selector == "" || workload != nil && workload.Ready < 0 {
		return nil, nil
	}
	pods, err := w.evidence.pods(ctx, seen.Scaler, seen.Selector, *seen.Replicas)
	if err == nil && workload != nil {
		pods.Stuck = cmp.Or(workload.Failure, pods.Stuck)
	}
	return pods, err
}

// cannot words a failed read, or is empty.
func cannot(scaler *keda.Scaler, what, right string, err error) string {
	switch {
	case err == nil:
		return ""
	case apierrors.IsForbidden(err):
		return fmt.Sprintf("I cannot %s: I may not %s. The chart of this release grants that.", what, right)
	}
	return fmt.Sprintf("I cannot %s: %s.", what, scaler.Cause(keda.RawText(err.Error())))
}
