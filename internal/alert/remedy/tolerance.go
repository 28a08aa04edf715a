package remedy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/diagnose/explain"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/k8s"
)

// ErrToleranceDropped means that the tolerance did not reach the HPA, and has been taken off the ScaledObject again.
var ErrToleranceDropped = errors.New("the tolerance did not reach the HPA, and was taken off again")

// toleranceWithin is how long KEDA gets to copy a tolerance. Only a time-out can distinguish a dropped field from a slow operator.
const toleranceWithin = 10 * time.Second

// Thresholds is where an autoscaler really starts to scale.
type Thresholds struct {
	// Points words that for each metric, and Targets has the metrics themselves, by the names that people use.
	Points  []string
	Targets []Target
	// Barred says why it does not scale in one direction or both, or is empty.
	Barred string
	// Live is the tolerance on its HPA, Set the one on the ScaledObject, and Default the cluster's.
	Live, Set keda.Tolerance
	Default   float64
	HasHPA    bool
}

// Target is a metric that an autoscaler steers by.
type Target struct {
	Name string
	keda.Metric
}

// ThresholdsOf reads them from a snapshot.
func ThresholdsOf(snapshot *explain.Snapshot) Thresholds {
	scaler, hpa := snapshot.Scaler, snapshot.HPA
	thresholds := Thresholds{
		Points: snapshot.Points(), Barred: snapshot.Barred(), Default: snapshot.Tolerance, Set: scaler.Tolerance(), HasHPA: hpa != nil,
	}
	if hpa != nil {
		thresholds.Live = hpa.Tolerance
	}
	for _, metric := range snapshot.Targets() {
		if scaler.TriggerOf(metric.ID).Type != "cron" {
			thresholds.Targets = append(thresholds.Targets, Target{scaler.NameOf(metric.ID), metric})
		}
	}
	return thresholds
}

// Tolerances is the request.Writer that sets a ScaledObject's tolerance.
type Tolerances struct {
	Fleet   fleet.Fleet
	Writers fleet.Writers
}

// Write implements request.Writer. It waits for the HPA to show the tolerance, and takes it off again if that does not happen.
func (t Tolerances) Write(ctx context.Context, op *api.Operation, _ int) error {
	change := op.Spec.Edit.Tolerance
	cluster, from, to := t.Fleet[change.Object.Cluster], keda.Tolerance(change.From), keda.Tolerance(change.To)
	writer := t.Writers[cluster.ID]
	stored, err := writer.SetTolerance(ctx, change.Object, from, to)
	if err != nil {
		return err
	}
	// Give up ownership of the field at once: a tolerance never expires, and the next deploy must be free to set it.
	defer func() { _ = writer.Disown(ctx, change.Object) }() // the tolerance is set either way, and any later hold retries this
	shown := func(context.Context) (bool, error) { return hpaShows(cluster, change.Object, to), nil }
	if stored.Equal(to) && wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, toleranceWithin, true, shown) == nil {
		return nil
	}
	if _, err := writer.SetTolerance(ctx, change.Object, stored, from); err != nil {
		return fmt.Errorf("%w: the HPA does not show the tolerance, and taking it off the ScaledObject failed: %s", kube.ErrUnclear, err.Error())
	}
	return ErrToleranceDropped
}

func hpaShows(cluster *fleet.Cluster, object api.ObjectRef, tolerance keda.Tolerance) bool {
	scaler := cluster.Inventory.Scaler(object)
	if scaler == nil {
		return false
	}
	hpa := cluster.Inventory.OwnHPA(scaler)
	return hpa != nil && hpa.Tolerance.Equal(tolerance)
}

// Look implements request.Writer. It checks only the ScaledObject. The announcement says whether the HPA has followed.
func (t Tolerances) Look(ctx context.Context, op *api.Operation, _ int) (api.EditState, error) {
	change := op.Spec.Edit.Tolerance
	cluster, err := t.Fleet.Get(change.Object.Cluster)
	if err != nil {
		return "", err
	}
	switch scaler, err := cluster.Live.Scaler(ctx, change.Object); {
	case errors.Is(err, k8s.ErrGone):
	case err != nil:
		return "", err
	case scaler.Tolerance().Equal(keda.Tolerance(change.To)):
		_ = t.Writers[cluster.ID].Disown(ctx, change.Object) // as in Write, which a crash has cut short
		return api.EditMade, nil
	case scaler.Tolerance().Equal(keda.Tolerance(change.From)):
		return api.EditPending, nil
	}
	return api.EditUnknown, nil
}
