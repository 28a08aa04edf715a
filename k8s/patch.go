package k8s

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
)

// holdPatch applies only to that version of the object.
func holdPatch(change Change, scaler *keda.Scaler, version keda.Version) ([]byte, error) {
	var patch struct {
		Metadata struct {
			UID             types.UID          `json:"uid"`
			ResourceVersion string             `json:"resourceVersion"`
			Annotations     map[string]*string `json:"annotations"`
		} `json:"metadata"`
		Spec map[string]*int32 `json:"spec,omitempty"`
	}
	annotations, spec := keda.LimitPatch(scaler, keda.LimitOf(change.To), change.NewLimit)
	patch.Spec = spec
	patch.Metadata.UID, patch.Metadata.ResourceVersion, patch.Metadata.Annotations = scaler.UID, scaler.ResourceVersion, annotations
	for _, key := range slices.Concat(keda.PauseKeys(), api.PauseKeys()) {
		if value, wanted := change.To[key]; wanted {
			annotations[key] = &value
		} else if _, present := change.From[key]; present && mustSwitchOff(key, version) {
			annotations[key] = new("false")
		} else if present {
			annotations[key] = nil
		}
	}
	return json.Marshal(patch)
}

// Disown gives up the fields of the spec that kedabot has written, but for those of a limit that is in force.
// Apply tries this too. It takes a write of its own, since the API server credits every changed field to its writer.
func (w *Writer) Disown(ctx context.Context, object api.ObjectRef) error {
	return retry.RetryOnConflict(kube.Contended(), func() error {
		scaler, err := w.reader.Scaler(ctx, object)
		if err != nil {
			return err
		}
		patch, err := keda.DisownPatch(scaler)
		if patch == nil {
			return err
		}
		if _, err := w.patch(ctx, object, patch, false); err != nil {
			return fmt.Errorf("give up the fields of %s %s: %w", object.Kind, object.Path(), err)
		}
		return nil
	})
}
