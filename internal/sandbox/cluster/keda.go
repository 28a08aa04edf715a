package cluster

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox/process"
)

// kedaFolder is where make has put the release that KEDA_VERSION names, or else the pinned one.
func kedaFolder() string { return strings.TrimSuffix("keda-"+os.Getenv("KEDA_VERSION"), "-") }

// InstallKEDA applies KEDA's own CRDs, labelled as a release's are. Nothing acts on them until an operator runs.
func (c *Cluster) InstallKEDA(ctx context.Context) error {
	crds, err := c.tool(kedaFolder(), "crds")
	if err != nil {
		return err
	}
	version, err := os.ReadFile(filepath.Join(crds, "version"))
	if err != nil {
		return err
	}
	c.KEDAVersion = keda.ParseVersion(strings.TrimSpace(string(version)))
	if err := c.applyFiles(ctx, filepath.Join(crds, "*.yaml")); err != nil {
		return err
	}
	definitions := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	label := fmt.Appendf(nil, `{"metadata":{"labels":{"app.kubernetes.io/version":%q}}}`, c.KEDAVersion)
	_, err = c.Dynamic.Resource(definitions).Patch(ctx, "scaledobjects.keda.sh", types.MergePatchType, label, metav1.PatchOptions{})
	if err != nil {
		return fmt.Errorf("label KEDA's CRD: %w", err)
	}
	return c.awaitServed(ctx, "/apis/keda.sh/v1alpha1/scaledobjects", "/apis/keda.sh/v1alpha1/scaledjobs")
}

// RunKEDA starts KEDA's real operator and admission webhook, and its metrics adapter if that is wanted.
func (c *Cluster) RunKEDA(ctx context.Context, withAdapter bool) error {
	addresses, err := process.FreeAddresses(ctx, 3)
	if err != nil {
		return err
	}
	probes, grpc, webhook, programs := addresses[0], addresses[1], addresses[2], kedaFolder()+"/programs/"
	env := []string{"KUBECONFIG=" + c.AdminKubeconfig(), "WATCH_NAMESPACE=", "KEDA_CLUSTER_OBJECT_NAMESPACE=default"}
	common := []string{"--cert-dir=" + c.Dir, "--kube-api-qps=200", "--kube-api-burst=400", "--metrics-bind-address=0"}
	runOperator := c.run
	if c.KEDAVersion.Before("2.20") { // it can panic on a new ScaledObject whose status has not reached its cache
		runOperator = c.keepRunning
	}
	err = runOperator(ctx, programs+"operator", env, process.Listening(probes),
		append(common, "--health-probe-bind-address="+probes, "--metrics-service-bind-address="+grpc)...)
	if err != nil {
		return err
	}
	// Tests create a workload and its ScaledObject back to back, so the webhook must read past its cache.
	err = c.run(ctx, programs+"webhooks", env, process.Listening(webhook),
		append(common, "--health-probe-bind-address=0", "--port="+process.Port(webhook), "--cache-miss-to-direct-client")...)
	if err == nil && withAdapter {
		err = c.runAdapter(ctx, programs+"adapter", env, grpc)
	}
	if err != nil {
		return err
	}
	return c.RegisterKEDAWebhook(ctx, webhook)
}

func (c *Cluster) runAdapter(ctx context.Context, program string, env []string, operator string) error {
	addresses, err := process.FreeAddresses(ctx, 1)
	if err != nil {
		return err
	}
	kubeconfig := c.AdminKubeconfig()
	err = c.run(ctx, program, env, process.Listening(addresses[0]),
		"--metrics-service-address="+operator, "--port=0", "--bind-address=127.0.0.1", "--secure-port="+process.Port(addresses[0]),
		"--cert-dir="+c.Dir, "--tls-cert-file="+c.path("tls.crt"), "--tls-private-key-file="+c.path("tls.key"),
		"--authentication-kubeconfig="+kubeconfig, "--authorization-kubeconfig="+kubeconfig, "--lister-kubeconfig="+kubeconfig)
	if err != nil {
		return err
	}
	return c.RegisterMetrics(ctx, "external.metrics.k8s.io", addresses[0])
}

const metricsService = "keda-metrics"

// RegisterMetrics sends the requests of a metrics API group to a server that uses the certificate in Dir.
// A Service's endpoints may not be loopback, but its external name may.
func (c *Cluster) RegisterMetrics(ctx context.Context, group, address string) error {
	err := c.Apply(ctx, "", fmt.Sprintf(`
{apiVersion: v1, kind: Service, metadata: {name: %[1]s, namespace: default}, spec: {type: ExternalName, externalName: localhost}}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.%[4]s}
spec:
  service: {name: %[1]s, namespace: default, port: %[2]s}
  caBundle: %[3]s
  group: %[4]s
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100`, metricsService, process.Port(address), base64.StdEncoding.EncodeToString(c.Admin.CAData), group))
	if err != nil {
		return err
	}
	return c.awaitServed(ctx, "/apis/"+group+"/v1beta1")
}

// RegisterKEDAWebhook sends writes to KEDA's kinds to a server that uses the certificate in Dir.
// KEDA's own registration fails open. This one does not, so that a dead webhook cannot pass for a lenient one.
func (c *Cluster) RegisterKEDAWebhook(ctx context.Context, address string) error {
	var manifest strings.Builder
	manifest.WriteString(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: keda-admission}
webhooks:`)
	for _, kind := range []string{"scaledobject", "scaledjob"} {
		fmt.Fprintf(&manifest, `
  - name: v%[1]s.kb.io
    clientConfig: {url: "https://%[2]s/validate-keda-sh-v1alpha1-%[1]s", caBundle: %[3]s}
    rules: [{apiGroups: [keda.sh], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [%[1]ss]}]
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail`, kind, address, base64.StdEncoding.EncodeToString(c.Admin.CAData))
	}
	return c.Apply(ctx, "", manifest.String())
}
