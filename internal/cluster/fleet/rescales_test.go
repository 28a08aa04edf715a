package fleet

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/keda"
)

func TestAHoldAccountsOnlyForTheStepThatItForces(t *testing.T) {
	under := func(annotations map[string]string, low, high int32) *keda.Scaler {
		return &keda.Scaler{
			TypeMeta: metav1.TypeMeta{Kind: keda.ScaledObject}, ObjectMeta: metav1.ObjectMeta{Annotations: annotations},
			Spec: keda.Spec{MinReplicaCount: &low, MaxReplicaCount: &high},
		}
	}
	free, paused := under(nil, 0, 20), under(map[string]string{keda.PausedReplicas: "3"}, 0, 20)
	for name, c := range map[string]struct {
		before, after *keda.Scaler
		to            int32
		moves         bool
	}{
		"a pause at a count": {free, paused, 3, true},
		"its end":            {paused, free, -1, true},
		"a floor":            {free, under(nil, 5, 20), 5, true},
		"a cap":              {free, under(nil, 0, 8), 8, true},
		"a one-way pause":    {free, under(map[string]string{keda.PausedScaleOut: "true"}, 0, 20), 20, false},
	} {
		to, moves := movedByHold(c.before, c.after)
		assert.Equal(t, c.moves, moves, name)
		assert.Equal(t, c.to, to, name)
	}
}
