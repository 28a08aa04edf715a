//go:build e2e

package test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kedabot/kedabot/internal/sandbox"
	"github.com/kedabot/kedabot/internal/sandbox/cluster"
)

func TestOutdatedCRDsAreNamed(t *testing.T) {
	w := newWorldApart(t, sandbox.Options{})
	crds := w.box.Dynamic.Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io",
		Version: "v1", Resource: "customresourcedefinitions"})
	const drop = `[{"op":"remove","path":"/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/notify"}]`
	_, err := crds.Patch(t.Context(), "pauses.kedabot.dev", types.JSONPatchType, []byte(drop), metav1.PatchOptions{})
	require.NoError(t, err)
	w.refusesToStart("pauses.kedabot.dev is outdated (it lacks the field .spec.notify)", "kedabot crds | kubectl apply")

	current, err := exec.CommandContext(t.Context(), binary, "crds").Output()
	require.NoError(t, err)
	w.applyClusterWide(string(current))
	w.start()
}

func TestMissingCRDsAreNamed(t *testing.T) {
	w := newWorld(t)
	root, err := filepath.Abs("..")
	require.NoError(t, err)
	bare, err := cluster.Start(t.Context(), root, t.TempDir(), false)
	require.NoError(t, err)
	defer bare.Stop()

	w.options.Env = []string{"KUBECONFIG=" + bare.AdminKubeconfig()}
	w.refusesToStart("no CRD for scaledobjects.keda.sh or scaledjobs.keda.sh: install KEDA",
		"no CRD for operations.kedabot.dev or pauses.kedabot.dev or alerts.kedabot.dev")
	bare.Stop()
	w.refusesToStart("cannot use the Kubernetes API")
}
