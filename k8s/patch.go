package k8s

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
)

// holdPatch takes the object as it is now, which only a change from or to a limit needs. Otherwise that may be nil.
func holdPatch(change Change, scaler *keda.Scaler) ([]byte, error) {
	var patch struct {
		Metadata struct {
			UID             types.UID          `json:"uid"`
			ResourceVersion string             `json:"resourceVersion"`
			Annotations     map[string]*string `json:"annotations"`
		} `json:"metadata"`
		Spec map[string]*int32 `json:"spec,omitempty"`
	}
	annotations := map[string]*string{}
	patch.Metadata.UID, patch.Metadata.ResourceVersion, patch.Metadata.Annotations = change.UID, change.Version, annotations
	for _, key := range pauseKeys() {
		if value, wanted := change.To[key]; wanted {
			annotations[key] = &value
		} else if _, present := change.From[key]; present && change.mustSwitchOff(key) {
			annotations[key] = new("false")
		} else if present {
			annotations[key] = nil
		}
	}
	limit := keda.LimitOf(change.To)
	if scaler != nil && (!limit.IsZero() || scaler.Annotations[keda.Limit] != "") {
		annotations[keda.Limit], patch.Spec = nil, keda.SpecPatch(scaler, limit)
		if !limit.IsZero() {
			annotations[keda.Limit] = new(keda.LimitAnnotation(scaler, limit))
		}
	}
	return json.Marshal(patch)
}

// Disown gives up the fields of the spec that kedabot has written, but for those of a limit that is in force.
// Apply tries this too. It takes a write of its own, since the API server credits every changed field to its writer.
func (c *Cluster) Disown(ctx context.Context, ref Ref) error {
	return retry.RetryOnConflict(kube.Contended(), func() error {
		scaler, err := c.get(ctx, ref)
		if err != nil {
			return err
		}
		patch, err := keda.DisownPatch(scaler)
		if patch == nil {
			return err
		}
		options := metav1.PatchOptions{FieldManager: keda.FieldManager}
		if _, err := c.keda.Scalers(ref.Kind, ref.Namespace).Patch(ctx, ref.Name, types.MergePatchType, patch, options); err != nil {
			return fmt.Errorf("give up the fields of %s %s/%s: %w", ref.Kind, ref.Namespace, ref.Name, err)
		}
		return nil
	})
}
