package keda_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kedabot/kedabot/internal/keda"
)

func decoded[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	require.NoError(t, yaml.Unmarshal([]byte(text), value))
	return value
}

func TestWhoDeploysAnObject(t *testing.T) {
	const owningSpec = `, fieldsV1: {"f:spec": {}}}]`
	for meta, want := range map[string]keda.Deployer{
		`annotations: {argocd.argoproj.io/tracking-id: "shop:keda.sh/ScaledObject:a/cart"}`:                    {Manager: keda.ArgoCD, Application: "shop"},
		`annotations: {argocd.argoproj.io/tracking-id: "shop:keda.sh/ScaledObject:a/original"}`:                {},
		`labels: {argocd.argoproj.io/instance: team_shop}`:                                                     {Manager: keda.ArgoCD, Application: "team_shop"},
		`labels: {app.kubernetes.io/instance: shop}`:                                                           {},
		`labels: {app.kubernetes.io/instance: shop}, managedFields: [{manager: argocd-controller` + owningSpec: {Manager: keda.ArgoCD, Application: "shop"},
		`labels: {kustomize.toolkit.fluxcd.io/name: shop}`:                                                     {Manager: keda.Flux},
		`labels: {helm.toolkit.fluxcd.io/name: shop}`:                                                          {Manager: keda.FluxHelm},
		`managedFields: [{manager: helm` + owningSpec:                                                          {Manager: "helm"},
		`managedFields: [{manager: argocd-server` + owningSpec:                                                 {},
		`managedFields: [{manager: helm, fieldsV1: {"f:metadata": {}}}]`:                                       {},
	} {
		assert.Equal(t, want, keda.DeployerOf(decoded[metav1.ObjectMeta](t, "{name: cart, "+meta+"}")), meta)
	}
}

func TestWhoseManifestSetsReplicas(t *testing.T) {
	for _, c := range []struct {
		manager, operation, applied string
		replicas                    int32
		want                        string
	}{
		{"helm", "Update", "", 1, ""}, // the default, which Helm 3 owns without having set it
		{"helm", "Update", "", 3, "helm"},
		{"helm", "Apply", "", 1, "helm"},
		{"kustomize-controller", "Apply", "", 1, "kustomize-controller"},
		{"argocd-controller", "Update", `{"spec":{}}`, 1, ""},
		{"argocd-controller", "Update", `{"spec":{"replicas":1}}`, 1, "argocd-controller"},
		{"keda", "Update", `{"spec":{"replicas":1}}`, 5, "kubectl apply"},
		{"keda", "Update", "", 5, ""},
	} {
		workload := decoded[metav1.ObjectMeta](t, fmt.Sprintf(`{annotations: {%s: '%s'},
			managedFields: [{manager: %s, operation: %s, fieldsV1: {"f:spec": {"f:replicas": {}}}}]}`,
			corev1.LastAppliedConfigAnnotation, c.applied, c.manager, c.operation))
		manager, declarer := keda.ReplicaOwners(workload, c.replicas)
		assert.Equal(t, []string{c.manager, c.want}, []string{manager, declarer}, c)
	}
}

// syncOf takes YAML for an Application and for Argo CD's settings. Each is empty if it could not be read.
func syncOf(t *testing.T, application, settings string) (sync keda.Sync) {
	t.Helper()
	if application != "" {
		sync.Application = decoded[keda.Application](t, application)
	}
	if settings != "" {
		sync.Settings = *decoded[map[string]string](t, settings)
	}
	return sync
}

func cart() *keda.Scaler {
	scaler := &keda.Scaler{TypeMeta: metav1.TypeMeta{Kind: keda.ScaledObject}, ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "cart"}}
	scaler.Spec.ScaleTargetRef.Name = "cart"
	return scaler
}

func TestWhatArgoCDDoesToALimit(t *testing.T) {
	const (
		heals    = "{spec: {syncPolicy: {automated: {selfHeal: true}}}}"
		ignoring = `{resource.customizations.ignoreDifferences.keda.sh_ScaledObject: "managedFieldsManagers: [kedabot]"}`
	)
	respecting := func(rule string) string {
		return "{spec: {syncPolicy: {automated: {selfHeal: true}, syncOptions: [RespectIgnoreDifferences=true]}, ignoreDifferences: [{" + rule + "}]}}"
	}
	for name, c := range map[string]struct {
		application, settings string
		want                  keda.Fate
	}{
		"self-heal":              {heals, "{}", keda.Undone},
		"synced by hand":         {"{}", "{}", keda.LastsUntilDeploy},
		"switched off":           {"{spec: {syncPolicy: {automated: {selfHeal: true, enabled: false}}}}", "{}", keda.LastsUntilDeploy},
		"no self-heal":           {"{spec: {syncPolicy: {automated: {}}}}", "", keda.LastsUntilDeploy},
		"a sync is due":          {"{spec: {syncPolicy: {automated: {}}}, status: {sync: {revision: b}, operationState: {syncResult: {revision: a}}}}", "{}", keda.Undone},
		"the shipped settings":   {heals, ignoring, keda.LastsUntilDeploy},
		"and respected":          {respecting(""), ignoring, keda.Lasts},
		"for all kinds":          {respecting(""), `{resource.customizations.ignoreDifferences.all: "managedFieldsManagers: [kedabot]"}`, keda.Lasts},
		"in the older form":      {respecting(""), `{resource.customizations: '{"keda.sh/*": {ignoreDifferences: "managedFieldsManagers: [kedabot]"}}'}`, keda.Lasts},
		"for ScaledJobs only":    {respecting(""), strings.Replace(ignoring, "Object", "Job", 1), keda.Undone},
		"by the Application":     {respecting("group: keda.sh, kind: ScaledObject, managedFieldsManagers: [kedabot]"), "", keda.Lasts},
		"by a pointer":           {respecting("group: '*', kind: '*', jsonPointers: [/spec/maxReplicaCount]"), "{}", keda.Lasts},
		"by a query":             {respecting("group: keda.sh, kind: ScaledObject, jqPathExpressions: [.spec.maxReplicaCount]"), "{}", keda.Lasts},
		"the other field":        {respecting("group: keda.sh, kind: ScaledObject, jsonPointers: [/spec/minReplicaCount]"), "{}", keda.Undone},
		"another object":         {respecting("group: keda.sh, kind: ScaledObject, name: db, managedFieldsManagers: [kedabot]"), "{}", keda.Undone},
		"no group":               {respecting("kind: ScaledObject, managedFieldsManagers: [kedabot]"), "{}", keda.Undone},
		"settings unread":        {heals, "", keda.FateUnknown},
		"the Application unread": {"", "{}", keda.FateUnknown},
		"unread, but ignored":    {"", ignoring, keda.LastsUntilDeploy},
	} {
		assert.Equal(t, c.want, syncOf(t, c.application, c.settings).LimitFate(cart(), []string{"maxReplicaCount"}), name)
	}
	assert.Equal(t, keda.Lasts, syncOf(t, heals, "{}").LimitFate(cart(), nil), "Git sets none of its fields")
	assert.Equal(t, keda.Undone, syncOf(t, heals, ignoring).CountFate(cart()))
	assert.Equal(t, keda.Lasts, syncOf(t, respecting("group: apps, kind: Deployment, jsonPointers: [/spec/replicas]"), "{}").CountFate(cart()))
}

func TestWhenASyncWaitsForAResume(t *testing.T) {
	const (
		waves  = "{status: {resources: [{syncWave: 0}, {syncWave: 1}]}}"
		health = "{resource.customizations.health.keda.sh_ScaledObject: %q}"
	)
	for name, c := range map[string]struct{ application, settings, want string }{
		"a later wave":       {waves, "{}", "waits"},
		"an earlier wave":    {"{status: {resources: [{syncWave: -1}, {}]}}", "", "goes on"},
		"a hook after it":    {"{status: {operationState: {syncResult: {resources: [{syncPhase: PostSync}]}}}}", "{}", "waits"},
		"a hook before it":   {"{status: {operationState: {syncResult: {resources: [{syncPhase: PreSync}]}}}}", "{}", "goes on"},
		"a script like ours": {"", fmt.Sprintf(health, "return {status = 'Healthy'}"), "goes on"},
		"one that suspends":  {waves, fmt.Sprintf(health, "return {status = 'Suspended'}"), "waits"},
		"settings unread":    {waves, "", "unknown"},
		"all unread":         {"", "", "unknown"},
	} {
		waits, known := syncOf(t, c.application, c.settings).WaitsForResume(cart())
		assert.Equal(t, []bool{c.want == "waits", c.want != "unknown"}, []bool{waits, known}, name)
	}
}
