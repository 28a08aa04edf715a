package test

import (
	"encoding/json"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/sandbox/process"
)

// releases has a folder of recordings for each release that is pinned.
const releases = "testdata/releases"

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
	// Annotations are grouped by their field manager, by which the bot tells its own writes from those of others.
	Annotations map[string]map[string]string `json:"annotations,omitempty"`
}

// serveExampleValidator runs the example validator, and returns its address.
func (w *world) serveExampleValidator() string {
	w.Helper()
	free, err := process.FreeAddresses(w.Context(), 1)
	require.NoError(w, err)
	w.runExampleValidator(free[0])
	return free[0]
}
