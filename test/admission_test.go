package test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
)

// guarded starts the bot with its webhook, for the world's namespace. It fails closed, so that silence cannot pass for consent.
func (w *world) guarded(admission string) {
	w.Helper()
	certs := w.TempDir()
	w.writeCertificate(certs, w.box.Dir)
	w.alerting("admission: " + admission + "\n")
	w.options.Config = strings.Replace(w.options.Config, "settle: 1s", "settle: 1h", 1)
	w.options.AdmissionCerts = certs
	w.start()
	w.applyClusterWide(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
  - name: validate.kedabot.dev
    clientConfig: {url: "https://%[2]s/validate", caBundle: %[3]s}
    rules:
      - {apiGroups: [keda.sh], apiVersions: [v1alpha1], operations: ["*"], resources: [scaledobjects, scaledjobs]}
      - {apiGroups: [autoscaling], apiVersions: [v2], operations: ["*"], resources: [horizontalpodautoscalers]}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Fail`, w.ns, w.bot.Addresses[2], base64.StdEncoding.EncodeToString(w.box.Admin.CAData)))
	w.Cleanup(func() {
		assert.NoError(w, w.box.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Delete(context.WithoutCancel(w.Context()),
			w.ns, metav1.DeleteOptions{}))
	})
	w.eventually("the webhook to be called", func() bool {
		warnings, err := w.try(scaledObject("canary", "nothing", cpuOnly), metav1.DryRunAll)
		return err == nil && strings.Contains(warnings, "target-missing")
	})
}

func (w *world) writeCertificate(to, from string) {
	for _, name := range []string{"tls.crt", "tls.key"} {
		content, err := os.ReadFile(filepath.Join(from, name))
		require.NoError(w, err)
		require.NoError(w, os.WriteFile(filepath.Join(to, name), content, 0o600))
	}
}

// try applies one manifest, and returns the warnings that kubectl would print.
func (w *world) try(manifest string, dryRun ...string) (string, error) {
	w.Helper()
	var warnings bytes.Buffer
	access := rest.CopyConfig(w.box.Admin)
	access.WarningHandler = rest.NewWarningWriter(&warnings, rest.WarningWriterOptions{})
	client, err := dynamic.NewForConfig(access)
	require.NoError(w, err)
	var object unstructured.Unstructured
	require.NoError(w, yaml.Unmarshal([]byte(manifest), &object.Object))
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	_, err = client.Resource(resource).Namespace(w.ns).Apply(w.Context(), object.GetName(), &object,
		metav1.ApplyOptions{FieldManager: "argocd-controller", Force: true, DryRun: dryRun})
	return warnings.String(), err
}

const (
	cpuOnly  = `minReplicaCount: 1, triggers: [{type: cpu, metricType: Utilization, metadata: {value: "50"}}]`
	fallback = ", fallback: {failureThreshold: 3, replicas: 2}"
)

func scaledObject(name, workload, spec string) string {
	return fmt.Sprintf("{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: %s}, spec: {scaleTargetRef: {name: %s}, %s}}",
		name, workload, spec)
}

// withoutKEDAsWebhook has a cluster of its own, where only ours can deny.
func withoutKEDAsWebhook(t *testing.T) *world {
	t.Helper()
	w := newWorldApart(t, sandbox.Options{})
	require.NoError(t, w.box.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Delete(t.Context(),
		"keda-admission", metav1.DeleteOptions{}))
	w.deploy(checkout())
	return w
}

func TestAdmissionOfHPAs(t *testing.T) {
	w := newWorld(t)
	w.deploy(checkout())
	w.guarded("{mode: warn}")
	rival := sandbox.HPA("rival", "checkout", "kedabot.dev/ignore: hpa-conflict")
	warnings, err := w.try(rival, metav1.DryRunAll)
	require.NoError(t, err)
	for _, phrase := range []string{"hpa-conflict", "ScaledObject checkout", keda.TransferOwnership} {
		assert.Contains(t, warnings, phrase)
	}

	w.reconfigure(strings.Replace(w.options.Config, "{mode: warn}",
		"{overrides: [{mode: off, namespaces: [other]}, {mode: deny, rules: [hpa-conflict]}]}", 1))
	w.eventually("the new mode", func() bool { _, err := w.try(rival, metav1.DryRunAll); return err != nil })
	assert.Empty(t, w.slack.Messages(), "a dry run posts nothing")
	for range 5 {
		_, err = w.try(rival)
		require.ErrorContains(t, err, "ScaledObject checkout")
	}
	w.posted("Rejected", "`admin` tried to create HPA", "hpa-conflict")

	w.apply(sandbox.HPA("moved", "other", ""))
	_, err = w.try(strings.Replace(sandbox.HPA("moved", "checkout", ""), "autoscaling/v2", "autoscaling/v1", 1))
	require.ErrorContains(t, err, "hpa-conflict")
	w.posted("tried to update HPA", "moved")

	// KEDA's own HPA comes back, and an HPA that opts out of KEDA's webhook is still a rival.
	w.change("freeze checkout", "holding at 7")
	w.change("resume checkout", "its HPA is back")
	_, err = w.try(sandbox.HPA("opted", "checkout", keda.HPAOwnership+`: "false"`), metav1.DryRunAll)
	assert.ErrorContains(t, err, "hpa-conflict")

	w.bot.Stop()
	w.start()
	_, err = w.try(rival)
	require.ErrorContains(t, err, "hpa-conflict")
	w.ask("whoami") // by now a second post would have come
}

func TestTheExamplePolicyLetsAPauseThrough(t *testing.T) {
	w := newWorld(t)
	w.deploy(sandbox.App{Name: "checkout", Replicas: 7, Min: 2, Max: 80})
	policy, err := os.ReadFile("../examples/max-replicas-policy.yaml")
	require.NoError(t, err)
	w.applyClusterWide(string(policy) + "  matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: " + w.ns + "}}}")
	w.eventually("the policy to bite", func() bool {
		return apierrors.IsInvalid(w.tryPatch(keda.ScaledObject, "checkout", `{"spec":{"maxReplicaCount":70}}`, metav1.DryRunAll))
	})
	w.start()
	w.change("freeze checkout", "holding at 7")
	w.change("resume checkout", "is resumed")
	w.patch("checkout", `{"spec":{"maxReplicaCount":50}}`)
}

func TestANewRuleDeniesOnlyIfItIsNamed(t *testing.T) {
	w := newWorld(t)
	w.guarded("{mode: deny}")
	workload, _, _ := strings.Cut(checkout().Manifests(), "---")
	w.apply(workload + `---
{apiVersion: keda.sh/v1alpha1, kind: TriggerAuthentication, metadata: {name: login}, spec: {secretTargetRef: [{parameter: bearerToken, name: a, key: b}]}}`)
	unsent := scaledObject("checkout", "checkout",
		`triggers: [{type: prometheus, authenticationRef: {name: login}, metadata: {serverAddress: "http://127.0.0.1:1", query: up, threshold: "5"}}]`)
	w.eventually("a warning", func() bool {
		warnings, err := w.try(unsent, metav1.DryRunAll)
		require.NoError(t, err)
		return strings.Contains(warnings, "credentials-unused")
	})
	w.reconfigure(strings.Replace(w.options.Config, "{mode: deny}", "{overrides: [{mode: deny, rules: [credentials-unused]}]}", 1))
	w.eventually("a denial", func() bool {
		_, err := w.try(unsent, metav1.DryRunAll)
		return err != nil && strings.Contains(err.Error(), "authModes")
	})
}
