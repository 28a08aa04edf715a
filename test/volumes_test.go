package test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/sandbox"
)

func TestTheVolumesThatAreNamedAreThoseThatGo(t *testing.T) {
	w := newWorldApart(t, sandbox.Options{Autoscaling: true})
	w.deploy(sandbox.App{Name: "db", Kind: "StatefulSet", Replicas: 3, Min: 3, Max: 5, WorkloadSpec: `podManagementPolicy: Parallel,
  ordinals: {start: 1}, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`})
	w.start()
	// Only Kubernetes' own controller makes and deletes claims.
	awaitClaims := func(want ...string) {
		w.eventually("the claims that are kept", func() bool {
			claims, err := w.box.Client.CoreV1().PersistentVolumeClaims(w.ns).List(t.Context(), metav1.ListOptions{})
			require.NoError(t, err)
			var kept []string
			for _, claim := range claims.Items {
				if claim.DeletionTimestamp == nil {
					kept = append(kept, claim.Name)
				}
			}
			return !w.box.RealKEDA || assert.ObjectsAreEqual(want, kept)
		})
	}
	awaitClaims("data-db-1", "data-db-2", "data-db-3")

	const lost = "deletes 2 volumes, with their data: data-db-2, data-db-3."
	w.ask("pause db at 1", "Please confirm", lost)
	assert.Regexp(t, `(?s)--yes.*`+lost, w.shell(1, "pause db --replicas 1"))
	reader := " --as reader --as-group " + groupOf(w.viewers)
	assert.Contains(t, w.shell(1, "pause db --replicas 1"+reader), "I do not know whether this deletes volumes")
	assert.Empty(t, w.holds("db"))

	w.shell(0, "pause db --replicas 1 --yes")
	awaitClaims("data-db-1")
}
