package k8s

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/keda"
)

func TestWhenJobsCountAsFailing(t *testing.T) {
	killed := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "OOMKilled", ExitCode: 137}}
	killed.Terminated.StartedAt.Time, killed.Terminated.FinishedAt = time.Now().Add(-10*time.Minute), metav1.Now()
	for name, c := range map[string]struct {
		// jobs has a letter for each, the newest first: failed, complete, an old failure, restarting,
		// or running for five minutes or for an hour. A failure takes ten minutes.
		jobs string
		kept int32
		want bool
	}{
		"all":                               {"fff", 100, true},
		"one":                               {"f", 100, false},
		"since the last success":            {"ffc", 100, true},
		"before the last success":           {"fcff", 100, false},
		"long ago":                          {"ooo", 100, false},
		"no success would be kept":          {"fff", 0, false},
		"beside one that may yet fail":      {"5ff", 100, true},
		"beside one that has outlived them": {"hff", 100, false},
		"in place":                          {"r", 0, true},
	} {
		var jobs []batchv1.Job
		podsOf := map[string][]*corev1.Pod{}
		for i, letter := range c.jobs {
			job := batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(i), CreationTimestamp: metav1.Now()}}
			status, outcome := corev1.ContainerStatus{Name: "app", State: killed}, batchv1.JobFailed
			switch letter {
			case 'c':
				outcome = batchv1.JobComplete
			case 'o':
				job.CreationTimestamp.Time = time.Now().Add(-2 * time.Hour)
			case 'r':
				outcome, status.RestartCount, status.LastTerminationState = "", 4, killed
				status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{}}
			}
			pod := &corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{status}}}
			if age, runs := map[rune]time.Duration{'5': 5 * time.Minute, 'h': time.Hour}[letter]; runs {
				outcome, pod.Status, pod.CreationTimestamp.Time = "", corev1.PodStatus{Phase: corev1.PodRunning}, time.Now().Add(-age)
			}
			job.Status.Conditions = []batchv1.JobCondition{{Type: outcome, Status: corev1.ConditionTrue}}
			jobs, podsOf[job.Name] = append(jobs, job), []*corev1.Pod{pod}
		}
		cause := whyJobsFail(&keda.Scaler{Spec: keda.Spec{SuccessfulJobsHistoryLimit: &c.kept}}, jobs, podsOf)
		assert.Equal(t, c.want, strings.Contains(cause, "OOMKilled"), name)
	}
}
