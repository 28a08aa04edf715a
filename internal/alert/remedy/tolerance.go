package remedy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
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
	Bands []rules.Band
	// Live is the tolerance on its HPA, Set the one on the ScaledObject, and Default the cluster's.
	Live, Set keda.Tolerance
	Default   float64
	HasHPA    bool
	// Replicas is the count now, or zero if that is not known.
	Replicas int32
}

// ThresholdsOf reads them from the caches.
func ThresholdsOf(cluster *fleet.Cluster, scaler *keda.Scaler, settings *config.File) Thresholds {
	hpa := cluster.Inventory.OwnHPA(scaler)
	thresholds := Thresholds{
		Bands: rules.Bands(scaler, hpa), Default: float64(settings.DefaultTolerance), Set: scaler.Tolerance(), HasHPA: hpa != nil,
	}
	if hpa != nil {
		thresholds.Live, thresholds.Replicas = hpa.Tolerance, hpa.Desired
	}
	if count := cluster.Inventory.WatchedCount(scaler); count != nil {
		thresholds.Replicas = count.Replicas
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
