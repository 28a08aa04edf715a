package k8s

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestARebuiltTriggerDoesNotHideItsError(t *testing.T) {
	events := []corev1.Event{
		{Reason: "KEDAScalerFailed", Message: "api returned 401", LastTimestamp: metav1.NewTime(time.Now().Add(-time.Minute))},
		{Reason: "KEDAScalerFailed", Message: "scaler with id 0 not found. Len = 0", LastTimestamp: metav1.Now()},
	}
	assert.Equal(t, "api returned 401", latestOf(events, []string{"KEDAScalerFailed"}).Message)
}
