//go:build e2e

package test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
)

func TestAdmissionOfScaledObjects(t *testing.T) {
	w := withoutKEDAsWebhook(t)
	w.apply(scaledObject("legacy", "legacy", cpuOnly+fallback))
	w.apply(sandbox.HPA("handover", "handover", ""))
	w.guarded("{mode: deny}")
	scalers := w.keda().Scalers(keda.ScaledObject, w.ns)

	_, err := w.try(scaledObject("api", "api", cpuOnly+fallback))
	require.ErrorContains(t, err, "fallback-unsupported")
	_, err = scalers.Get(t.Context(), "api", metav1.GetOptions{})
	require.True(t, apierrors.IsNotFound(err), "it is absent")
	w.posted("tried to create", "api", "fallback-unsupported")

	warnings, err := w.try(scaledObject("web", "web", cpuOnly))
	require.NoError(t, err)
	assert.Contains(t, warnings, "target-missing")
	before := w.scaler(keda.ScaledObject, "web").Spec
	_, err = w.try(scaledObject("web", "web", cpuOnly+fallback))
	require.ErrorContains(t, err, "fallback-unsupported")
	assert.Equal(t, before, w.scaler(keda.ScaledObject, "web").Spec, "it is unchanged")
	w.posted("tried to update", "web")

	_, err = w.try(scaledObject("twin", "checkout", cpuOnly), metav1.DryRunAll)
	assert.ErrorContains(t, err, "duplicate-scaler")
	_, err = w.try(strings.Replace(sandbox.ScaledJob("jobs", 5), "spec: {", "spec: {minReplicaCount: 9, ", 1), metav1.DryRunAll)
	assert.ErrorContains(t, err, "replica-bounds")
	transfer := scaledObject("handover", "handover", cpuOnly+", advanced: {horizontalPodAutoscalerConfig: {name: handover}}")
	_, err = w.try(transfer, metav1.DryRunAll)
	assert.ErrorContains(t, err, "hpa-conflict")
	_, err = w.try(strings.Replace(transfer, "{name: handover}", "{name: handover, annotations: {"+keda.TransferOwnership+`: "true"}}`, 1),
		metav1.DryRunAll)
	assert.NoError(t, err)

	// What was broken before can still be paused, mended in part, and deleted.
	w.annotate("legacy", keda.PausedReplicas, `"1"`)
	w.patch("legacy", `{"metadata":{"finalizers":null}}`)
	warnings, err = w.try(scaledObject("legacy", "legacy", cpuOnly+fallback+", maxReplicaCount: 30"))
	assert.NoError(t, err)
	assert.Contains(t, warnings, "fallback-unsupported")
	assert.NoError(t, scalers.Delete(t.Context(), "legacy", metav1.DeleteOptions{}))
}
