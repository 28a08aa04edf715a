package test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kedabot/kedabot/internal/sandbox"
	"github.com/kedabot/kedabot/internal/sandbox/process"
)

// releases has a folder of recordings for each release that is pinned.
const releases = "testdata/releases"

// packedField finds an Operation's spec.packed, which is gzipped JSON in base64.
var packedField = regexp.MustCompile(`"packed": ?("[^"]+")`)

// recording is what a released binary left behind in one situation. It uses none of the product's types, which may change.
type recording struct {
	// At is when the bot had stopped.
	At time.Time `json:"at"`
	// Namespace held the ScaledObjects, and Channel could do everything there.
	Namespace string `json:"namespace"`
	Channel   string `json:"channel"`
	// Validator is the address of the example validator, if that ran.
	Validator     string           `json:"validator,omitempty"`
	Config        string           `json:"config,omitempty"`
	ScaledObjects []recordedScaler `json:"scaledObjects,omitempty"`
	// Records are as the API server returned them, less their managedFields.
	Records  []json.RawMessage `json:"records"`
	Messages []message         `json:"messages,omitempty"`
}

// recordedScaler is a ScaledObject and its Deployment.
type recordedScaler struct {
	Name     string `json:"name"`
	UID      string `json:"uid"`
	Replicas int32  `json:"replicas"`
	Min      int32  `json:"min"`
	Max      int32  `json:"max"`
	CPU      int    `json:"cpu,omitempty"`
	// Pods counts those that were ready, in a situation that has any.
	Pods        int               `json:"pods,omitempty"`
	Annotations byManager[string] `json:"annotations,omitempty"`
	// Bounds are the fields of the spec that no longer held Min and Max.
	Bounds byManager[int32] `json:"bounds,omitempty"`
}

// byManager groups fields by their field manager, by which the bot tells its own writes from those of others.
type byManager[T string | int32] map[string]map[string]T

// runPods plays the controllers and the kubelet, which leave an app with so many ready Pods.
func (w *world) runPods(app sandbox.App, count int) {
	w.Helper()
	ready := []byte(`{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}`)
	for i := range count {
		name := fmt.Sprint(app.Name, "-", i)
		w.apply(sandbox.Pod(app.Name, name))
		_, err := w.box.Client.CoreV1().Pods(w.ns).Patch(w.Context(), name, types.MergePatchType, ready, metav1.PatchOptions{}, "status")
		require.NoError(w, err)
	}
	require.NoError(w, w.workload(app).Report(w.Context(), count, count, "null"))
}

// serveExampleValidator runs the example validator, and returns its address.
func (w *world) serveExampleValidator() string {
	w.Helper()
	free, err := process.FreeAddresses(w.Context(), 1)
	require.NoError(w, err)
	w.runExampleValidator(free[0])
	return free[0]
}
