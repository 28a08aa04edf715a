package test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
	"github.com/kedabot/kedabot/internal/sandbox/cluster"
)

func (w *world) apply(manifests string) {
	w.Helper()
	require.NoError(w, w.box.Apply(w.Context(), w.ns, manifests))
}

func (w *world) applyClusterWide(manifests string) {
	w.Helper()
	require.NoError(w, w.box.Apply(w.Context(), "", manifests))
}

// neighbour is the same world, looking at a second namespace that no channel has rights in yet.
func (w *world) neighbour() *world {
	other := *w
	other.ns += "-b"
	w.applyClusterWide(sandbox.Namespace(other.ns))
	return &other
}

// deploy waits until KEDA has made up its mind about each app.
func (w *world) deploy(apps ...sandbox.App) {
	w.Helper()
	for _, app := range apps {
		if w.olderKEDA() && len(app.Triggers) == 0 {
			app.Spec = "pollingInterval: 1"
		}
		w.apply(app.Manifests())
	}
	for _, app := range apps {
		w.eventually("KEDA to take up "+app.Name, func() bool {
			scaler := w.scaler(keda.ScaledObject, app.Name)
			if app.Load == sandbox.Broken {
				return scaler.NotReady() != ""
			}
			polled := app.CPU > 0 || scaler.Status.LastActiveTime != nil || app.Load == sandbox.Idle &&
				scaler.Condition(keda.ConditionActive).Status == metav1.ConditionFalse
			return polled && w.hpa(app.Name) != nil
		})
	}
}

func (w *world) deployJob(name string) {
	w.Helper()
	w.apply(sandbox.ScaledJob(name, 5))
	w.eventually("KEDA to take up "+name, func() bool { return w.scaler(keda.ScaledJob, name).Is(keda.ConditionReady) })
}

func (w *world) keda() *keda.Client {
	client, err := keda.NewClient(w.box.Admin)
	require.NoError(w, err)
	return client
}

func (w *world) scaler(kind, name string) *keda.Scaler {
	w.Helper()
	scaler, err := w.keda().Scalers(kind, w.ns).Get(w.Context(), name, metav1.GetOptions{})
	require.NoError(w, err)
	scaler.Kind = kind
	return scaler
}

func (w *world) tryPatch(kind, name, patch string, dryRun ...string) error {
	_, err := w.keda().Scalers(kind, w.ns).Patch(w.Context(), name, types.MergePatchType, []byte(patch),
		metav1.PatchOptions{FieldManager: "kubectl-annotate", DryRun: dryRun})
	return err
}

// annotate is kubectl annotate on a ScaledObject. value is JSON.
func (w *world) annotate(name, key, value string) {
	w.Helper()
	require.NoError(w, w.tryPatch(keda.ScaledObject, name, fmt.Sprintf(`{"metadata":{"annotations":{%q:%s}}}`, key, value)))
}

// holds returns KEDA's pause annotations on a ScaledObject, as "paused-replicas=0".
func (w *world) holds(name string) string {
	w.Helper()
	annotations := w.scaler(keda.ScaledObject, name).Annotations
	var holds []string
	for _, key := range keda.PauseKeys() {
		if value, present := annotations[key]; present {
			holds = append(holds, strings.TrimPrefix(key, "autoscaling.keda.sh/")+"="+value)
		}
	}
	return strings.Join(holds, " ")
}

func (w *world) workload(app sandbox.App) cluster.Workload {
	return cluster.WorkloadOf(w.box.Dynamic, w.ns,
		keda.ScaleTarget{APIVersion: app.APIVersion(), Kind: cmp.Or(app.Kind, "Deployment"), Name: cmp.Or(app.Workload, app.Name)})
}

func (w *world) replicas(app sandbox.App) int {
	w.Helper()
	replicas, err := w.workload(app).Replicas(w.Context())
	require.NoError(w, err)
	return int(replicas)
}

// hpa returns KEDA's HPA for a ScaledObject, or nil.
func (w *world) hpa(name string) *autoscalingv2.HorizontalPodAutoscaler {
	w.Helper()
	hpa, err := w.box.Client.AutoscalingV2().HorizontalPodAutoscalers(w.ns).Get(w.Context(), "keda-hpa-"+name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	require.NoError(w, err)
	return hpa
}

func (w *world) records() *api.Client {
	client, err := api.NewClient(w.box.Admin, w.botNS)
	require.NoError(w, err)
	return client
}

func (w *world) pauses() []api.Pause {
	w.Helper()
	list, err := w.records().Pauses.List(w.Context(), metav1.ListOptions{})
	require.NoError(w, err)
	return list.Items
}

// operations leaves out history's notes.
func (w *world) operations() []api.Operation {
	w.Helper()
	list, err := w.records().Operations.List(w.Context(), metav1.ListOptions{})
	require.NoError(w, err)
	return slices.DeleteFunc(list.Items, func(op api.Operation) bool { return op.Spec.Note != nil })
}

func (w *world) events(reason string) []corev1.Event {
	w.Helper()
	list, err := w.box.Client.CoreV1().Events(w.ns).List(w.Context(), metav1.ListOptions{FieldSelector: "reason=" + reason})
	require.NoError(w, err)
	return list.Items
}

// grant gives a Kubernetes group exactly these verbs in the namespace. names is a YAML list's inside, and may be empty.
func (w *world) grant(group, verbs, names string) {
	w.Helper()
	role := strings.ToLower(strings.ReplaceAll(group, ":", "-"))
	w.apply(fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: %[1]s}
rules: [{apiGroups: [keda.sh], resources: [scaledobjects, scaledjobs], verbs: [%[2]s], resourceNames: [%[3]s]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: %[1]s}
roleRef: {kind: Role, name: %[1]s}
subjects: [{kind: Group, name: %[4]q}]`, role, verbs, names, group))
	name, _, _ := strings.Cut(names, ",")
	w.awaitRight(group, verbs[strings.LastIndexAny(verbs, ", ")+1:], name, true)
}

// awaitRight waits for the API server's own view of RBAC, which trails a write by a moment.
func (w *world) awaitRight(group, verb, name string, want bool) {
	w.Helper()
	w.eventually("RBAC to change", func() bool {
		review, err := w.box.Client.AuthorizationV1().SubjectAccessReviews().Create(w.Context(), &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{Groups: []string{group}, ResourceAttributes: &authorizationv1.ResourceAttributes{
				Verb: verb, Group: keda.Group, Resource: "scaledobjects", Namespace: w.ns, Name: name,
			}},
		}, metav1.CreateOptions{})
		require.NoError(w, err)
		return review.Status.Allowed == want
	})
}

func groupOf(channel string) string { return "slack:channel:" + channel }

// forbid installs a policy that denies every update of a resource in the namespace, and waits until probe is denied.
// It returns a function that lifts it.
func (w *world) forbid(group, resource, why string, probe func() error) (lift func()) {
	w.Helper()
	return w.forbidWhere(group, resource, why, "true", probe)
}

// forbidWhere denies only the updates for which a CEL expression is true.
func (w *world) forbidWhere(group, resource, why, condition string, probe func() error) (lift func()) {
	w.Helper()
	w.applyClusterWide(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: policy-%[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [%[2]s], apiVersions: ["*"], operations: [UPDATE], resources: [%[3]s]}]
  validations: [{expression: "!(%[5]s)", message: %[4]q}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: binding-%[1]s}
spec: {policyName: policy-%[1]s, validationActions: [Deny]}`, w.ns, group, resource, why, condition))
	w.eventually("the policy to bite", func() bool { return probe() != nil })
	return func() {
		require.NoError(w, w.box.Client.AdmissionregistrationV1().ValidatingAdmissionPolicyBindings().Delete(w.Context(),
			"binding-"+w.ns, metav1.DeleteOptions{}))
		w.eventually("the policy to go", func() bool { return probe() == nil })
	}
}

// writable is a probe for forbid.
func (w *world) writable(name string) func() error {
	return func() error { return w.tryPatch(keda.ScaledObject, name, "{}", metav1.DryRunAll) }
}

func (w *world) alerts() []api.Alert {
	w.Helper()
	list, err := w.records().Alerts.List(w.Context(), metav1.ListOptions{})
	require.NoError(w, err)
	return list.Items
}

// awaitNoted waits until the records know of so many posted alerts, after which a crash cannot repeat one.
func (w *world) awaitNoted(count int) {
	w.Helper()
	w.eventually("the alerts to be noted", func() bool {
		return len(slices.DeleteFunc(w.alerts(), func(a api.Alert) bool { return len(a.Status.Posts) == 0 })) == count
	})
}

func (w *world) patch(name, patch string) {
	w.Helper()
	require.NoError(w, w.tryPatch(keda.ScaledObject, name, patch))
}

// fight adds a second HPA, and waits until admission objects.
func (w *world) fight(name string) {
	w.Helper()
	w.apply(sandbox.HPA(name+"-cpu", name, ""))
	w.eventually("admission to notice", func() bool { return w.writable(name)() != nil })
}

func (w *world) deleteHPA(name string) {
	w.Helper()
	require.NoError(w, w.box.Client.AutoscalingV2().HorizontalPodAutoscalers(w.ns).Delete(w.Context(), name, metav1.DeleteOptions{}))
}

// alerting routes every alert to the channel that may do everything. more continues the alerts section.
func (w *world) alerting(more string) {
	w.options.Config = "alerts:\n  settle: 1s\n  routes: [{channel: " + w.ops + "}]\n" + more
}

// capped has a cpu target that its limit puts out of reach.
func capped(name string) sandbox.App {
	return sandbox.App{Name: name, Replicas: 2, Min: 1, Max: 9, CPU: 95}
}

// dueAt moves every deadline, so that a test need not race its own set-up.
func (w *world) dueAt(deadline time.Time) {
	w.Helper()
	patch := fmt.Appendf(nil, `{"spec":{"until":%q}}`, deadline.UTC().Format(time.RFC3339))
	for _, record := range w.pauses() {
		_, err := w.records().Pauses.Patch(w.Context(), record.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		require.NoError(w, err)
	}
}

// patchAs is a merge patch of a ScaledObject by some tool.
func (w *world) patchAs(manager, name, patch string) {
	w.Helper()
	_, err := w.keda().Scalers(keda.ScaledObject, w.ns).Patch(w.Context(), name, types.MergePatchType,
		[]byte(patch), metav1.PatchOptions{FieldManager: manager})
	require.NoError(w, err)
}

// redeploy is some tool applying a Deployment whose manifest has replicas.
func (w *world) redeploy(manager, name string, replicas int) {
	w.Helper()
	manifest := fmt.Appendf(nil, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {replicas: %d}}", name, replicas)
	_, err := w.box.Client.AppsV1().Deployments(w.ns).Patch(w.Context(), name, types.ApplyPatchType,
		manifest, metav1.PatchOptions{FieldManager: manager, Force: new(true)})
	require.NoError(w, err)
}

func (w *world) annotation(name, key string) string {
	w.Helper()
	return w.scaler(keda.ScaledObject, name).Annotations["kedabot.dev/"+key]
}
