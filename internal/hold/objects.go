package hold

import (
	"context"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/k8s"
)

// objects reads and writes autoscalers, in whichever cluster they are.
type objects struct {
	fleet   fleet.Fleet
	writers fleet.Writers
}

func (o objects) reach(object api.ObjectRef) (*fleet.Cluster, error) {
	cluster, err := o.fleet.Get(object.Cluster)
	if err != nil {
		return nil, err
	}
	return cluster, cluster.Health.Usable()
}

func (o objects) observe(ctx context.Context, object api.ObjectRef) (*k8s.Observation, error) {
	cluster, err := o.reach(object)
	if err != nil {
		return nil, err
	}
	seen, err := cluster.Live.Observe(ctx, object)
	return seen, cluster.Health.Explain(err)
}

func (o objects) annotations(ctx context.Context, object api.ObjectRef) (map[string]string, error) {
	cluster, err := o.reach(object)
	if err != nil {
		return nil, err
	}
	scaler, err := cluster.Live.Scaler(ctx, object)
	if err != nil {
		return nil, err
	}
	return scaler.HoldAnnotations(), nil
}

func (o objects) change(ctx context.Context, change k8s.Change) error {
	if _, err := o.reach(change.Object); err != nil {
		return err
	}
	return o.writers[change.Object.Cluster].Apply(ctx, change)
}

// cached returns nil for an object that is not in the inventory, or has been re-created.
func (o objects) cached(object api.ObjectRef) (*fleet.Cluster, *keda.Scaler) {
	cluster := o.fleet[object.Cluster]
	if cluster == nil {
		return nil, nil
	}
	if scaler := cluster.Inventory.Scaler(object); scaler != nil && scaler.UID == object.UID {
		return cluster, scaler
	}
	return cluster, nil
}

// fingerprint changes whenever the caches show something new that bears on whether a change has taken effect.
func (o objects) fingerprint(object api.ObjectRef) string {
	cluster, scaler := o.cached(object)
	if scaler == nil {
		return "gone"
	}
	return cluster.Inventory.Fingerprint(scaler)
}

// drift says how a hold that has a record has been disturbed, or returns nil.
func (o objects) drift(ctx context.Context, one Standing, seen *k8s.Observation) *api.Drift {
	switch {
	case one.record == nil:
		return nil
	case !one.Pause.Hold.Same(&one.record.Spec.Hold):
		return &api.Drift{Hold: &one.Pause.Hold, Manager: one.Pause.Manager}
	case one.Held == nil || seen.Replicas == nil || *seen.Replicas == *one.Held:
		return nil
	}
	object, drift := one.record.Spec.Object, &api.Drift{Replicas: seen.Replicas}
	if count := o.fleet[object.Cluster].Inspector.CountOwners(ctx, seen.Scaler); count.Replicas == *seen.Replicas {
		drift.Manager = count.Manager
	}
	return drift
}

// outsider drops our own field manager, which is what is left when someone removes an annotation.
func outsider(manager string) string {
	if manager == keda.FieldManager {
		return ""
	}
	return manager
}

// heldCount is the count that a pause was seen to hold, or nil. result may be nil.
func heldCount(record *api.Pause, result *api.Result) *int32 {
	if result == nil || result.State != api.StateConfirmed || result.Overridden || !holdsCount(record.Spec.Object.Kind, &record.Spec.Hold) {
		return nil
	}
	return result.Replicas
}

// outage says why a workload would not follow its load once it is resumed, or is empty.
func (o objects) outage(ctx context.Context, object api.ObjectRef, seen *k8s.Observation) string {
	switch o.fleet[object.Cluster].Outages.Of(ctx, seen.Scaler, nil, true) {
	case rules.AdapterDown:
		return "KEDA's metrics adapter does not answer, so it will not follow its load until that is back."
	case rules.ForeignAdapter:
		return "Another adapter than KEDA's serves the external metrics API, so it will not follow its load until that is mended."
	case rules.MetricsServerDown: // only an HPA that has reported shows that
	case rules.OperatorDown:
		return "KEDA's operator does not answer, so it will not follow its load until that is back."
	}
	return ""
}

// resumer is empty unless a terminal has ended a hold since some time. ended is the Operation that the hold's notes named.
func (o objects) resumer(ctx context.Context, object api.ObjectRef, ended string, since time.Time) string {
	return api.Clip(o.fleet[object.Cluster].Live.Resumer(ctx, object, ended, since), longestName)
}
