package cluster

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/kedabot/kedabot/internal/keda"
)

// Workload is anything with a scale subresource.
type Workload struct {
	resource   dynamic.ResourceInterface
	kind, name string
}

// WorkloadOf makes no request.
func WorkloadOf(client dynamic.Interface, namespace string, target keda.ScaleTarget) Workload {
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(target.APIVersion, target.Kind))
	return Workload{resource: client.Resource(resource).Namespace(namespace), kind: target.Kind, name: target.Name}
}

// Replicas is the count that the workload is set to.
func (w Workload) Replicas(ctx context.Context) (int32, error) {
	scale, err := w.resource.Get(ctx, w.name, metav1.GetOptions{}, "scale")
	if err != nil {
		return 0, err
	}
	replicas, _, err := unstructured.NestedInt64(scale.Object, "spec", "replicas")
	return int32(replicas), err //nolint:gosec // the API holds it as 32 bits
}

// Scale sets the count, unless it is that already.
func (w Workload) Scale(ctx context.Context, replicas int32) error {
	if now, err := w.Replicas(ctx); err != nil || now == replicas {
		return err
	}
	_, err := w.resource.Patch(ctx, w.name, types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas),
		metav1.PatchOptions{}, "scale")
	return err
}

// Report writes the status that the workload's controller would. conditions is JSON.
func (w Workload) Report(ctx context.Context, pods, ready int, conditions string) error {
	if w.kind == "Rollout" { // the sandbox's has no status subresource
		_, err := w.resource.Patch(ctx, w.name, types.MergePatchType, fmt.Appendf(nil, `{"status":{"HPAReplicas":%d}}`, pods),
			metav1.PatchOptions{})
		return err
	}
	status := fmt.Appendf(nil, `{"status":{"observedGeneration":1,"replicas":%d,"readyReplicas":%d,"conditions":%s}}`,
		pods, ready, conditions)
	_, err := w.resource.Patch(ctx, w.name, types.MergePatchType, status, metav1.PatchOptions{}, "status")
	return err
}

// IsReady reads a Pod's condition.
func IsReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}
