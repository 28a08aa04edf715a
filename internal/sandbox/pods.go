package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox/cluster"
)

// scaled is an autoscaler, with its workload's count and its Pods.
type scaled struct {
	scaler   keda.Scaler
	replicas *int32
	pods     []*corev1.Pod
}

// allScaled reads every autoscaler.
func (s *Sandbox) allScaled(ctx context.Context) ([]scaled, error) {
	client, err := keda.NewClient(s.Admin)
	if err != nil {
		return nil, err
	}
	pods, err := s.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var all []scaled
	for _, kind := range keda.Kinds() {
		scalers, err := client.Scalers(kind, "").List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for i := range scalers.Items {
			found := scaled{scaler: scalers.Items[i]}
			found.scaler.Kind = kind
			namespace, target := found.scaler.Namespace, found.scaler.Target()
			if replicas, err := cluster.WorkloadOf(s.Dynamic, namespace, target).Replicas(ctx); err == nil {
				found.replicas = &replicas
			}
			for j := range pods.Items {
				if pod := &pods.Items[j]; pod.Namespace == namespace && pod.DeletionTimestamp == nil &&
					pod.Labels["app"] == cmp.Or(target.Name, found.scaler.Name) {
					found.pods = append(found.pods, pod)
				}
			}
			all = append(all, found)
		}
	}
	return all, nil
}

// runPods stands in for the workload controllers and the kubelet: it keeps one ready Pod object for each replica.
// They leave one a second, so that there is a drain to watch. Beside the real controllers, it plays only Argo's.
func (s *Sandbox) runPods(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		all, err := s.allScaled(ctx)
		for i := range all {
			if all[i].replicas != nil && (!s.RealKEDA || all[i].scaler.Target().Kind == "Rollout") {
				err = errors.Join(err, s.matchPods(ctx, &all[i]))
			}
			err = errors.Join(err, s.harmPods(ctx, &all[i]))
		}
		if err != nil && ctx.Err() == nil {
			s.log.WarnContext(ctx, "cannot keep the Pods", "error", err)
		}
	}, time.Second)
	return nil
}

func (s *Sandbox) matchPods(ctx context.Context, workload *scaled) error {
	namespace, target, pods := workload.scaler.Namespace, workload.scaler.Target(), s.Client.CoreV1().Pods(workload.scaler.Namespace)
	room, err := s.roomForPods(ctx, namespace)
	want, have := min(int(*workload.replicas), room), len(workload.pods)
	if err == nil && have > want {
		err = pods.Delete(ctx, workload.pods[have-1].Name, metav1.DeleteOptions{})
		have--
	}
	for ; err == nil && have < want; have++ {
		name := target.Name + "-" + rand.String(5)
		if err = s.Apply(ctx, namespace, Pod(target.Name, name)); err == nil {
			err = s.setStatus(ctx, namespace, name, running(true))
		}
	}
	if err != nil {
		return err
	}
	conditions := "null"
	if int(*workload.replicas) > room {
		conditions = fmt.Sprintf(`[{"type":"ReplicaFailure","status":"True","reason":"FailedCreate",
			"message":"pods \"%s\" is forbidden: exceeded quota: pods, limited: pods=%d"}]`, target.Name, room)
	}
	unready, _ := s.Loads.Get(Unready(namespace, target.Name))
	return cluster.WorkloadOf(s.Dynamic, namespace, target).Report(ctx, have, max(have-int(unready.Value), 0), conditions)
}

// roomForPods takes a namespace's quota of Pods as each workload's own.
func (s *Sandbox) roomForPods(ctx context.Context, namespace string) (int, error) {
	room := 50 // however many someone asks for
	quotas, err := s.Client.CoreV1().ResourceQuotas(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return 0, err
	}
	for i := range quotas.Items {
		if most, limited := quotas.Items[i].Spec.Hard[corev1.ResourcePods]; limited {
			room = min(room, int(most.Value()))
		}
	}
	return room, nil
}

// running is the status of a Pod that has just started.
func running(ready bool) string {
	return fmt.Sprintf(`{"phase":"Running","startTime":%q,"conditions":[{"type":"Ready","status":%q,"lastTransitionTime":%[1]q}]}`,
		time.Now().UTC().Format(time.RFC3339), map[bool]string{true: "True", false: "False"}[ready])
}

const outOfMemory = `{"phase":"Failed","conditions":[{"type":"Ready","status":"False"}],
	"containerStatuses":[{"name":"app","image":"app","state":{"terminated":{"exitCode":137,"reason":"OOMKilled"}}}]}`

func (s *Sandbox) setStatus(ctx context.Context, namespace, pod, status string) error {
	_, err := s.Client.CoreV1().Pods(namespace).
		Patch(ctx, pod, types.MergePatchType, []byte(`{"status":`+status+`}`), metav1.PatchOptions{}, "status")
	return err
}

// harmPods makes running Pods unready, or kills them, as the sources Unready and OutOfMemory ask.
func (s *Sandbox) harmPods(ctx context.Context, workload *scaled) (err error) {
	namespace := workload.scaler.Namespace
	oom, _ := s.Loads.Get(OutOfMemory(namespace, workload.scaler.Name))
	unready, asked := s.Loads.Get(Unready(namespace, workload.scaler.Target().Name))
	pods := slices.DeleteFunc(slices.Clone(workload.pods), func(pod *corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning })
	// Those that are unready stay so.
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Compare(strconv.FormatBool(cluster.IsReady(a)), strconv.FormatBool(cluster.IsReady(b)))
	})
	for i, pod := range pods {
		if ready := i >= int(unready.Value); oom.Broken {
			err = errors.Join(err, s.setStatus(ctx, namespace, pod.Name, outOfMemory))
		} else if asked && ready != cluster.IsReady(pod) {
			err = errors.Join(err, s.setStatus(ctx, namespace, pod.Name, running(ready)))
		}
	}
	return err
}
