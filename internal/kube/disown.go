package kube

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DisownPatch is a merge patch by which a field manager gives up its fields in an object's spec, except the top-level ones to keep.
// Until it does, a server-side apply of another value fails with a conflict. The patch is nil if there is nothing to give up.
func DisownPatch(object metav1.Object, manager string, keep []string) ([]byte, error) {
	entries, changed := slices.Clone(object.GetManagedFields()), false
	for i, entry := range entries {
		if entry.Manager != manager || !Owns(entry, "spec") {
			continue
		}
		var fields map[string]map[string]json.RawMessage
		if err := json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields); err != nil {
			return nil, fmt.Errorf("read the managed fields: %w", err)
		}
		spec := fields["f:spec"]
		owned := len(spec)
		maps.DeleteFunc(spec, func(key string, _ json.RawMessage) bool { return !slices.Contains(keep, strings.TrimPrefix(key, "f:")) })
		changed = changed || len(spec) < owned
		if len(spec) == 0 {
			delete(fields, "f:spec")
		}
		kept, _ := json.Marshal(fields) // it came from JSON
		entries[i].FieldsV1 = metav1.NewFieldsV1(string(kept))
	}
	if !changed {
		return nil, nil
	}
	return json.Marshal(metav1.PartialObjectMetadata{
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: object.GetResourceVersion(), ManagedFields: entries},
	})
}
