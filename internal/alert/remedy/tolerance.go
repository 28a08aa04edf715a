package remedy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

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

// toleranceWithin is how long KEDA gets to copy a tolerance. Nothing else tells a dropped field from a slow operator.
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
	hpa := cluster.OwnHPA(scaler)
	thresholds := Thresholds{
		Bands: rules.Bands(scaler, hpa), Default: float64(settings.DefaultTolerance), Set: toleranceOf(scaler), HasHPA: hpa != nil,
	}
	if hpa != nil {
		thresholds.Live, thresholds.Replicas = hpa.Tolerance, hpa.Desired
	}
	if count := cluster.WatchedCount(scaler); count != nil {
		thresholds.Replicas = count.Replicas
	}
	return thresholds
}

func toleranceOf(scaler *keda.Scaler) keda.Tolerance {
	return keda.ToleranceOf(scaler.Spec.Advanced.HPA.Behavior)
}

// Tolerances is the edit.Writer that sets a ScaledObject's tolerance.
type Tolerances struct{ Fleet fleet.Fleet }

// Write implements edit.Writer. It waits for the HPA to show the tolerance, and takes it off again if that does not happen.
func (t Tolerances) Write(ctx context.Context, op *api.Operation, _ int) error {
	change := op.Spec.Edit.Tolerance
	cluster, from, to := t.Fleet[change.Object.Cluster], keda.Tolerance(change.From), keda.Tolerance(change.To)
	stored, err := patchTolerance(ctx, cluster, change.Object, from, to)
	if err != nil {
		return err
	}
	// A tolerance has no end at which to give the field up, and the next deploy must be free to set it.
	defer func() { _ = disown(ctx, cluster, change.Object) }() // the tolerance stands without that, and any later hold tries again
	shown := func(context.Context) (bool, error) { return hpaShows(cluster, change.Object, to), nil }
	if stored.Equal(to) && wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, toleranceWithin, true, shown) == nil {
		return nil
	}
	if _, err := patchTolerance(ctx, cluster, change.Object, stored, from); err != nil {
		return fmt.Errorf("%w: the HPA does not show the tolerance, and taking it off the ScaledObject failed: %s", kube.ErrUnclear, err.Error())
	}
	return ErrToleranceDropped
}

func disown(ctx context.Context, cluster *fleet.Cluster, object api.ObjectRef) error {
	return cluster.Disown(ctx, k8s.Ref{Kind: object.Kind, Namespace: object.Namespace, Name: object.Name, UID: object.UID})
}

func hpaShows(cluster *fleet.Cluster, object api.ObjectRef, tolerance keda.Tolerance) bool {
	scaler := cluster.Scaler(object)
	if scaler == nil {
		return false
	}
	hpa := cluster.OwnHPA(scaler)
	return hpa != nil && hpa.Tolerance.Equal(tolerance)
}

// Look implements edit.Writer. It goes by the ScaledObject, and the announcement says whether the HPA has followed.
func (t Tolerances) Look(ctx context.Context, op *api.Operation, _ int) (api.EditState, error) {
	change := op.Spec.Edit.Tolerance
	cluster, err := t.Fleet.Get(change.Object.Cluster)
	if err != nil {
		return "", err
	}
	var scaler keda.Scaler
	switch err := cluster.Clients.GetJSON(ctx, fleet.ScalerPath(change.Object), &scaler); {
	case err != nil && !apierrors.IsNotFound(err):
		return "", err
	case scaler.UID != change.Object.UID:
	case toleranceOf(&scaler).Equal(keda.Tolerance(change.To)):
		_ = disown(ctx, cluster, change.Object) // as in Write, which a crash has cut short
		return api.EditMade, nil
	case toleranceOf(&scaler).Equal(keda.Tolerance(change.From)):
		return api.EditPending, nil
	}
	return api.EditUnknown, nil
}

// patchTolerance writes only if the tolerance is still from, and returns what the API server kept.
func patchTolerance(ctx context.Context, cluster *fleet.Cluster, object api.ObjectRef, from, to keda.Tolerance) (keda.Tolerance, error) {
	address := fleet.ScalerPath(object)
	var stored keda.Scaler
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var before json.RawMessage
		if err := cluster.Clients.GetJSON(ctx, address, &before); err != nil {
			return err
		}
		var found keda.Scaler
		if err := json.Unmarshal(before, &found); err != nil {
			return err
		}
		if found.UID != object.UID || !toleranceOf(&found).Equal(from) {
			return errors.New("someone else has just changed it")
		}
		patch, err := tolerancePatch(before, to)
		if err != nil {
			return err
		}
		result := cluster.Clients.Discovery.RESTClient().Patch(types.MergePatchType).AbsPath(address).
			Param("fieldManager", keda.FieldManager).SetHeader("Accept", runtime.ContentTypeJSON).Body(patch).Do(ctx)
		if err := result.Error(); err != nil {
			return keda.PrivateOf(before).HideIn(kube.WriteError(err))
		}
		after, _ := result.Raw() // its error is the one above
		return kube.WriteError(json.Unmarshal(after, &stored))
	})
	return toleranceOf(&stored), err
}
