package k8s

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
)

// longestCause bounds what is quoted from a scheduler or from admission.
const longestCause = 500

// pods lists those that have not finished, terminating ones included.
func (r *Reader) pods(ctx context.Context, namespace, selector string) ([]corev1.Pod, error) {
	list, err := r.builtin.Core.Pods(namespace).
		List(ctx, metav1.ListOptions{LabelSelector: selector, FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// Pods is how a workload's Pods fare.
type Pods struct {
	Ready int32
	// Stuck says why the others are not ready, if the cluster names a cause.
	Stuck string
	// CPURequest is what one of them requests, in cores.
	CPURequest float64
}

// Pods reads those of an observed workload.
func (r *Reader) Pods(ctx context.Context, seen *Observation) (found Pods, _ error) {
	pods, err := r.pods(ctx, seen.Scaler.Namespace, seen.Selector)
	if err != nil {
		return found, err
	}
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	for i := range pods {
		if slices.ContainsFunc(pods[i].Status.Conditions, isReady) {
			found.Ready++
		} else {
			found.Stuck = cmp.Or(found.Stuck, whyStuck(&pods[i]), longUnready(&pods[i]))
		}
	}
	if len(pods) > 0 {
		for _, container := range pods[0].Spec.Containers {
			found.CPURequest += container.Resources.Requests.Cpu().AsApproximateFloat64()
		}
	}
	// A Deployment says in its status why it cannot create a Pod, and other kinds only in an Event.
	if target := seen.Scaler.Target(); found.Stuck == "" && len(pods) < int(*seen.Replicas) && target.Kind != "Deployment" {
		found.Stuck = r.failedCreate(ctx, seen.Scaler.Namespace, target)
	}
	return found, nil
}

// longUnready is empty for a Pod that may still be warming up.
func longUnready(pod *corev1.Pod) string {
	const slowestStart = 10 * time.Minute
	for _, condition := range pod.Status.Conditions {
		if since := condition.LastTransitionTime; condition.Type == corev1.PodReady && pod.Status.Phase == corev1.PodRunning &&
			!since.IsZero() && time.Since(since.Time) > slowestStart {
			return "they run, but have failed their readiness check for over ten minutes"
		}
	}
	return ""
}

func isReady(condition corev1.PodCondition) bool {
	return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
}

// whyStuck is empty for a Pod that is merely starting.
func whyStuck(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			cause, _, _ := strings.Cut(condition.Message, ". ") // the rest is about preemption
			return "no node can take them (" + api.Clip(strings.TrimSuffix(cause, "."), longestCause) + ")"
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch waiting := container.State.Waiting; {
		case waiting == nil, waiting.Reason == "", waiting.Reason == "ContainerCreating", waiting.Reason == "PodInitializing":
		case waiting.Reason == "CrashLoopBackOff":
			return "the container " + container.Name + " keeps crashing"
		case strings.Contains(waiting.Reason, "Image"):
			return "the image " + container.Image + " cannot be pulled"
		default:
			return "the container " + container.Name + " cannot be started (" + waiting.Reason + ")"
		}
	}
	return ""
}
