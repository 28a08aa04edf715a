package k8s

import (
	"context"
	"encoding/json"
	"errors"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
)

// SetTolerance writes only if the tolerance is still from, and returns what the API server kept.
func (w *Writer) SetTolerance(ctx context.Context, object api.ObjectRef, from, to keda.Tolerance) (kept keda.Tolerance, _ error) {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		before, err := w.reader.Whole(ctx, object)
		if err != nil {
			return err
		}
		var found keda.Scaler
		if err := json.Unmarshal(before, &found); err != nil {
			return err
		}
		if found.UID != object.UID || !found.Tolerance().Equal(from) {
			return errors.New("someone else has just changed it")
		}
		patch, err := tolerancePatch(before, to)
		if err != nil {
			return err
		}
		stored, err := w.patch(ctx, object, patch, false)
		if err != nil {
			return keda.PrivateOf(before).HideIn(kube.WriteError(err))
		}
		kept = stored.Tolerance()
		return nil
	})
	return kept, err
}

// tolerancePatch is a merge patch that holds only for the version of the object that it was made from.
func tolerancePatch(object json.RawMessage, to keda.Tolerance) ([]byte, error) {
	var found unstructured.Unstructured
	if err := found.UnmarshalJSON(object); err != nil {
		return nil, err
	}
	wanted := found.DeepCopy()
	for direction, value := range map[string]*resource.Quantity{"scaleUp": to.Up, "scaleDown": to.Down} {
		field := []string{"spec", "advanced", "horizontalPodAutoscalerConfig", "behavior", direction, "tolerance"}
		if value == nil {
			removeField(wanted, field)
		} else if err := unstructured.SetNestedField(wanted.Object, value.String(), field...); err != nil {
			return nil, err
		}
	}
	found.SetResourceVersion("") // a version that is missing from the original ends up in the patch
	before, beforeErr := found.MarshalJSON()
	after, afterErr := wanted.MarshalJSON()
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(before, after)
}

// removeField also removes the parents that this leaves empty.
func removeField(object *unstructured.Unstructured, field []string) {
	for ; len(field) > 1; field = field[:len(field)-1] {
		unstructured.RemoveNestedField(object.Object, field...)
		if siblings, _, _ := unstructured.NestedMap(object.Object, field[:len(field)-1]...); len(siblings) > 0 {
			return
		}
	}
}
