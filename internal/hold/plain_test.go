package hold

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

func TestTheLinesForAPlainHPAAreValidAndCanBeUndone(t *testing.T) {
	hpa := keda.Plain(&metav1.ObjectMeta{Namespace: "shop", Name: "web"}, autoscalingv2.CrossVersionObjectReference{Kind: "Deployment", Name: "web"}, 2, 5)
	limit := func(bounds api.Bounds) *api.Hold { return &api.Hold{Mode: api.ModeLimit, Limit: bounds} }
	for want, hold := range map[string]*api.Hold{
		`{"maxReplicas":8,"minReplicas":8}`: limit(api.Bounds{Min: new(int32(8))}),
		`{"maxReplicas":1,"minReplicas":1}`: limit(api.Bounds{Max: new(int32(1))}),
		`{"minReplicas":1}`:                 limit(api.Bounds{Min: new(int32(0))}),
		"--replicas=0":                      {Mode: api.ModeReplicas, Replicas: new(int32(0))},
	} {
		lines := KubectlForHPA(hpa, hold, 3)
		require.Len(t, lines, 2)
		assert.Contains(t, lines[0], want)
		assert.Contains(t, lines[1], "to put it back")
	}
}
