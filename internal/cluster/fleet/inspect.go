package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/explain"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/k8s"
)

// Inspector runs the rules on a cluster's objects.
type Inspector struct {
	inventory *Inventory
	live      *k8s.Reader
	// dryRuns never stores anything.
	dryRuns   *k8s.Writer
	version   *Version
	snapshots *Snapshots
}

// Evidence is what only the caller can know of an object.
type Evidence struct {
	Probe rules.Probe
	// HasRecord is true if its pause has an owner or a deadline in the bot's records.
	HasRecord bool
	// Asked is true if a person wants to know about this one object, so that nothing waits to be looked into.
	Asked bool
}

// Inspection is the outcome of running the rules on one object.
type Inspection struct {
	rules.Report
	// Gone is true if the object does not exist.
	Gone bool
	// Unwatched is true if it read something whose changes are not announced.
	Unwatched bool
	// Again, if above zero, is how soon the outcome can change just because time passes.
	Again time.Duration
}

// Settings returns what the rules need to know of this cluster.
func (i *Inspector) Settings(ctx context.Context, settings *config.File) rules.Settings {
	longPause := cmp.Or(settings.Alerts.Rules[rules.PausedTooLong].Settle, &config.Delay{Duration: 24 * time.Hour})
	slowStart := cmp.Or(settings.Alerts.Rules[rules.PodsStuck].Settle, &config.Delay{Duration: 5 * time.Minute})
	return rules.Settings{
		Version: i.version.Get(ctx), Tolerance: float64(settings.DefaultTolerance), Now: time.Now(),
		LongPause: longPause.Duration, SlowStart: slowStart.Duration, Command: cmp.Or(string(settings.SlashCommand), config.DefaultCommand),
	}
}

// Inspect runs the rules on a cached object, whatever its UID.
func (i *Inspector) Inspect(ctx context.Context, object api.ObjectRef, settings rules.Settings, evidence Evidence) Inspection {
	if object.Kind == keda.KindHPA {
		return i.inspectHPA(ctx, object, settings.Version)
	}
	scaler := i.inventory.Scaler(object)
	if scaler == nil {
		return Inspection{Gone: true}
	}
	snapshot := i.inventory.snapshot(scaler, settings)
	snapshot.Live, snapshot.Probe, snapshot.Followed = true, evidence.Probe, evidence.HasRecord
	unwatched := scaler.Target().Name != "" && i.inventory.workloadCache(scaler) == nil
	if unwatched {
		snapshot.Workload, snapshot.Target = i.readWorkload(ctx, scaler.Namespace, scaler.Target())
	}
	again := kube.Soonest(i.investigate(ctx, snapshot, evidence.Asked), max(snapshot.TooLongAt().Sub(settings.Now), 0))
	report := rules.Check(snapshot)
	if slices.ContainsFunc(report.Findings, rules.Finding.Ages) {
		again = kube.Soonest(again, refreshEvery)
	}
	return Inspection{Report: report, Unwatched: unwatched, Again: again}
}

const (
	// investigateEvery is how often the cause of something that is wrong is read again.
	investigateEvery = 30 * time.Second
	// refreshEvery is how often a finding's numbers are brought up to date.
	refreshEvery = 5 * time.Minute
)

// investigate adds the causes of what the caches show to be wrong, and says when to look again.
// For a ScaledObject with nothing wrong, it makes no request. A ScaledJob's Jobs are not cached, so it reads those while there are any.
func (i *Inspector) investigate(ctx context.Context, snapshot *rules.Snapshot, asked bool) (again time.Duration) {
	scaler := snapshot.Scaler
	snapshot.Steps = i.inventory.History(scaler, snapshot.Now.Add(-time.Hour)).Steps
	snapshot.ShortSince, _ = i.inventory.notes.of(keyOf(scaler))
	snapshot.Causes, _ = i.snapshots.causes(ctx, snapshot.Signs(), asked) // the start-up check names a right that is missing
	jobs := ptr.Deref(snapshot.Jobs, keda.Jobs{})
	if snapshot.Signs().NeedsFailure() || snapshot.Outage != "" || snapshot.Signs().HPA.LacksResourceMetrics() || jobs != (keda.Jobs{}) ||
		scaler.Kind == keda.ScaledJob && scaler.Is(keda.ConditionActive) && !scaler.Stopped() {
		again = investigateEvery
	}
	switch at := snapshot.NeedsStuckAt(); {
	case snapshot.Workload == nil:
		return again
	case asked && (!at.IsZero() || i.inventory.workloadCache(scaler) == nil):
	case at.IsZero():
		return again
	case at.After(snapshot.Now):
		return kube.Soonest(again, at.Sub(snapshot.Now))
	}
	wanted, pods := snapshot.Workload.Count.Replicas, &explain.Pods{Ready: snapshot.Workload.Ready, Stuck: snapshot.Workload.Failure}
	if pods.Stuck == "" {
		if seen, err := i.live.Observe(ctx, i.inventory.RefOf(scaler)); err == nil {
			pods, _ = i.snapshots.Pods(ctx, seen) // a cause that cannot be read is no finding
		}
	}
	if pods != nil && pods.Stuck != "" && pods.Ready < wanted {
		snapshot.Stuck = fmt.Sprintf("%d wanted, %d ready: %s", wanted, pods.Ready, pods.Stuck)
	}
	return investigateEvery
}

func (i *Inspector) inspectHPA(ctx context.Context, object api.ObjectRef, version keda.Version) Inspection {
	hpa := i.inventory.hpas.Get(object.Namespace, object.Name)
	if hpa == nil || !hasCustomTarget(hpa) {
		return Inspection{Gone: hpa == nil}
	}
	_, err := i.live.Resource(ctx, cmp.Or(hpa.Target.APIVersion, "apps/v1"), hpa.Target.Kind)
	neighbours := len(i.inventory.scalers[keda.ScaledObject].With(inKey(hpa.Namespace)))
	return Inspection{Report: rules.CheckHPA(hpa, presenceOf(err), neighbours, version), Unwatched: true}
}

// readWorkload reads a workload that is not watched: whole if the bot may, or else only that it can be scaled.
func (i *Inspector) readWorkload(ctx context.Context, namespace string, target keda.ScaleTarget) (*rules.Workload, rules.Presence) {
	switch whole, err := i.live.Workload(ctx, namespace, target); {
	case errors.Is(err, k8s.ErrNoKind) && k8s.NeedsNoDiscovery(target.Kind):
		return nil, rules.Absent
	case whole == nil:
		return nil, presenceOf(err)
	default:
		return i.inventory.slim.workload(&whole.Metadata, whole.Spec.Replicas, &whole.Spec.Template), rules.Present
	}
}

func presenceOf(err error) rules.Presence {
	switch {
	case err == nil:
		return rules.Present
	case errors.Is(err, k8s.ErrNoKind):
		return rules.KindAbsent
	case apierrors.IsNotFound(err):
		return rules.Absent
	}
	return rules.Unknown
}

// CountOwners says who sets the count of an object's workload, as far as the bot may see.
func (i *Inspector) CountOwners(ctx context.Context, scaler *keda.Scaler) rules.Count {
	if scaler.Kind != keda.ScaledObject {
		return rules.Count{}
	}
	if count := i.inventory.WatchedCount(scaler); count != nil {
		_, declarer := i.inventory.notes.of(keyOf(scaler))
		return rules.Count{Replicas: count.Replicas, Manager: count.Manager, Declarer: cmp.Or(count.Declarer, declarer)}
	}
	if workload, _ := i.readWorkload(ctx, scaler.Namespace, scaler.Target()); workload != nil {
		return workload.Count
	}
	return rules.Count{}
}
