package test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
)

// deployPolitely is a server-side apply of an app's ScaledObject that forces no conflict, as Helm's does.
func (w *world) deployPolitely(app sandbox.App) error {
	_, manifest, _ := strings.Cut(app.Manifests(), "---")
	_, err := w.keda().Scalers(keda.ScaledObject, w.ns).Patch(w.Context(), app.Name, types.ApplyPatchType, []byte(manifest),
		metav1.PatchOptions{FieldManager: "sandbox"})
	return err
}

func (w *world) bounds(kind, name string) string { return w.scaler(kind, name).Bounds().String() }

func TestADeployWorksAfterALimit(t *testing.T) {
	w := newWorld(t)
	w.options.Config = "allowLimits: true"
	app := checkout()
	w.deploy(app)
	w.start()

	w.change("limit checkout min 7 max 30", "limited to 7–30")
	assert.EqualValues(t, 30, w.hpa("checkout").Spec.MaxReplicas)
	w.change("resume checkout", "with its own bounds", "between 2 and 20")
	app.Min, app.Max = 3, 25
	require.NoError(t, w.deployPolitely(app))
	assert.Equal(t, "min=3, max=25", w.bounds(keda.ScaledObject, "checkout"))
}

func TestADeployWorksAfterATolerance(t *testing.T) {
	w := newWorld(t)
	w.options.Config = "allowSpecChanges: true"
	app := busy()
	w.deploy(app)
	w.grant(groupOf(w.ops), "patch", "")
	w.start()
	if w.refusesTolerance("api") {
		return
	}
	w.change("tolerance api 2%", "to 2%")
	app.Spec = `advanced: {horizontalPodAutoscalerConfig: {behavior: {scaleUp: {tolerance: "0.05"}}}}`
	require.NoError(t, w.deployPolitely(app))
}

func TestASyncUndoesALimit(t *testing.T) {
	w := newWorld(t)
	w.options.Config = "allowLimits: true"
	w.deploy(checkout())
	sync := func() {
		_, manifest, _ := strings.Cut(checkout().Manifests(), "---")
		_, err := w.try(manifest)
		require.NoError(t, err)
	}
	sync()
	w.start()

	w.click(oncall, w.ask("limit checkout max 30", "Please confirm", "argocd-controller", "maxReplicaCount back"), "Limit anyway")
	w.posted("limited to at most 30")
	sync()
	lost := w.posted("no longer under your limit", "argocd-controller", "between 2 and 20")
	assert.Equal(t, []string{oncall}, lost.Notified)
	w.eventually("the notes to go", func() bool { return w.scaler(keda.ScaledObject, "checkout").Annotations[keda.Limit] == "" })
	assert.Equal(t, "min=2, max=20", w.bounds(keda.ScaledObject, "checkout"))
}
