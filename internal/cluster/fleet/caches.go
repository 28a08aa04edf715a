package fleet

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/k8s"
)

type (
	partial     = metav1.PartialObjectMetadata
	partialList = metav1.PartialObjectMetadataList
)

// Inventory caches only what the rules and commands read of a cluster. Any cache but the scalers' may be empty if RBAC denies it.
type Inventory struct {
	ID string
	// Namespaces are those that the bot is confined to, if any.
	Namespaces []string

	metadata  metadata.Interface
	history   *history
	notes     *workloadNotes
	listeners listeners

	slim slimmer
	// scalers, workloads and authentications are keyed by kind.
	scalers         map[string]*kube.Cache[keda.Scaler]
	workloads       map[string]*kube.Cache[rules.Workload]
	authentications map[string]*kube.Cache[keda.Authentication]
	hpas            *kube.Cache[rules.HPA]
	limitRanges     *kube.Cache[rules.LimitRange]
	namespaceNotes  *kube.Cache[partial]
	bindings        *kube.Cache[binding]
	clusterBindings *kube.Cache[binding]
	// admission holds the policies and webhooks, only to learn when they change.
	admission []*kube.Cache[partial]
	// admissionChanged is true once one of them has, since the caches were filled.
	admissionChanged atomic.Bool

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
func hpaKey(namespace, name string) string    { return namespace + "/" + name }
func authKey(name string) string              { return "auth:" + name }
func customTargetKey(namespace string) string { return "exotic:" + namespace }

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

// operatorName is that of KEDA's operator, as its chart and its manifests install it.
const operatorName = "keda-operator"

func operatorKeys(deployment *rules.Workload) []string {
	if deployment.Name == operatorName {
		return []string{operatorName}
	}
	return nil
}

func hpaRivalKeys(hpa *rules.HPA) []string {
	return []string{workloadKey(hpa.Namespace, hpa.Target.Kind, hpa.Target.Name), hpaKey(hpa.Namespace, hpa.Name)}
}

// hasCustomTarget is true for an HPA whose target's kind KEDA's webhook has to look up.
func hasCustomTarget(hpa *rules.HPA) bool {
	return !k8s.NeedsNoDiscovery(hpa.Target.Kind) && !keda.Made(hpa)
}

func hpaKeys(hpa *rules.HPA) []string {
	if hasCustomTarget(hpa) {
		return append(hpaRivalKeys(hpa), customTargetKey(hpa.Namespace))
	}
	return hpaRivalKeys(hpa)
}

func newInventory(options Options, builtin kube.Clients, scalers *keda.Client, partials metadata.Interface) *Inventory {
	inventory := &Inventory{ID: options.ID, Namespaces: options.Namespaces, metadata: partials, history: newHistory(),
		notes: newWorkloadNotes()}
	inventory.makeCaches(scalers, builtin)
	inventory.routeChanges()
	return inventory
}

func (v *Inventory) makeCaches(client *keda.Client, builtin kube.Clients) {
	v.scalers = map[string]*kube.Cache[keda.Scaler]{}
	for _, kind := range keda.Kinds() {
		v.scalers[kind] = watched(v, kube.NewCache(v.Namespaces,
			func(namespace string) kube.Source[*keda.ScalerList] { return client.Scalers(kind, namespace) },
			func(scaler *keda.Scaler) *keda.Scaler { return v.slim.scaler(kind, scaler) }, scalerKeys))
	}
	v.hpas = watched(v, kube.NewCache(v.Namespaces,
		func(namespace string) kube.Source[*autoscalingv2.HorizontalPodAutoscalerList] {
			return builtin.Autoscaling.HorizontalPodAutoscalers(namespace)
		},
		v.slim.hpa, hpaKeys))
	v.workloads = map[string]*kube.Cache[rules.Workload]{
		"Deployment": watched(v, kube.NewCache(v.Namespaces,
			func(namespace string) kube.Source[*appsv1.DeploymentList] {
				return builtin.Apps.Deployments(namespace)
			},
			v.slim.deployment, operatorKeys)),
		"StatefulSet": watched(v, kube.NewCache(v.Namespaces,
			func(namespace string) kube.Source[*appsv1.StatefulSetList] {
				return builtin.Apps.StatefulSets(namespace)
			},
			v.slim.statefulSet, nil)),
	}
	v.limitRanges = watched(v, kube.NewCache(v.Namespaces,
		func(namespace string) kube.Source[*corev1.LimitRangeList] {
			return builtin.Core.LimitRanges(namespace)
		},
		func(r *corev1.LimitRange) *rules.LimitRange { return rules.SlimLimitRange(kube.Identity(r), r.Spec) },
		func(r *rules.LimitRange) []string { return []string{inKey(r.Namespace)} }))
	authentications := func(kind string, namespaces []string) *kube.Cache[keda.Authentication] {
		return watched(v, kube.NewCache(namespaces,
			func(namespace string) kube.Source[*keda.AuthenticationList] {
				return client.Authentications(kind, namespace)
			},
			func(whole *keda.Authentication) *keda.Authentication {
				return &keda.Authentication{ObjectMeta: kube.Identity(whole), Spec: whole.Spec}
			}, nil))
	}
	v.authentications = map[string]*kube.Cache[keda.Authentication]{
		keda.TriggerAuthentication:        authentications(keda.TriggerAuthentication, v.Namespaces),
		keda.ClusterTriggerAuthentication: authentications(keda.ClusterTriggerAuthentication, nil),
	}
	v.bindings = watched(v, newBindings(v.Namespaces, builtin))
	v.clusterBindings = watched(v, newClusterBindings(builtin))
	v.namespaceNotes = v.names(corev1.SchemeGroupVersion.WithResource("namespaces"), nil)
	for _, resource := range AdmissionResources() {
		v.admission = append(v.admission, v.names(admissionregistrationv1.SchemeGroupVersion.WithResource(resource), nil))
	}
}

// AdmissionResources lists those whose change can alter what admission allows.
func AdmissionResources() []string {
	return []string{"validatingadmissionpolicies", "validatingadmissionpolicybindings", "validatingwebhookconfigurations"}
}

func watched[T any](v *Inventory, cached *kube.Cache[T]) *kube.Cache[T] {
	v.all = append(v.all, cached)
	return cached
}

// names caches only that objects exist, without their contents.
func (v *Inventory) names(resource schema.GroupVersionResource, namespaces []string) *kube.Cache[partial] {
	return watched(v, kube.NewCache(namespaces,
		func(namespace string) kube.Source[*partialList] {
			return v.metadata.Resource(resource).Namespace(namespace)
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

// follow keeps the caches current until ctx ends.
func (v *Inventory) follow(ctx context.Context) {
	var running parallel.Group
	for _, cached := range v.all {
		running.Go(ctx, cached.Run)
	}
	if v.AwaitSync(ctx) == nil {
		v.history.begin()
	}
	running.Wait()
}

// Synced reports whether the caches have been filled.
func (v *Inventory) Synced() bool {
	return !slices.ContainsFunc(v.all, func(cached runnable) bool { return !cached.Settled() })
}

// AwaitSync returns once the caches have been filled.
func (v *Inventory) AwaitSync(ctx context.Context) error {
	if !kube.Await(ctx, v.Synced) {
		return errors.New("still loading the list of autoscalers")
	}
	return nil
}
