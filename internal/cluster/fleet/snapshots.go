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

// Snapshots gathers the facts from which a count is explained.
type Snapshots struct {
	inventory *Inventory
	outages   *Outages
	live      *k8s.Reader
	adapter   k8s.Adapter
}

// Cached is a snapshot from the caches.
func (s *Snapshots) Cached(ctx context.Context, scaler *keda.Scaler, settings *config.File) *explain.Snapshot {
	snapshot := s.begin(scaler, settings)
	if scaler.Kind == keda.ScaledObject {
		snapshot.HPA, snapshot.HPAUnknown = s.inventory.OwnHPA(scaler), !s.inventory.hpas.Knows(scaler.Namespace)
	}
	switch workload, presence := lookUp(s.inventory.workloadCache(scaler), scaler.Namespace, scaler.Target().Name); {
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
	snapshot.Outage = s.outages.Of(ctx, scaler, snapshot.HPA, true)
	return snapshot
}

func (s *Snapshots) begin(scaler *keda.Scaler, settings *config.File) *explain.Snapshot {
	snapshot := &explain.Snapshot{Scaler: scaler, Now: time.Now(), Tolerance: float64(settings.DefaultTolerance)}
	for _, rival := range s.inventory.Rivals(s.inventory.RefOf(scaler)) {
		snapshot.Rivals = append(snapshot.Rivals, rival.Name)
	}
	return snapshot
}

// Live adds the Pods, the load and KEDA's latest error to an observation. The snapshot lists whatever could not be read.
func (s *Snapshots) Live(ctx context.Context, seen *k8s.Observation, settings *config.File) *explain.Snapshot {
	scaler, snapshot := seen.Scaler, s.observed(seen, settings)
	var unseen [3]string
	parallel.Do(
		func() {
			var err error
			snapshot.Pods, err = s.Pods(ctx, seen)
			unseen[0] = cannot(scaler, "count its ready Pods", "list pods", err)
		},
		func() { unseen[1] = s.readLoad(ctx, snapshot, settings) },
		func() {
			snapshot.Outage = s.outages.Of(ctx, scaler, snapshot.HPA, true)
			if !scaler.Stopped() && (scaler.TriggerFails() || scaler.Is(keda.ConditionFallback) || snapshot.HPA.LacksExternalMetrics()) {
				var err error
				snapshot.Failure, err = s.live.TriggerError(ctx, scaler)
				unseen[2] = cannot(scaler, "read KEDA's error", "list events", err)
			}
		},
	)
	snapshot.Unseen = slices.DeleteFunc(unseen[:], func(line string) bool { return line == "" })
	return snapshot
}

func (s *Snapshots) observed(seen *k8s.Observation, settings *config.File) *explain.Snapshot {
	snapshot := s.begin(seen.Scaler, settings)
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
func (s *Snapshots) readLoad(ctx context.Context, snapshot *explain.Snapshot, settings *config.File) string {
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
		value, errs[i] = s.adapter.Load(ctx, snapshot.Scaler, metric.ID)
		if errs[i] == nil {
			metric.Value, metric.Estimated = &value, false
		}
		return nil
	})
	return cannot(snapshot.Scaler, "read the load itself", "list external.metrics.k8s.io", cmp.Or(errs...))
}

// Pods counts a workload's ready Pods, live. It returns nil for a ScaledJob, and if no controller runs the workload.
func (s *Snapshots) Pods(ctx context.Context, seen *k8s.Observation) (*explain.Pods, error) {
	workload, _ := lookUp(s.inventory.workloadCache(seen.Scaler), seen.Scaler.Namespace, seen.Scaler.Target().Name)
	if seen.Replicas == nil || seen.Selector == "" || workload != nil && workload.Ready < 0 {
		return nil, nil
	}
	ready, stuck, err := s.live.ReadyPods(ctx, seen)
	if err != nil {
		return nil, err
	}
	if workload != nil {
		stuck = cmp.Or(workload.Failure, stuck)
	}
	return &explain.Pods{Ready: ready, Stuck: stuck}, nil
}

// cannot describes a failed read. It is empty if there was no error.
func cannot(scaler *keda.Scaler, what, right string, err error) string {
	switch {
	case err == nil:
		return ""
	case apierrors.IsForbidden(err):
		return fmt.Sprintf("I cannot %s: I may not %s. The chart of this release grants that.", what, right)
	}
	return fmt.Sprintf("I cannot %s: %s.", what, scaler.Cause(keda.RawText(err.Error())))
}
