package k8s

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/keda"
)

const (
	// failuresCount is for how long a Job's failure still says something about the ScaledJob.
	failuresCount = time.Hour
	// leastFailures tells Jobs that keep failing from one bad message.
	leastFailures = 2
	// pendingTooLong is for Pods that wait with no cause named.
	pendingTooLong = 2 * time.Minute
)

// Jobs reads how a ScaledJob's Jobs fare, from them, their Pods and its Events.
func (r *Reader) Jobs(ctx context.Context, scaler *keda.Scaler) (*keda.Jobs, error) {
	owned := metav1.ListOptions{LabelSelector: keda.JobOwnerLabel + "=" + scaler.Name}
	jobs, err := r.builtin.Batch.Jobs(scaler.Namespace).List(ctx, owned)
	if err != nil {
		return nil, err
	}
	podsOf := map[string][]*corev1.Pod{}
	if slices.ContainsFunc(jobs.Items, func(job batchv1.Job) bool { return outcomeOf(&job).Type != batchv1.JobComplete }) {
		pods, err := r.builtin.Core.Pods(scaler.Namespace).List(ctx, owned)
		if err != nil {
			return nil, err
		}
		for i := range pods.Items {
			job := cmp.Or(pods.Items[i].Labels[batchv1.JobNameLabel], pods.Items[i].Labels["job-name"])
			podsOf[job] = append(podsOf[job], &pods.Items[i])
		}
	}
	slices.SortFunc(jobs.Items, func(a, b batchv1.Job) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	found := &keda.Jobs{Failing: whyJobsFail(scaler, jobs.Items, podsOf)}
	var podless string
	for i := range jobs.Items {
		job := &jobs.Items[i]
		if outcomeOf(job).Type != "" {
			continue
		}
		found.Unfinished++
		if len(podsOf[job.Name]) == 0 {
			podless = job.Name
		}
		for _, pod := range podsOf[job.Name] {
			if pod.Status.Phase == corev1.PodRunning {
				found.Running++
				break
			}
			found.Waiting = cmp.Or(found.Waiting, whyPending(pod))
		}
	}
	if found.Waiting == "" && podless != "" {
		found.Waiting = r.failedCreate(ctx, scaler.Namespace, keda.ScaleTarget{Kind: "Job", Name: podless})
	}
	if refused := scaler.Condition(keda.ConditionReady).Reason == keda.JobCreateFailed; refused ||
		scaler.Is(keda.ConditionActive) && found.Unfinished < int(scaler.Max()) {
		found.Refused = r.whyRefused(ctx, scaler, jobs.Items)
		found.Absent = found.Unfinished == 0 && (len(jobs.Items) == 0 || time.Since(jobs.Items[0].CreationTimestamp.Time) > 3*scaler.PollsEvery())
	}
	return found, nil
}

// outcomeOf is the condition that has finished a Job, or the zero value.
func outcomeOf(job *batchv1.Job) batchv1.JobCondition {
	if i := slices.IndexFunc(job.Status.Conditions, finished); i >= 0 {
		return job.Status.Conditions[i]
	}
	return batchv1.JobCondition{}
}

func whyPending(pod *corev1.Pod) string {
	if pod.Status.Phase != corev1.PodPending {
		return ""
	}
	if cause := whyStuck(pod); cause != "" || time.Since(pod.CreationTimestamp.Time) < pendingTooLong {
		return cause
	}
	return "they have been Pending for minutes, and name no cause"
}

// whyJobsFail is empty unless all that has ended since the last success has failed. jobs has the newest first.
func whyJobsFail(scaler *keda.Scaler, jobs []batchv1.Job, podsOf map[string][]*corev1.Pod) (cause string) {
	var failures int32
	var longestRunning, longestFailed time.Duration
	for i := range jobs {
		job, outcome := &jobs[i], outcomeOf(&jobs[i])
		if outcome.Type == batchv1.JobComplete {
			break
		}
		// Where KEDA deletes each Job that succeeds, the failures that it keeps prove nothing.
		ended := cmp.Or(outcome.LastTransitionTime.Time, job.CreationTimestamp.Time)
		if outcome.Type != "" && (ptr.Deref(scaler.Spec.SuccessfulJobsHistoryLimit, 1) == 0 || time.Since(ended) > failuresCount) {
			continue
		}
		var failed int32
		for _, pod := range podsOf[job.Name] {
			why, times := whyEnded(pod)
			if why == "" && pod.Status.Phase == corev1.PodRunning {
				longestRunning = max(longestRunning, time.Since(pod.CreationTimestamp.Time))
			} else if why != "" {
				longestFailed = max(longestFailed, lifetime(pod))
			}
			cause, failed = cmp.Or(cause, why), failed+times
		}
		if outcome.Type == batchv1.JobFailed {
			cause, failed = cmp.Or(cause, "Kubernetes has given them up ("+cmp.Or(outcome.Reason, "Failed")+")"), max(failed, 1)
			if len(podsOf[job.Name]) == 0 {
				longestFailed = max(longestFailed, ended.Sub(job.CreationTimestamp.Time))
			}
		}
		failures += failed
	}
	// A try that has well outlived the failures says more than they do.
	if failures < leastFailures || longestRunning > pendingTooLong+2*longestFailed {
		return ""
	}
	return cause
}

// lifetime is how long the containers of a Pod ran before they last ended.
func lifetime(pod *corev1.Pod) (longest time.Duration) {
	for _, container := range pod.Status.ContainerStatuses {
		if ended := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated); ended != nil {
			longest = max(longest, ended.FinishedAt.Sub(cmp.Or(ended.StartedAt.Time, pod.CreationTimestamp.Time)))
		}
	}
	return longest
}

// whyEnded says why a Pod has failed, or keeps doing so, and how often.
func whyEnded(pod *corev1.Pod) (cause string, times int32) {
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		ended := container.State.Terminated
		if container.State.Waiting != nil {
			ended = container.LastTerminationState.Terminated
		}
		switch {
		case ended == nil:
		case ended.Reason == "OOMKilled":
			return "the container " + container.Name + " runs out of memory (OOMKilled)", max(container.RestartCount, 1)
		case ended.ExitCode != 0:
			return fmt.Sprintf("the container %s exits with code %d", container.Name, ended.ExitCode), max(container.RestartCount, 1)
		}
	}
	return "", 0
}

// whyRefused is empty if KEDA has created a Job since it last failed to. jobs has the newest first.
func (r *Reader) whyRefused(ctx context.Context, scaler *keda.Scaler, jobs []batchv1.Job) string {
	event, _ := r.latestWarning(ctx, scaler.Namespace, fields.Set{"involvedObject.uid": string(scaler.UID)}, keda.JobCreateFailed)
	if ready := scaler.Condition(keda.ConditionReady); ready.Reason == keda.JobCreateFailed {
		event.Message, _, _ = strings.Cut(string(ready.Message), "\n") // it has a line for each Job
	} else if event.Message == "" || len(jobs) > 0 && jobs[0].CreationTimestamp.After(lastSeen(&event)) {
		return "" // without the right to list Events, the start-up check says what is lost
	}
	if _, refusal, _ := strings.Cut(event.Message, " is forbidden: "); overQuota.MatchString(refusal) {
		return refusalOfPod(refusal, keda.Private{})
	}
	return scaler.Cause(keda.RawText(event.Message))
}
