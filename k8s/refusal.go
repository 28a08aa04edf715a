package k8s

import (
	"context"
	"regexp"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
)

var (
	// aboutOnePod is the part of a refusal that differs with each try.
	aboutOnePod = regexp.MustCompile(`^.*?pods "[^"]*" is forbidden: `)
	// overQuota has only the quota's name, resources and amounts.
	overQuota = regexp.MustCompile(`^exceeded quota: [\w.-]+(?:, (?:requested|used|limited): (?:,?[\w./-]+=[\d.]+[a-zA-Z]{0,2})+)+$`)
)

// refusalOfPod words why a workload's controller cannot create a Pod. private must be of the template that was refused.
func refusalOfPod(message string, private keda.Private) string {
	message = aboutOnePod.ReplaceAllString(message, "")
	if !overQuota.MatchString(message) {
		message = private.Hide(message)
	}
	if quota, exceeded := strings.CutPrefix(message, "exceeded quota: "); exceeded {
		message = "quota exceeded (" + quota + ")"
	}
	return api.Clip(message, longestCause)
}

// privateAt is what a refusal from that time must not repeat. The values of an earlier template are no longer known,
// and may still be valid. So if the template has been written since, no text can pass.
func privateAt(refused time.Time, workload metav1.Object, pod *corev1.PodSpec) keda.Private {
	for _, entry := range workload.GetManagedFields() {
		if kube.Owns(entry, "template") && entry.Time != nil && entry.Time.After(refused) {
			return keda.Private{}
		}
	}
	return keda.PrivateOfWorkload(workload, pod)
}

// DeploymentFailure words a Deployment's ReplicaFailure condition, if it has one.
func DeploymentFailure(deployment *appsv1.Deployment) string {
	var failure *appsv1.DeploymentCondition
	// In the middle of a rollout, the condition may be that of the old ReplicaSet.
	settled := deployment.Status.UpdatedReplicas == 0 || deployment.Annotations["deployment.kubernetes.io/revision"] == "1"
	for i, condition := range deployment.Status.Conditions {
		settled = settled || condition.Reason == "NewReplicaSetAvailable"
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
			failure = &deployment.Status.Conditions[i]
		}
	}
	switch {
	case failure == nil:
		return ""
	case !settled:
		return refusalOfPod(failure.Message, keda.Private{})
	}
	return refusalOfPod(failure.Message, privateAt(failure.LastTransitionTime.Time, deployment, &deployment.Spec.Template.Spec))
}

// failedCreate reads that from an Event. It is empty if there is none, or that cannot be read.
func (r *Reader) failedCreate(ctx context.Context, namespace string, target keda.ScaleTarget) string {
	about := fields.Set{"involvedObject.kind": target.Kind, "involvedObject.name": target.Name}
	event, _ := r.latestWarning(ctx, namespace, about, "FailedCreate") // the count stands without it
	if event.Message == "" {
		return ""
	}
	var private keda.Private
	if target.Is(keda.ScaleTarget{APIVersion: "apps/v1", Kind: "StatefulSet", Name: target.Name}) {
		sets, err := r.statefulSets(ctx, namespace, target)
		if err == nil && len(sets) == 1 && sets[0].Status.CurrentRevision == sets[0].Status.UpdateRevision {
			private = privateAt(event.LastTimestamp.Time, &sets[0], &sets[0].Spec.Template.Spec)
		}
	}
	return refusalOfPod(event.Message, private)
}
