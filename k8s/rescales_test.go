package k8s

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhatAnEventTellsOfARescale(t *testing.T) {
	for message, want := range map[string]Rescale{
		"New size: 8; reason: external metric s0-prometheus(&LabelSelector{MatchLabels:x}) above target": {To: 8, Above: "s0-prometheus"},
		"New size: 5; reason: cpu resource utilization (percentage of request) above target":             {To: 5, Above: "cpu"},
		"New size: 3; reason: pods metric requests above target":                                         {To: 3, Above: "requests"},
		"New size: 2; reason: All metrics below target":                                                  {To: 2, Below: true},
		"New size: 9; reason: Current number of replicas above Spec.MaxReplicas":                         {To: 9},
		"Scaled apps/v1.Deployment shop/cart from 0 to 1, triggered by queue":                            {From: new(int32(0)), To: 1},
	} {
		assert.Equal(t, []Rescale{want}, rescalesIn(&corev1.Event{Message: message}), message)
	}
	assert.Empty(t, rescalesIn(&corev1.Event{Message: "something else"}))
	assert.Len(t, rescalesIn(&corev1.Event{Message: "New size: 2; reason: ", FirstTimestamp: metav1.Unix(1, 0), LastTimestamp: metav1.Unix(9, 0)}), 2)
}
