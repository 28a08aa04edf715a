package fleet

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kedabot/kedabot/internal/keda"
)

func TestAWorkloadsFailureHasNoValueOfItsEnvironment(t *testing.T) {
	const quota = "pods, requested: pods=1,requests.cpu=500m, used: pods=5, limited: pods=5"
	for message, want := range map[string]string{
		`admission webhook "policy.example" denied the request: DB is "postgres://app:hunter2@db"`: `admission webhook "policy.example" ` +
			`denied the request: DB is "…"`,
		`pods "web-x7" is forbidden: the password hunter2 is weak`: "the password … is weak",
		`pods "web-x7" is forbidden: exceeded quota: ` + quota:     "quota exceeded (" + quota + ")",
	} {
		deployment := &appsv1.Deployment{}
		deployment.Spec.Template.Spec.Containers = []corev1.Container{
			{Env: []corev1.EnvVar{{Name: "DB", Value: "postgres://app:hunter2@db"}, {Name: "KIND", Value: "pods"}}},
		}
		deployment.Status.Conditions = []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue, Message: message},
		}
		assert.Equal(t, want, (&slimmer{}).deployment(deployment).Failure)
	}
	assert.NotContains(t, refusalOfPod("exceeded quota: hunter2", keda.Private{}), "hunter2", "of a workload that cannot be read")
}
