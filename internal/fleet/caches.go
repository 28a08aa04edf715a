package fleet

import (
	"context"
	"errors"
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/parallel"
	"github.com/kedabot/kedabot/internal/rules"
)

type (
	partial     = metav1.PartialObjectMetadata
	partialList = metav1.PartialObjectMetadataList
)

// caches hold only what the rules and commands read. All but the scalers' may stay empty for want of a right.
type caches struct {
	slim slimmer
	// scalers, workloads and authentications are keyed by kind.
	scalers         map[string]*kube.Cache[keda.Scaler]
	workloads       map[string]*kube.Cache[rules.Workload]
	authentications map[string]*kube.Cache[partial]
	hpas            *kube.Cache[rules.HPA]
	limitRanges     *kube.Cache[rules.LimitRange]
	namespaceNotes  *kube.Cache[partial]
	// admission holds the policies and webhooks, only to learn when they change.
	admission []*kube.Cache[partial]

	all []runnable
}

type runnable interface {
	Run(context.Context)
	Settled() bool
}

// The keys by which a change finds the objects that it touches.
func inKey(namespace string) string { return namespace }
func workloadKey(namespace, kind, name string) string {
	return namespace + "/" + rules.WorkloadKey(kind, name)
}
func hpaKey(namespace, name string) string { return namespace + "/" + name }
func authKey(name string) string           { return "auth:" + name }
func exoticKey(namespace string) string    { return "exotic:" + namespace }

// rivalKeys are shared by the ScaledObjects and HPAs that could be in conflict with scaler.
func rivalKeys(scaler *keda.Scaler) []string {
	if scaler.Kind != keda.ScaledObject {
		return nil
	}
	target := scaler.Target()
	return []string{workloadKey(scaler.Namespace, target.Kind, target.Name), hpaKey(scaler.Namespace, scaler.HPAName())}
}

func scalerKeys(scaler *keda.Scaler) []string {
	keys := append(rivalKeys(scaler), inKey(scaler.Namespace))
	for _, trigger := range scaler.Spec.Triggers {
		if trigger.Authentication.Name != "" {
			keys = append(keys, authKey(trigger.Authentication.Name))
		}
	}
	return keys
}

func hpaRivalKeys(hpa *rules.HPA) []string {
	return []string{workloadKey(hpa.Namespace, hpa.Target.Kind, hpa.Target.Name), hpaKey(hpa.Namespace, hpa.Name)}
}

// exotic is an HPA whose target's kind KEDA's webhook has to look up.
func exotic(hpa *rules.HPA) bool { return !alwaysResolves(hpa.Target.Kind) && !keda.Made(hpa) }

func alwaysResolves(kind string) bool { return kind == "Deployment" || kind == "StatefulSet" }

func hpaKeys(hpa *rules.HPA) []string {
	if exotic(hpa) {
		return append(hpaRivalKeys(hpa), exoticKey(hpa.Namespace))
	}
	return hpaRivalKeys(hpa)
}

func (c *Cluster) makeCaches(client *keda.Client) {
	c.scalers = map[string]*kube.Cache[keda.Scaler]{}
	for _, kind := range keda.Kinds() {
		c.scalers[kind] = watched(c, kube.NewCache(c.namespaces,
			func(namespace string) kube.Source[*keda.ScalerList] { return client.Scalers(kind, namespace) },
			func(scaler *keda.Scaler) *keda.Scaler { return c.slim.scaler(kind, scaler) }, scalerKeys))
	}
	c.hpas = watched(c, kube.NewCache(c.namespaces,
		func(namespace string) kube.Source[*autoscalingv2.HorizontalPodAutoscalerList] {
			return c.builtin.Autoscaling.HorizontalPodAutoscalers(namespace)
		},
		c.slim.hpa, hpaKeys))
	c.workloads = map[string]*kube.Cache[rules.Workload]{
		"Deployment": watched(c, kube.NewCache(c.namespaces,
			func(namespace string) kube.Source[*appsv1.DeploymentList] {
				return c.builtin.Apps.Deployments(namespace)
			},
			func(d *appsv1.Deployment) *rules.Workload {
				return c.slim.workload(d, d.Spec.Replicas, &d.Spec.Template.Spec)
			}, nil)),
		"StatefulSet": watched(c, kube.NewCache(c.namespaces,
			func(namespace string) kube.Source[*appsv1.StatefulSetList] {
				return c.builtin.Apps.StatefulSets(namespace)
			},
			func(s *appsv1.StatefulSet) *rules.Workload {
				return c.slim.workload(s, s.Spec.Replicas, &s.Spec.Template.Spec)
			}, nil)),
	}
	c.limitRanges = watched(c, kube.NewCache(c.namespaces,
		func(namespace string) kube.Source[*corev1.LimitRangeList] {
			return c.builtin.Core.LimitRanges(namespace)
		},
		func(r *corev1.LimitRange) *rules.LimitRange { return rules.SlimLimitRange(kube.Identity(r), r.Spec) },
		func(r *rules.LimitRange) []string { return []string{inKey(r.Namespace)} }))
	c.authentications = map[string]*kube.Cache[partial]{
		keda.TriggerAuthentication:        c.names(keda.GroupVersion().WithResource("triggerauthentications"), c.namespaces),
		keda.ClusterTriggerAuthentication: c.names(keda.GroupVersion().WithResource("clustertriggerauthentications"), nil),
	}
	c.namespaceNotes = c.names(corev1.SchemeGroupVersion.WithResource("namespaces"), nil)
	for _, resource := range admissionResources() {
		c.admission = append(c.admission, c.names(admissionregistrationv1.SchemeGroupVersion.WithResource(resource), nil))
	}
}

func admissionResources() []string {
	return []string{"validatingadmissionpolicies", "validatingadmissionpolicybindings", "validatingwebhookconfigurations"}
}

func watched[T any](c *Cluster, cached *kube.Cache[T]) *kube.Cache[T] {
	c.all = append(c.all, cached)
	return cached
}

// names caches that objects exist, and nothing of what they hold.
func (c *Cluster) names(resource schema.GroupVersionResource, namespaces []string) *kube.Cache[partial] {
	return watched(c, kube.NewCache(namespaces,
		func(namespace string) kube.Source[*partialList] {
			return c.metadata.Resource(resource).Namespace(namespace)
		},
		func(object *partial) *partial {
			slim := &partial{ObjectMeta: kube.Identity(object)}
			slim.Generation = object.Generation
			if channel, set := object.Annotations[api.AnnotationAlertChannel]; set {
				slim.Annotations = map[string]string{api.AnnotationAlertChannel: channel}
			}
			return slim
		}, nil))
}

// Run keeps the caches current until ctx ends.
func (c *Cluster) Run(ctx context.Context) {
	var running parallel.Group
	if c.ID != api.LocalCluster { // at home, the Lease is always being asked for
		running.Go(ctx, c.awaitReturn)
	}
	for _, cached := range c.all {
		running.Go(ctx, cached.Run)
	}
	if c.AwaitSync(ctx) == nil {
		c.peaks.begin()
	}
	running.Wait()
}

// Synced reports whether the caches have been filled.
func (c *Cluster) Synced() bool {
	return !slices.ContainsFunc(c.all, func(cached runnable) bool { return !cached.Settled() })
}

// AwaitSync returns once the caches have been filled.
func (c *Cluster) AwaitSync(ctx context.Context) error {
	if !kube.Await(ctx, c.Synced) {
		return errors.New("still loading the list of autoscalers")
	}
	return nil
}
