//go:build e2e

package test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
)

func (w *world) helm(values string, args ...string) (string, error) {
	command := exec.CommandContext(w.Context(), "../.cache/bin/helm", append(args, "kedabot", "../deploy/chart", "-n", w.botNS, "-f", "-")...)
	command.Env, command.Stdin = []string{"HOME=" + w.TempDir(), "KUBECONFIG=" + w.box.AdminKubeconfig()}, strings.NewReader(values)
	output, err := command.CombinedOutput()
	return string(output), err
}

// installChart moves the bot to a new namespace, where it has only the rights, the config and the settings that the chart gives it.
func (w *world) installChart(values string) {
	w.Helper()
	w.botNS += "-chart"
	w.applyClusterWide("{apiVersion: v1, kind: Namespace, metadata: {name: " + w.botNS +
		", labels: {pod-security.kubernetes.io/enforce: restricted}}}")
	output, err := w.helm("rbac: {createRoles: false}\n"+values, "install", "--skip-crds")
	require.NoError(w, err, output)

	config, err := w.box.Client.CoreV1().ConfigMaps(w.botNS).Get(w.Context(), "kedabot", metav1.GetOptions{})
	require.NoError(w, err)
	deployment, err := w.box.Client.AppsV1().Deployments(w.botNS).Get(w.Context(), "kedabot", metav1.GetOptions{})
	require.NoError(w, err)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "kedabot"}, Spec: deployment.Spec.Template.Spec}
	_, err = w.box.Client.CoreV1().Pods(w.botNS).Create(w.Context(), pod, metav1.CreateOptions{})
	require.NoError(w, err, "its Pods must meet the restricted profile")

	w.options.Namespace, w.options.Config, w.options.Watch = w.botNS, config.Data["config.yaml"], nil
	for _, variable := range pod.Spec.Containers[0].Env {
		if variable.Name == "KEDABOT_WATCH_NAMESPACES" {
			w.options.Watch = strings.Split(variable.Value, ",")
		}
	}
}

// asBot is someone who has stolen the bot's token.
func (w *world) asBot() *keda.Client {
	path, err := w.box.AccountKubeconfig(w.Context(), w.botNS, "kedabot")
	require.NoError(w, err)
	access, err := clientcmd.BuildConfigFromFlags("", path)
	require.NoError(w, err)
	client, err := keda.NewClient(access)
	require.NoError(w, err)
	return client
}

func (w *world) patchAsBot(patch string) error {
	_, err := w.asBot().Scalers(keda.ScaledObject, w.ns).Patch(w.Context(), "checkout",
		types.MergePatchType, []byte(patch), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}

func (w *world) assertNoRightIsMissing() {
	w.Helper()
	assert.NotRegexp(w, "(?i)forbidden|incomplete", w.bot.Log())
	output, _ := w.doctor()
	assert.Contains(w, output, "every right")
	assert.NotContains(w, strings.ReplaceAll(output, "FAIL  KEDA's metrics adapter", ""), "FAIL ", "only the adapter does not run here")
}

func TestTheChart(t *testing.T) {
	t.Parallel()
	for mode, values := range map[string]string{
		"cluster-wide": "config: {alerts: {settle: 1s, routes: [{channel: %[2]s}]}}",
		"namespaces":   "watchNamespaces: [%[1]s]\nconfig: {allowSpecChanges: true, alerts: {settle: 1s, routes: [{channel: %[2]s}]}}",
	} {
		t.Run(mode, func(t *testing.T) {
			w := newWorldApart(t, sandbox.Options{})
			w.deploy(checkout())
			w.deployJob("reports")
			w.installChart(fmt.Sprintf(values+"\nbindings: [{channel: %[2]s, role: operator, namespaces: [%[1]s]}]", w.ns, w.nobody))
			w.eventually("the policy to bite", func() bool { return apierrors.IsInvalid(w.patchAsBot(`{"spec":{"maxReplicaCount":500}}`)) })
			const behavior = `{"spec":{"advanced":{"horizontalPodAutoscalerConfig":{"behavior":{"scaleUp":%s}}}}}`
			for _, theft := range []string{
				`{"spec":{"triggers":[{"type":"prometheus","metadata":{}}]}}`, `{"spec":{"minReplicaCount":null}}`, `{"spec":{"pollingInterval":3600}}`,
				`{"metadata":{"labels":{"a":"b"}}}`, `{"metadata":{"finalizers":null}}`, `{"metadata":{"annotations":{"kedabot.dev/ignore":"at-max"}}}`,
				fmt.Sprintf(behavior, `{"selectPolicy":"Disabled"}`),
			} {
				assert.ErrorContains(t, w.patchAsBot(theft), "kedabot may", theft)
			}
			tolerance := w.patchAsBot(fmt.Sprintf(behavior, `{"tolerance":"20m"}`))
			_, listing := w.asBot().Scalers(keda.ScaledObject, "").List(t.Context(), metav1.ListOptions{})
			assert.Equal(t, mode == "namespaces", tolerance == nil, tolerance)
			assert.Equal(t, mode == "namespaces", apierrors.IsForbidden(listing))

			w.ops = w.nobody // the channel that only the chart has bound
			w.start()
			w.change("pause checkout at 0 for 1h because test", "holding at 0", "No Pods left")
			w.change("pause reports for 1h --auto-resume", "No Jobs or Pods left")
			w.dueAt(time.Now())
			w.posted("reports`", "Automatically")
			w.click(oncall, w.posted("time is up"), "Resume")
			w.posted("checkout` is resumed")
			w.fight("checkout")
			w.posted("Two autoscalers, so neither scales")
			w.assertNoRightIsMissing()
			output, _ := w.doctor()
			assert.NotContains(t, output, "can change any field")
		})
	}
}

func TestTheChartWithLimits(t *testing.T) {
	w := newWorldApart(t, sandbox.Options{})
	w.deploy(checkout())
	w.installChart("allowLimits: true")
	w.eventually("the policy to bite", func() bool { return apierrors.IsInvalid(w.patchAsBot(`{"spec":{"pollingInterval":7}}`)) })
	assert.ErrorContains(t, w.patchAsBot(`{"spec":{"idleReplicaCount":0}}`), "kedabot may not change the spec, but for its bounds")
	w.start()
	w.change("limit checkout min 3 max 30", "limited to 3–30")
	w.change("resume checkout", "between 2 and 20")
	assert.NoError(t, w.deployPolitely(sandbox.App{Name: "checkout", Replicas: 7, Min: 4, Max: 25}))
}

func TestTheChartForAlertsOnly(t *testing.T) {
	w := newWorldApart(t, sandbox.Options{})
	w.deploy(checkout())
	w.installChart("alertsOnly: true\nconfig: {alerts: {settle: 1s, routes: [{channel: " + w.ops + "}]}}")
	w.start()
	assert.True(t, apierrors.IsForbidden(w.patchAsBot("{}")))
	w.ask("freeze checkout", "alerts only", "kubectl -n "+w.ns+" annotate")
	w.ask("status checkout", "whether it scales")
	w.fight("checkout")
	w.posted("Two autoscalers, so neither scales")
	w.assertNoRightIsMissing()
}

func TestTheChartsValues(t *testing.T) {
	w := newWorld(t)
	for values, complaint := range map[string]string{
		"replica: 3": "replica",
		"bindings: [{channel: payments, role: operator, namespaces: [a]}]": "channel",
		"bindings: [{channel: C01, role: admin, namespaces: [a]}]":         "role",
		"ingress: {enabled: true, host: a.example}":                        "slack.transport",
		"{alertsOnly: true, rbac: {removeHPAs: true}}":                     "alertsOnly rules out",
	} {
		output, err := w.helm(values, "template")
		assert.Error(t, err, values)
		assert.Contains(t, output, complaint)
	}
	w.installChart(`
slack: {transport: http}
ingress: {enabled: true, host: a.example, tlsSecret: tls, className: nginx}
networkPolicy: {enabled: true, metricsFrom: [{podSelector: {}}]}
priorityClassName: system-cluster-critical
tolerations: [{operator: Exists}]
bindings: [{group: "team:sre", role: viewer, namespaces: ["*", default]}]`)
	_, err := w.box.Client.NetworkingV1().Ingresses(w.botNS).Get(t.Context(), "kedabot", metav1.GetOptions{})
	require.NoError(t, err)
	w.awaitRight("team:sre", "list", "", true)
}

// Nothing routes to a Service here, so the chart's webhook is pointed at the bot's address, under a certificate for loopback.
func TestTheChartsWebhook(t *testing.T) {
	w := newWorldApart(t, sandbox.Options{})
	w.deploy(checkout())
	values := "admission: {enabled: true, failurePolicy: Fail}\nconfig: {admission: {mode: deny}}"
	w.installChart(values)
	secret := func() map[string][]byte {
		secret, err := w.box.Client.CoreV1().Secrets(w.botNS).Get(t.Context(), "kedabot-admission", metav1.GetOptions{})
		require.NoError(t, err)
		return secret.Data
	}
	generated := secret()
	output, err := w.helm("rbac: {createRoles: false}\n"+values, "upgrade")
	require.NoError(t, err, output)
	assert.Equal(t, generated, secret(), "an upgrade keeps the certificate")

	webhooks := w.box.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	installed, err := webhooks.Get(t.Context(), "kedabot-"+w.botNS, metav1.GetOptions{})
	require.NoError(t, err)
	client := &installed.Webhooks[0].ClientConfig
	pair, err := tls.X509KeyPair(generated["tls.crt"], generated["tls.key"])
	require.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(client.CABundle)
	_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: client.Service.Name + "." + w.botNS + ".svc"})
	require.NoError(t, err)

	w.options.AdmissionCerts = w.box.Dir
	w.start()
	client.URL, client.Service, client.CABundle = new("https://"+w.bot.Addresses[2]+*client.Service.Path), nil, w.box.Admin.CAData
	_, err = webhooks.Update(t.Context(), installed, metav1.UpdateOptions{})
	require.NoError(t, err)
	w.eventually("a denial", func() bool {
		_, err := w.try(sandbox.HPA("rival", "checkout", ""), metav1.DryRunAll)
		return err != nil && strings.Contains(err.Error(), "hpa-conflict")
	})

	// Even set to fail closed, and down, it blocks neither a pause nor the resume.
	w.bot.Stop()
	w.annotate("checkout", keda.PausedReplicas, `"0"`)
	w.eventually("the pause", func() bool { return w.hpa("checkout") == nil && w.replicas(checkout()) == 0 })
	w.annotate("checkout", keda.PausedReplicas, "null")
	w.eventually("the resume", func() bool { return w.hpa("checkout") != nil })

	output, err = w.helm("admission: {enabled: true, certManager: {enabled: true}}", "template")
	require.NoError(t, err, output)
	assert.Contains(t, output, "cert-manager.io/inject-ca-from: "+w.botNS+"/kedabot")
}

func TestTheChartInAFurtherCluster(t *testing.T) {
	w := newWorld(t)
	eu := w.remote()
	eu.deploy(checkout())
	eu.applyClusterWide(sandbox.Namespace(w.botNS))
	output, err := eu.helm(fmt.Sprintf("remote: {enabled: true}\nrbac: {createRoles: false}\nbindings: [{channel: %s, role: "+
		"responder, namespaces: [%s]}]", w.ops, w.ns), "install", "--skip-crds")
	require.NoError(t, err, output)
	_, err = eu.box.Client.AppsV1().Deployments(w.botNS).Get(t.Context(), "kedabot", metav1.GetOptions{})
	assert.True(t, apierrors.IsNotFound(err))
	kubeconfig, err := eu.box.AccountKubeconfig(t.Context(), w.botNS, "kedabot")
	require.NoError(t, err)

	w.options.Config = "clusters: {eu: {kubeconfig: " + kubeconfig + "}}"
	w.start()
	w.change("freeze checkout --cluster eu", "holding at 7")
	w.assertNoRightIsMissing()

	output, err = eu.helm("remote: {enabled: true, user: far-away}", "template")
	require.NoError(t, err, output)
	assert.Contains(t, output, "request.userInfo.username == 'far-away'")
	assert.NotContains(t, output, "ServiceAccount")
}

func TestThePlainManifestsConfineTheBotInAnyNamespace(t *testing.T) {
	w := newWorldApart(t, sandbox.Options{})
	w.deploy(checkout())
	policy, err := os.ReadFile("../deploy/manifests/policy.yaml")
	require.NoError(t, err)
	w.applyClusterWide(string(policy))
	w.eventually("the policy to bite", func() bool { return apierrors.IsInvalid(w.patchAsBot(`{"spec":{"maxReplicaCount":500}}`)) })
	w.patch("checkout", `{"spec":{"maxReplicaCount":30}}`)
}

func TestThePolicyAllowsOptingOutOfFluxOnlyWithLimits(t *testing.T) {
	const (
		add    = `{"metadata":{"annotations":{"kedabot.dev/limit-added":"` + keda.FluxReconcile + `","` + keda.FluxReconcile + `":"disabled"}}}`
		remove = `{"metadata":{"annotations":{"kedabot.dev/limit-added":null,"` + keda.FluxReconcile + `":null}}}`
	)
	w := newWorldApart(t, sandbox.Options{})
	w.deploy(checkout())
	confine := func(values string) {
		policy, err := w.helm(values, "template", "-s", "templates/policy.yaml")
		require.NoError(t, err, policy)
		w.applyClusterWide(policy)
	}
	confine("allowLimits: false")
	w.eventually("the policy to bite", func() bool { return apierrors.IsInvalid(w.patchAsBot(add)) })
	w.annotate("checkout", keda.FluxReconcile, `"disabled"`)
	assert.True(t, apierrors.IsInvalid(w.patchAsBot(remove)), "that one is somebody else's")
	w.patch("checkout", add)
	require.NoError(t, w.patchAsBot(remove), "what a limit has added can always go")

	w.patch("checkout", remove)
	confine("allowLimits: true")
	w.eventually("the policy to allow it", func() bool { return w.patchAsBot(add) == nil })
	require.NoError(t, w.patchAsBot(`{"metadata":{"annotations":{"`+keda.FluxDriftDetection+`":"disabled"}}}`))
}
