package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

// ErrToleranceDropped means that the tolerance did not reach the HPA, and has been taken off the ScaledObject again.
var ErrToleranceDropped = errors.New("the tolerance was dropped")

// toleranceWithin is how long KEDA gets to copy a tolerance. Nothing else tells a dropped field from a slow operator.
const toleranceWithin = 10 * time.Second

// SetTolerance changes a ScaledObject's tolerance from what it has to what is wanted, and waits for its HPA to show that.
func (c *Cluster) SetTolerance(ctx context.Context, object api.ObjectRef, from, to keda.Tolerance) error {
	stored, err := c.patchTolerance(ctx, object, from, to)
	if err != nil {
		return err
	}
	shown := func(context.Context) (bool, error) {
		scaler := c.Scaler(object)
		if scaler == nil {
			return false, nil
		}
		hpa := c.OwnHPA(scaler)
		return hpa != nil && hpa.Tolerance.Equal(to), nil
	}
	if stored.Equal(to) && wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, toleranceWithin, true, shown) == nil {
		return nil
	}
	if _, err := c.patchTolerance(ctx, object, stored, from); err != nil {
		return fmt.Errorf("the HPA does not show the tolerance, and I could not take it off the ScaledObject again: %w", err)
	}
	return ErrToleranceDropped
}

// patchTolerance writes only if the tolerance is still from, and returns what the API server kept.
func (c *Cluster) patchTolerance(ctx context.Context, object api.ObjectRef, from, to keda.Tolerance) (keda.Tolerance, error) {
	address := ScalerPath(object)
	var scaler keda.Scaler
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var before json.RawMessage
		scaler = keda.Scaler{}
		if err := c.Clients.GetJSON(ctx, address, &before); err != nil {
			return err
		}
		if err := json.Unmarshal(before, &scaler); err != nil {
			return err
		}
		if scaler.UID != object.UID || !keda.ToleranceOf(scaler.Spec.Advanced.HPA.Behavior).Equal(from) {
			return errors.New("someone else has just changed it")
		}
		patch, err := tolerancePatch(before, to)
		if err != nil {
			return err
		}
		result := c.Clients.Discovery.RESTClient().Patch(types.MergePatchType).AbsPath(address).
			Param("fieldManager", keda.FieldManager).SetHeader("Accept", runtime.ContentTypeJSON).Body(patch).Do(ctx)
		if err := result.Error(); err != nil {
			return err
		}
		after, _ := result.Raw() // its error is the one above
		scaler = keda.Scaler{}
		return json.Unmarshal(after, &scaler)
	})
	return keda.ToleranceOf(scaler.Spec.Advanced.HPA.Behavior), err
}

// tolerancePatch is a merge patch that holds only for the version of the object that it was made from.
func tolerancePatch(object json.RawMessage, to keda.Tolerance) ([]byte, error) {
	wanted := object
	for direction, value := range map[string]*resource.Quantity{"scaleUp": to.Up, "scaleDown": to.Down} {
		var encoded json.RawMessage
		if value != nil {
			encoded = strconv.AppendQuote(nil, value.String())
		}
		var err error
		if wanted, err = withField(wanted, encoded, "spec", "advanced", "horizontalPodAutoscalerConfig", "behavior", direction, "tolerance"); err != nil {
			return nil, err
		}
	}
	// A version that is missing from the original ends up in the patch.
	unversioned, err := withField(object, nil, "metadata", "resourceVersion")
	if err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(unversioned, wanted)
}

// withField sets a nested field. A nil value removes it, and the parents that this leaves empty.
func withField(object, value json.RawMessage, keys ...string) (json.RawMessage, error) {
	if len(keys) == 0 {
		return value, nil
	}
	fields := map[string]json.RawMessage{}
	if object != nil {
		if err := json.Unmarshal(object, &fields); err != nil {
			return nil, err
		}
	}
	inner, err := withField(fields[keys[0]], value, keys[1:]...)
	if err != nil {
		return nil, err
	}
	if fields[keys[0]] = inner; inner == nil {
		delete(fields, keys[0])
	}
	if len(fields) == 0 {
		return nil, nil
	}
	return json.Marshal(fields)
}
