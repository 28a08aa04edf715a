package keda

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const complaint = "its scaleTargetRef names nothing that KEDA can scale. " +
	"To see the whole error: kubectl -n shop describe scaledobject checkout"

func TestReadyAndNotReady(t *testing.T) {
	for name, c := range map[string]struct {
		status    metav1.ConditionStatus
		message   RawText
		ready     bool
		complaint string
	}{
		"not checked yet":              {metav1.ConditionUnknown, "", false, ""},
		"ready":                        {metav1.ConditionTrue, "fine", true, ""},
		"broken":                       {metav1.ConditionFalse, noTarget, false, complaint},
		"on its way to a paused count": {metav1.ConditionFalse, "ScaledObject paused replicas are being scaled", true, ""},
	} {
		scaler := checkout()
		scaler.Status.Conditions = []Condition{{Type: ConditionReady, Status: c.status, Message: c.message}}
		assert.Equal(t, c.ready, scaler.Ready(), name)
		assert.Equal(t, c.complaint, scaler.NotReady(), name)
	}
}

func TestAStoredComplaintIsRestatedOnce(t *testing.T) {
	assert.Equal(t, complaint, checkout().Restate(noTarget+": hunter2"))
	assert.Equal(t, complaint, checkout().Restate(complaint))
	assert.Empty(t, checkout().Restate(""))
}
