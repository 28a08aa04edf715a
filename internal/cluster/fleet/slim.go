package fleet

import (
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/k8s"
)

// slimmer cuts objects down to what the rules and commands read. Most of that is the same for thousands of them, and is shared.
type slimmer struct {
	words      kube.Pool[string]
	settings   kube.Pool[map[string]string]
	conditions kube.Pool[[]keda.Condition]
	managers   kube.Pool[[]metav1.ManagedFieldsEntry]
	containers kube.Pool[[]rules.Container]
}

// Shape is how one kind is cut down, and the keys that it is filed under.
type Shape[Raw, Slim any] struct {
	Slim func(*Raw) *Slim
	Keys func(*Slim) []string
}

// Shapes are those of the kinds that take the memory, so that another store can be measured with the same.
type Shapes struct {
	ScaledObjects Shape[keda.Scaler, keda.Scaler]
	Deployments   Shape[appsv1.Deployment, rules.Workload]
	HPAs          Shape[autoscalingv2.HorizontalPodAutoscaler, rules.HPA]
}

// NewShapes returns shapes that share what is equal, as those of one Inventory do.
func NewShapes() Shapes {
	s := &slimmer{}
	var shapes Shapes
	shapes.ScaledObjects.Slim = func(scaler *keda.Scaler) *keda.Scaler { return s.scaler(keda.ScaledObject, scaler) }
	shapes.Deployments.Slim, shapes.HPAs.Slim = s.deployment, s.hpa
	shapes.ScaledObjects.Keys, shapes.Deployments.Keys, shapes.HPAs.Keys = scalerKeys, operatorKeys, hpaKeys
	return shapes
}

func share[T any](pool *kube.Pool[T], value T) T {
	key, _ := json.Marshal(value) // plain data, which came from the API
	return pool.Share(string(key), value)
}

func (s *slimmer) share(words ...*string) {
	for _, word := range words {
		*word = s.words.Share(*word, *word)
	}
}

func (s *slimmer) scaler(kind string, scaler *keda.Scaler) *keda.Scaler {
	scaler.TypeMeta = metav1.TypeMeta{Kind: kind}
	scaler.Slim()
	target := &scaler.Spec.ScaleTargetRef
	s.share(&scaler.Namespace, &scaler.Name, &target.Name, &target.Kind, &target.APIVersion)
	for key, value := range scaler.Labels {
		s.share(&key, &value)
		scaler.Labels[key] = value
	}
	for i := range scaler.Spec.Triggers {
		trigger := &scaler.Spec.Triggers[i]
		trigger.Metadata = share(&s.settings, trigger.ReadSettings())
		s.share(&trigger.Type)
	}
	scaler.Status.Conditions, scaler.ManagedFields = share(&s.conditions, scaler.Status.Conditions), share(&s.managers, scaler.ManagedFields)
	return scaler
}

func (s *slimmer) hpa(hpa *autoscalingv2.HorizontalPodAutoscaler) *rules.HPA {
	slim := rules.SlimHPA(hpa)
	slim.ObjectMeta = kube.SlimMeta(hpa)
	if keda.Made(hpa) {
		slim.Labels, slim.Annotations, slim.ManagedFields = nil, nil, nil // copies of its ScaledObject's
	}
	s.share(&slim.Namespace, &slim.Target.Name, &slim.Target.Kind, &slim.Target.APIVersion, &slim.Loudest, &slim.Zero)
	for i, owner := range slim.OwnerReferences {
		s.share(&owner.Kind, &owner.Name)
		slim.OwnerReferences[i] = metav1.OwnerReference{Kind: owner.Kind, Name: owner.Name}
	}
	slim.Targets = share(&s.settings, slim.Targets)
	return slim
}

func (s *slimmer) workload(object metav1.Object, replicas *int32, pod *corev1.PodTemplateSpec) *rules.Workload {
	workload := rules.SlimWorkload(kube.Identity(object), pod)
	workload.UID, workload.Containers, workload.Count.Replicas = "", share(&s.containers, workload.Containers), ptr.Deref(replicas, 1)
	workload.Count.Manager, workload.Count.Declarer = keda.ReplicaOwners(object, workload.Count.Replicas)
	s.share(&workload.Namespace, &workload.Count.Manager)
	return workload
}

func (s *slimmer) deployment(deployment *appsv1.Deployment) *rules.Workload {
	workload := s.workload(deployment, deployment.Spec.Replicas, &deployment.Spec.Template)
	if deployment.Status.ObservedGeneration > 0 {
		workload.Ready = deployment.Status.ReadyReplicas
	}
	workload.Failure = k8s.DeploymentFailure(deployment)
	return workload
}

func (s *slimmer) statefulSet(set *appsv1.StatefulSet) *rules.Workload {
	workload := s.workload(set, set.Spec.Replicas, &set.Spec.Template)
	if set.Status.ObservedGeneration > 0 {
		workload.Ready = set.Status.ReadyReplicas
	}
	return workload
}
