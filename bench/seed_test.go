package bench

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/keda"
)

// The objects are as Helm and kubectl leave them: with labels, a last-applied annotation and managed fields.
const (
	metadata   = `{name: NAME, labels: {app.kubernetes.io/name: NAME, app.kubernetes.io/managed-by: Helm, team: SPACE}}`
	deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: ` + metadata + `, spec: {replicas: 2, selector: {matchLabels: {app: NAME}},
  template: {metadata: {labels: {app: NAME}}, spec: {containers: [{name: app, image: registry.invalid/NAME, ports: [{containerPort: 8080}],
    env: [{name: QUEUE, value: NAME}], resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 256Mi}}}]}}}}`
	scaledObject = `{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: ` + metadata + `, spec: {scaleTargetRef: {name: NAME}, minReplicaCount: 2, maxReplicaCount: 20,
  triggers: [{type: prometheus, metadata: {serverAddress: "http://prometheus.invalid", threshold: "100", query: "sum(rate(http_requests_total{app='NAME'}[2m]))"}}]}}`
	hpa = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: keda-hpa-NAME, labels: {app.kubernetes.io/name: keda-hpa-NAME, scaledobject.keda.sh/name: NAME},
    ownerReferences: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: NAME, uid: OWNER, controller: true}]},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: NAME}, minReplicas: 2, maxReplicas: 20,
    metrics: [{type: External, external: {metric: {name: s0-prometheus, selector: {matchLabels: {scaledobject.keda.sh/name: NAME}}}, target: {type: AverageValue, averageValue: "100"}}}]}}`
	// hpaStatus takes the average of its metric.
	hpaStatus = `{"status": {"currentReplicas": 2, "desiredReplicas": 2,
  "currentMetrics": [{"type": "External", "external": {"metric": {"name": "s0-prometheus"}, "current": {"averageValue": "%dm"}}}], "conditions": [
  {"type": "AbleToScale", "status": "True", "reason": "ReadyForNewScale", "message": "recommended size matches current size"},
  {"type": "ScalingActive", "status": "True", "reason": "ValidMetricFound", "message": "the HPA could calculate a count from s0-prometheus"},
  {"type": "ScalingLimited", "status": "False", "reason": "DesiredWithinRange", "message": "the desired count is within the acceptable range"}]}}`
	status = `{"status": {"scaleTargetKind": "apps/v1.Deployment", "originalReplicaCount": 2, "conditions": [
  {"type": "Ready", "status": "True", "reason": "ScaledObjectReady", "message": "ScaledObject is defined correctly and is ready for scaling"},
  {"type": "Active", "status": "True", "reason": "ScalerActive", "message": "Scaling is performed because triggers are active"},
  {"type": "Fallback", "status": "False", "reason": "NoFallbackFound", "message": "No fallbacks are active on this scaled object"}, {"type": "Paused", "status": "Unknown"}]}}`
)

func (r *rig) fill(template string, i int) string {
	return strings.NewReplacer("NAME", name(i), "SPACE", r.namespace(i)).Replace(template)
}

func (r *rig) create(i int, template string) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	encoded, err := yaml.YAMLToJSON([]byte(r.fill(template, i)))
	if err := errors.Join(err, object.UnmarshalJSON(encoded)); err != nil {
		return nil, err
	}
	if object.GetOwnerReferences() == nil {
		object.SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: string(encoded)})
	}
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return r.box.Dynamic.Resource(resource).Namespace(r.namespace(i)).Create(r.Context(), object, metav1.CreateOptions{})
}

func (r *rig) scalers(namespace string) dynamic.ResourceInterface {
	return r.box.Dynamic.Resource(keda.GroupVersion().WithResource("scaledobjects")).Namespace(namespace)
}

// grow brings the cluster to so many each of Deployments, ScaledObjects and HPAs, as KEDA would leave them.
func (r *rig) grow(to int) {
	r.Helper()
	r.each(to-r.seeded, func(i int) error {
		i += r.seeded
		_, deploymentErr := r.create(i, deployment)
		scaler, err := r.create(i, scaledObject)
		if err != nil {
			return err
		}
		_, hpaErr := r.create(i, strings.Replace(hpa, "OWNER", string(scaler.GetUID()), 1))
		_, err = r.scalers(r.namespace(i)).Patch(r.Context(), name(i), types.MergePatchType,
			[]byte(status), metav1.PatchOptions{FieldManager: "keda"}, "status")
		return errors.Join(deploymentErr, hpaErr, err, r.measure(i, 0))
	})
	r.seeded = to
}

// measure writes an HPA's status, as its controller does at each look.
func (r *rig) measure(i, round int) error {
	_, err := r.box.Client.AutoscalingV2().HorizontalPodAutoscalers(r.namespace(i)).Patch(r.Context(),
		"keda-hpa-"+name(i), types.MergePatchType,
		fmt.Appendf(nil, hpaStatus, 60_000+i+round), metav1.PatchOptions{FieldManager: "kube-controller-manager"}, "status")
	return err
}

// hold stores a freeze, as the bot would have.
func (r *rig) hold(i int, records *api.Client, until time.Time, state api.State) error {
	op := &api.Operation{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("op-", i)}, Status: api.Begun(api.PhaseDone)}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"true",%q:%q}}}`, keda.Paused, api.AnnotationOperation, op.Name)
	scaler, err := r.scalers(r.namespace(i)).Patch(r.Context(), name(i), types.MergePatchType,
		patch, metav1.PatchOptions{FieldManager: keda.FieldManager})
	if err != nil {
		return err
	}
	object := api.ObjectRef{Cluster: api.LocalCluster, Kind: keda.ScaledObject, Namespace: r.namespace(i), Name: name(i), UID: scaler.GetUID()}
	op.Spec = api.OperationSpec{
		Action: api.ActionPause, By: api.Person{User: user, Channel: fmt.Sprint("C", i%channels)}, AskedAt: metav1.Now(),
		Terms:   api.Terms{Until: &metav1.Time{Time: until}},
		Targets: []api.Target{{Object: object, Hold: &api.Hold{Mode: api.ModeCurrent}}},
	}
	op.Status.Results = []api.Result{{State: state, WrittenAt: op.Status.StartedAt, Replicas: new(int32(2))}}
	op.Status.Messages = []api.Message{{Purpose: api.PurposeChange, Shows: outbox.Digest(op)}}
	if state == api.StateStalled {
		op.Status.Phase, op.Status.Results[0].Replicas = api.PhaseRunning, nil
		seen, err := r.mechanics.Observe(r.Context(), api.ObjectRef{Kind: object.Kind, Namespace: object.Namespace, Name: object.Name})
		if err != nil {
			return err
		}
		op.Status.Results[0].Problems = seen.Verdict().Problems
		op.Status.Messages = []api.Message{{Purpose: api.PurposeChange, Shows: outbox.Digest(op)}, {Purpose: api.PurposeStalled, To: user}}
	}
	_, opErr := records.Operations.Create(r.Context(), op, metav1.CreateOptions{})
	_, err = records.Pauses.Create(r.Context(), &api.Pause{
		ObjectMeta: metav1.ObjectMeta{Name: api.PauseName(object), Labels: map[string]string{api.AnnotationOperation: op.Name}},
		Spec: api.PauseSpec{
			Object: object, Hold: api.Hold{Mode: api.ModeCurrent}, Operation: op.Name,
			Terms: op.FirstTerms(&op.Spec.Targets[0]), Since: metav1.Now(),
			Written: map[string]string{keda.Paused: "true"},
		},
	}, metav1.CreateOptions{})
	return errors.Join(opErr, err)
}

// release undoes so many holds, and deletes every record.
func (r *rig) release(records *api.Client, count int) {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:null,%q:null}}}`, keda.Paused, api.AnnotationOperation)
	r.each(count, func(i int) error {
		_, err := r.scalers(r.namespace(i)).Patch(r.Context(), name(i), types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
	require.NoError(r, errors.Join(
		records.Pauses.DeleteCollection(r.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}),
		records.Operations.DeleteCollection(r.Context(), metav1.DeleteOptions{}, metav1.ListOptions{})))
}
