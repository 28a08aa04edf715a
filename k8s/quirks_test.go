package k8s

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

func TestAOneWayPauseIsSwitchedOffWhereItsRemovalIsMissed(t *testing.T) {
	for version, want := range map[string]*string{"2.18.1": new("false"), "unknown": new("false"), "2.18.2": nil} {
		encoded, err := holdPatch(Change{From: annotations("paused-scale-in=true")}, &keda.Scaler{}, keda.ParseVersion(version))
		require.NoError(t, err)
		var patch struct {
			Metadata struct{ Annotations map[string]*string }
		}
		require.NoError(t, json.Unmarshal(encoded, &patch))
		assert.Equal(t, map[string]*string{keda.PausedScaleIn: want}, patch.Metadata.Annotations, version)
	}
}

func TestARolloutsPodsAreThoseOfEveryRevision(t *testing.T) {
	for selector, want := range map[string]string{
		"app=a,rollouts-pod-template-hash=6f":        "app=a",
		"rollouts-pod-template-hash=6f,tier=web":     "tier=web",
		"app=a,rollouts-pod-template-hash=6f,tier=b": "app=a,tier=b",
		"rollouts-pod-template-hash=6f":              "rollouts-pod-template-hash=6f", // no selector would be every Pod
	} {
		assert.Equal(t, want, everyRevision.ReplaceAllString(selector, ""))
	}
}

func TestAControllerThatOwnsItIsNamed(t *testing.T) {
	seen := observed("", "", 3, func(o *Observation) {
		o.Scaler.OwnerReferences = []metav1.OwnerReference{{Kind: "InferenceService", Name: "model", Controller: new(true)}}
	})
	assert.Contains(t, seen.Forecast(&api.Hold{Mode: api.ModeCurrent}, keda.ParseVersion("2.20.2"), time.Now()).Contested, "InferenceService model")
	assert.Empty(t, seen.Forecast(nil, keda.ParseVersion("2.20.2"), time.Now()).Contested)
}
