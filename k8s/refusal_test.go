package k8s

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
		assert.Equal(t, want, DeploymentFailure(deployment))
	}
	assert.NotContains(t, refusalOfPod("exceeded quota: hunter2", keda.Private{}), "hunter2", "of a workload that cannot be read")
}

func TestARefusalOfAnEarlierTemplateIsNotQuoted(t *testing.T) {
	refused := metav1.NewTime(time.Unix(1000, 0))
	for name, edit := range map[string]func(*appsv1.Deployment){
		"written since": func(d *appsv1.Deployment) {
			d.ManagedFields = []metav1.ManagedFieldsEntry{
				{Time: new(metav1.NewTime(refused.Add(time.Second))), FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:template":{}}}`)},
			}
		},
		"in a rollout": func(d *appsv1.Deployment) { d.Status.UpdatedReplicas = 1 },
	} {
		deployment := &appsv1.Deployment{}
		deployment.Status.Conditions = []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue, Message: "plain env PW=hunter2", LastTransitionTime: refused},
		}
		edit(deployment)
		assert.Contains(t, DeploymentFailure(deployment), "I leave the reason", name)
	}
}
