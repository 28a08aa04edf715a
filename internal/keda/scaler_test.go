package keda

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestReadyAndNotReady(t *testing.T) {
	for name, c := range map[string]struct {
		status    metav1.ConditionStatus
		message   string
		ready     bool
		complaint string
	}{
		"not checked yet":              {metav1.ConditionUnknown, "", false, ""},
		"ready":                        {metav1.ConditionTrue, "fine", true, ""},
		"broken":                       {metav1.ConditionFalse, "no target", false, "no target"},
		"on its way to a paused count": {metav1.ConditionFalse, "ScaledObject paused replicas are being scaled", true, ""},
	} {
		var scaler Scaler
		scaler.Status.Conditions = []Condition{{Type: ConditionReady, Status: c.status, Message: c.message}}
		assert.Equal(t, c.ready, scaler.Ready(), name)
		assert.Equal(t, c.complaint, scaler.NotReady(), name)
	}
}
