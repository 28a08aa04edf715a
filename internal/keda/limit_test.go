package keda_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

func bounded(spec, annotation string) *keda.Scaler {
	bounds := bounds(spec)
	scaler := &keda.Scaler{Spec: keda.Spec{MinReplicaCount: bounds.Min, MaxReplicaCount: bounds.Max}}
	scaler.Kind, scaler.Annotations = keda.ScaledObject, map[string]string{keda.Limit: annotation}
	return scaler
}

func TestFromOneLimitToTheNext(t *testing.T) {
	for name, c := range map[string]struct{ spec, annotation, inForce, next, patch, written string }{
		"a first limit":        {"min=2, max=20", "", "", "min=9", `{"minReplicaCount":9}`, "min=9 (was 2)"},
		"on an unset field":    {"min=2", "", "", "max=30", `{"maxReplicaCount":30}`, "max=30 (was unset)"},
		"to the value it has":  {"min=2", "", "", "min=2", `{}`, "min=2 (was 2)"},
		"the end":              {"min=9, max=20", "min=9 (was 2)", "min=9", "", `{"minReplicaCount":2}`, ""},
		"the end unsets":       {"max=30", "max=30 (was unset)", "max=30", "", `{"maxReplicaCount":null}`, ""},
		"zero is not unset":    {"min=3", "min=3 (was 0)", "min=3", "", `{"minReplicaCount":0}`, ""},
		"a second limit":       {"max=30", "max=30 (was 20)", "max=30", "max=40", `{"maxReplicaCount":40}`, "max=40 (was 20)"},
		"another's field":      {"min=4, max=30", "min=9 (was 2), max=30 (was 20)", "max=30", "", `{"maxReplicaCount":20}`, ""},
		"over another's field": {"max=25", "max=30 (was 20)", "", "max=40", `{"maxReplicaCount":40}`, "max=40 (was 25)"},
		"no longer fits":       {"min=25, max=30", "max=30 (was 20)", "max=30", "", `{}`, ""},
		"with no way back":     {"max=30", "max=30", "", "", `{}`, ""},
		"unreadable":           {"max=30", "max=99999999999 (was 1), lots", "", "", `{}`, ""},
	} {
		scaler, next := bounded(c.spec, c.annotation), bounds(c.next)
		assert.Equal(t, c.inForce, scaler.Limit().String(), name)
		_, spec := keda.LimitPatch(scaler, next, true)
		patch, err := json.Marshal(spec)
		require.NoError(t, err)
		assert.JSONEq(t, c.patch, string(patch), name)
		assert.Equal(t, c.written, keda.LimitAnnotation(scaler, next), name)
		assert.Equal(t, name == "no longer fits", scaler.KeepsLimit(), name)
	}
}

func TestOnlyTheFieldsOfALimitInForceStayOurs(t *testing.T) {
	const other = `{"f:spec":{"f:triggers":{}}}`
	for _, c := range []struct{ annotation, owned, kept string }{
		{"", `{"f:metadata":{},"f:spec":{"f:maxReplicaCount":{}}}`, `{"f:metadata":{}}`},
		{"max=30 (was 9)", `{"f:spec":{"f:advanced":{},"f:maxReplicaCount":{}}}`, `{"f:spec":{"f:maxReplicaCount":{}}}`},
		{"max=30 (was 9)", `{"f:spec":{"f:maxReplicaCount":{}}}`, ""},
		{"", `{"f:metadata":{}}`, ""},
	} {
		scaler := bounded("max=30", c.annotation)
		scaler.ResourceVersion, scaler.ManagedFields = "7", []metav1.ManagedFieldsEntry{
			{Manager: "helm", FieldsV1: metav1.NewFieldsV1(other)}, {Manager: keda.FieldManager, FieldsV1: metav1.NewFieldsV1(c.owned)},
		}
		patch, err := keda.DisownPatch(scaler)
		require.NoError(t, err)
		if c.kept == "" {
			assert.Nil(t, patch, c.owned)
			continue
		}
		var after metav1.PartialObjectMetadata
		require.NoError(t, json.Unmarshal(patch, &after))
		assert.Equal(t, "7", after.ResourceVersion, "the list is replaced whole, so it must not be stale")
		assert.JSONEq(t, other, string(after.ManagedFields[0].FieldsV1.GetRawBytes()))
		assert.JSONEq(t, c.kept, string(after.ManagedFields[1].FieldsV1.GetRawBytes()))
	}
}

func bounds(text string) api.Bounds { return keda.LimitOf(map[string]string{keda.Limit: text}) }
