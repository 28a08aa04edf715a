package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/explain"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/k8s"
)

// Snapshots gathers the facts from which a count is explained.
type Snapshots struct {
	inventory *Inventory
	outages   *Outages
	live      *k8s.Reader
	adapter   k8s.Adapter
	// failures saves reading Events each time that the rules run.
	failures *kube.Memo[rules.Causes]
}

// LooksFine is a quick test for long lists. If it holds, and there is no outage, the caches show no trouble.
func (s *Snapshots) LooksFine(scaler *keda.Scaler) bool {
	if !scaler.Is(keda.ConditionReady) || scaler.Is(keda.ConditionFallback) || len(scaler.Annotations) > 0 && scaler.Held() {
		return false
	}
	if scaler.Kind == keda.ScaledJob {
		return true
	}
	hpa := s.inventory.OwnHPA(scaler)
	workload, presence := lookUp(s.inventory.workloadCache(scaler), scaler.Namespace, scaler.Target().Name)
	// A second autoscaler shows as a fault of the HPA.
	return hpa != nil && hpa.Reported && hpa.Fault == nil && presence != rules.Absent && (workload == nil || workload.Failure == "")
}

// glanceWithin keeps a list from waiting for one of its rows.
const glanceWithin = 2 * time.Second

// Glance is Cached, with the ready Pods or the Jobs read live where no cache has them.
func (s *Snapshots) Glance(ctx context.Context, scaler *keda.Scaler, settings *config.File) *explain.Snapshot {
	snapshot := s.Cached(scaler, settings)
	ctx, cancel := context.WithTimeout(ctx, glanceWithin)
	defer cancel()
	snapshot.Causes, _ = s.causes(ctx, snapshot.Signs(), true) // why says what cannot be read
	if scaler.Kind == keda.ScaledObject && s.inventory.workloadCache(scaler) == nil {
		if seen, err := s.live.Observe(ctx, s.inventory.RefOf(scaler)); err == nil {
			snapshot.Replicas, snapshot.Missing, snapshot.Unconfirmed = seen.Replicas, seen.Missing, seen.Verdict().Problems
			snapshot.Pods, _ = s.Pods(ctx, seen)
		}
	}
	return snapshot
}

// errNoEvent keeps the lack of an Event from being remembered.
var errNoEvent = errors.New("no Event has the error")

// causes reads those that the signs so far call for, and says what it cannot read. asked is true if a person is asking.
func (s *Snapshots) causes(ctx context.Context, signs rules.Signs, asked bool) (_ rules.Causes, unseen string) {
	scaler := signs.Scaler
	if scaler.Stopped() {
		return rules.Causes{}, ""
	}
	signs.Outage = s.outages.Of(ctx, scaler, signs.HPA, asked)
	if signs.NeedsFailure() {
		// It is read again when the condition changes, and for as long as there is none: KEDA's Event may trail its condition.
		failure, err := s.failures.Get(ctx, fmt.Sprint(scaler.UID, scaler.Status.Conditions, signs.HPA.Failing()),
			func(ctx context.Context) (found rules.Causes, err error) {
				if found.Failure, found.FailureIsFirst, err = s.live.TriggerError(ctx, scaler); err == nil && found.Failure == "" {
					return found, errNoEvent
				}
				return found, err
			})
		if errors.Is(err, errNoEvent) {
			err = nil
		}
		signs.Failure, signs.FailureIsFirst, unseen = failure.Failure, failure.FailureIsFirst,
			cannot(scaler, "read KEDA's error", "list events", err)
	}
	if scaler.Kind == keda.ScaledJob {
		var err error
		signs.Jobs, err = s.live.Jobs(ctx, scaler)
		unseen = cmp.Or(unseen, cannot(scaler, "tell how its Jobs fare", "list jobs and pods", err))
	}
	return signs.Causes, unseen
}

// Cached is a snapshot from the caches.
func (s *Snapshots) Cached(scaler *keda.Scaler, settings *config.File) *explain.Snapshot {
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
	return snapshot
}

func (s *Snapshots) begin(scaler *keda.Scaler, settings *config.File) *explain.Snapshot {
	snapshot := &explain.Snapshot{Scaler: scaler, Now: time.Now(), Tolerance: float64(settings.DefaultTolerance)}
	for _, rival := range s.inventory.Rivals(s.inventory.RefOf(scaler)) {
		snapshot.Rivals = append(snapshot.Rivals, rival.Name)
	}
	return snapshot
}

// Live adds the Pods, the load and the causes of any trouble to an observation. The snapshot lists whatever could not be read.
func (s *Snapshots) Live(ctx context.Context, seen *k8s.Observation, settings *config.File) *explain.Snapshot {
	scaler, snapshot := seen.Scaler, s.observed(seen, settings)
	var unseen [4]string
	parallel.Do(
		func() {
			var err error
			snapshot.Pods, err = s.Pods(ctx, seen)
			unseen[0] = cannot(scaler, "count its ready Pods", "list pods", err)
		},
		func() {
			unseen[1] = s.readLoad(ctx, snapshot, settings)
			snapshot.Causes, unseen[2] = s.causes(ctx, snapshot.Signs(), true)
			unseen[3] = s.readUsage(ctx, snapshot, seen.Selector)
		},
	)
	snapshot.Unseen = slices.DeleteFunc(unseen[:], func(line string) bool { return line == "" })
	return snapshot
}

// readUsage reads cpu and memory where they say something that the HPA does not: under a pause, and beside a metric at zero.
func (s *Snapshots) readUsage(ctx context.Context, snapshot *explain.Snapshot, selector string) string {
	if _, silent := snapshot.Silent(); !silent && !snapshot.Scaler.Stopped() || ptr.Deref(snapshot.Replicas, 0) == 0 || selector == "" {
		return ""
	}
	cpu, memory, pods, err := s.adapter.Usage(ctx, snapshot.Scaler.Namespace, selector)
	if pods > 0 {
		snapshot.Usage = &explain.Usage{CPU: cpu, Memory: memory}
	}
	if apierrors.IsNotFound(err) { // the cluster has no metrics-server
		return ""
	}
	return cannot(snapshot.Scaler, "read its Pods' cpu and memory", "list pods.metrics.k8s.io", err)
}

// SourceTrouble is for an object that has just been resumed, when what KEDA reports may date from before its pause.
// It asks the sources, and is nil unless one fails.
func (s *Snapshots) SourceTrouble(ctx context.Context, seen *k8s.Observation, settings *config.File) *rules.Trouble {
	snapshot := s.observed(seen, settings)
	if s.readLoad(ctx, snapshot, settings); !snapshot.HPA.LacksExternalMetrics() {
		return nil
	}
	snapshot.Causes, _ = s.causes(ctx, snapshot.Signs(), true) // the trouble stands without its cause
	return snapshot.Trouble()
}

func (s *Snapshots) observed(seen *k8s.Observation, settings *config.File) *explain.Snapshot {
	snapshot := s.begin(seen.Scaler, settings)
	snapshot.Replicas, snapshot.Missing, snapshot.HPAUnknown = seen.Replicas, seen.Missing, seen.HPAErr != nil
	snapshot.Unconfirmed = seen.Verdict().Problems
	switch hpa := seen.HPA; {
	case hpa == nil:
	case seen.Scaler.Stopped(): // KEDA has yet to delete it, or has pinned it
		snapshot.HPA = rules.SlimHPA(hpa)
	default:
		snapshot.HPA, snapshot.Metrics = rules.SlimHPA(hpa), keda.MetricsOf(hpa)
		snapshot.Seen = slices.Clone(snapshot.Metrics)
		// The condition turns true as soon as a rate policy holds it back, which is before it reaches its maximum.
		snapshot.LimitedSince = rules.ConditionOf(hpa, autoscalingv2.ScalingLimited).LastTransitionTime.Time
		if scaled := hpa.Status.LastScaleTime; scaled != nil && scaled.After(snapshot.LimitedSince) {
			snapshot.LimitedSince = scaled.Time
		}
	}
	return snapshot
}

// readLoad replaces the HPA's averages with KEDA's totals. It says so if it cannot.
// A source that fails counts as missing from the HPA, which finds that out at its next look, and at zero never.
func (s *Snapshots) readLoad(ctx context.Context, snapshot *explain.Snapshot, settings *config.File) string {
	if !settings.ReadLoad || snapshot.Scaler.Kind != keda.ScaledObject {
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
	for i, err := range errs {
		if metric := &snapshot.Metrics[i]; err != nil && keda.IsSourceError(err) {
			metric.Value, metric.Failed, errs[i] = nil, true, nil
			snapshot.HPA.Fault = cmp.Or(snapshot.HPA.Fault, &rules.HPAFault{})
			snapshot.HPA.Fault.Failing = append(snapshot.HPA.Fault.Failing, metric.ID)
		}
	}
	return cannot(snapshot.Scaler, "read the load itself", "list external.metrics.k8s.io", cmp.Or(errs...))
}

// Pods counts a workload's ready Pods, live. It returns nil for a ScaledJob, and if no controller runs the workload.
func (s *Snapshots) Pods(ctx context.Context, seen *k8s.Observation) (*explain.Pods, error) {
	workload, _ := lookUp(s.inventory.workloadCache(seen.Scaler), seen.Scaler.Namespace, seen.Scaler.Target().Name)
	if seen.Replicas == nil || seen.Selector == "" || workload != nil && workload.Ready < 0 {
		return nil, nil
	}
	pods, err := s.live.Pods(ctx, seen)
	if err != nil {
		return nil, err
	}
	if workload != nil {
		pods.Stuck = cmp.Or(workload.Failure, pods.Stuck)
	}
	return new(explain.Pods(pods)), nil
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
