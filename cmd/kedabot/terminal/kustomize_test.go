package terminal_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/cmd/kedabot/terminal"
	"github.com/kedabot/kedabot/internal/config"
)

// overlaid is a base whose workload has no requests, and an overlay for each text.
func overlaid(overlays ...string) tree {
	files := tree{"base/kustomization.yaml": "resources: [all.yaml]", "base/all.yaml": bare + "\n---\n" + scaler}
	for i, text := range overlays {
		files[fmt.Sprint("o", i, "/kustomization.yaml")] = "resources: [../base]\n" + text
	}
	return files
}

func TestWhatOverlaysShareIsReportedOnce(t *testing.T) {
	const mended = "patches: [{patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: w}, " +
		"spec: {template: {spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}}'}]"
	result := run(t, overlaid("namespace: prod", "namespace: stage", mended), false)
	require.Equal(t, "exit 1, 1 checked, 0 passed over; critical requests-missing", outcome(result))
	found := result.Findings[0]
	assert.Equal(t, "base/all.yaml:3", fmt.Sprint(found.File, ":", found.Line))
	assert.Contains(t, found.Message, "As built from o0, o1.")
}

func TestAReferenceThatKustomizeLeavesBehindIsFound(t *testing.T) {
	for _, complete := range []bool{false, true} {
		assert.Equal(t, "exit 1, 1 checked, 0 passed over; critical reference-renamed", outcome(run(t, overlaid("namePrefix: prod-"), complete)))
	}
	told := overlaid("namePrefix: prod-\nconfigurations: [names.yaml]")
	told["o0/names.yaml"] = "nameReference: [{kind: Deployment, fieldSpecs: [{kind: ScaledObject, path: spec/scaleTargetRef/name}]}]"
	assert.NotContains(t, outcome(run(t, told, true)), "reference-renamed")

	hashed := tree{
		"kustomization.yaml": "{resources: [a.yaml], secretGenerator: [{name: s, literals: [k=v]}]}",
		"a.yaml": "{apiVersion: keda.sh/v1alpha1, kind: TriggerAuthentication, metadata: {name: a}, spec: {secretTargetRef: " +
			"[{parameter: password, name: s, key: k}]}}\n---\n" + head + "spec: {scaleTargetRef: {name: w}, triggers: [{type: redis, " +
			"metadata: {address: 'r.db:6379', listName: a}, authenticationRef: {name: a}}]}",
	}
	assert.Contains(t, run(t, hashed, false).Text(), "It needs the Secret s, which kustomize renames")
}

func TestKustomizationsThatShareOnlyAConfigMapAreOneCluster(t *testing.T) {
	assert.Contains(t, outcome(run(t, tree{
		"common/kustomization.yaml": "resources: [c.yaml]", "common/c.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}",
		"app/kustomization.yaml": "resources: [../common, a.yaml]", "app/a.yaml": bare,
		"scale/kustomization.yaml": "resources: [../common, s.yaml]", "scale/s.yaml": scaler,
	}, true)), "requests-missing")
}

func TestAdviceNamesTheNamespaceOfAKustomization(t *testing.T) {
	const service = "{apiVersion: v1, kind: Service, metadata: {name: redis}}\n---\n"
	files := tree{"all.yaml": service + head + "spec: {scaleTargetRef: {name: w}, triggers: [{type: redis, metadata: {address: 'redis:6379', listName: a}}]}"}
	assert.Contains(t, run(t, files, false).Text(), "redis.NAMESPACE.svc")
	files["kustomization.yaml"] = "{namespace: shop, resources: [all.yaml]}"
	assert.Contains(t, run(t, files, false).Text(), "redis.shop.svc")
	named := terminal.CheckFiles([]string{"all.yaml"}, nil, false, terminal.CheckOptions{Config: config.Defaults()})
	assert.Contains(t, named.Text(), "redis.shop.svc", "as pre-commit names it")
	both := tree{"base/all.yaml": files["all.yaml"], "base/kustomization.yaml": "resources: [all.yaml]"}
	for _, namespace := range []string{"dev", "prod"} {
		both[namespace+"/kustomization.yaml"] = "{namespace: " + namespace + ", resources: [../base]}"
	}
	assert.Contains(t, run(t, both, false).Text(), "redis.NAMESPACE.svc. That differs by overlay")
	files["kustomization.yaml"] = "{namespace: keda, resources: [all.yaml]}"
	assert.Empty(t, run(t, files, false).Findings)
}

func TestAKustomizationThatCannotBeBuiltIsNamedAndFetchesNothing(t *testing.T) {
	var asked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked.Add(1) }))
	defer server.Close()
	plugin := "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: '" + server.URL + "/p'}"
	for text, cause := range map[string]string{
		"components: ['" + server.URL + "/a/b']":                                     "remote",
		"Patches: [{path: '" + server.URL + "/p'}]":                                  "remote",
		"configMapGenerator: [{name: c, files: ['k=" + server.URL + "']}]":           "remote",
		"transformers: [../plugin.txt]":                                              "remote",
		`transformers: ["` + plugin + `"]`:                                           "remote",
		"helmCharts: [{name: c}]":                                                    "Helm chart",
		"generators: ['{apiVersion: a.example/v1, kind: Run, metadata: {name: r}}']": "plugin",
		"components: [gone.yaml]":                                                    "gone.yaml does not exist",
		"patches: [{patch: 'password: hunter2'}]":                                    "patch",
	} {
		files := overlaid(text)
		files["plugin.txt"] = plugin
		result := run(t, files, false)
		assert.Equal(t, "exit 1, 1 checked, 1 passed over; critical requests-missing", outcome(result), text)
		assert.Regexp(t, "o0/kustomization.yaml: .*cannot be built.*"+cause, result.Complaints(), text)
		assert.NotContains(t, result.Complaints(), "hunter2")
	}
	assert.Zero(t, asked.Load())
}

func TestAFileThatABuildWouldLoseIsReported(t *testing.T) {
	result := run(t, tree{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": "# a\r---\r" + strings.ReplaceAll(scaler, "\n", "\r")}, false)
	assert.Equal(t, terminal.Unreadable, result.Status())
	assert.Contains(t, result.Complaints(), "bare carriage return")
}

func TestABuildKeepsToTheLimits(t *testing.T) {
	bomb := "a: &a [" + strings.Repeat("x", 1000) + "]\n"
	for _, name := range "bcdefgh" {
		bomb += fmt.Sprintf("%c: &%[1]c [%s]\n", name, strings.Repeat(fmt.Sprintf("*%c,", name-1), 9))
	}
	assert.Contains(t, run(t, tree{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": bomb}, false).Complaints(), "aliases expand")

	doubling := tree{"d0/kustomization.yaml": "namePrefix: x"}
	for i := range 12 {
		doubling[fmt.Sprint("d", i+1, "/kustomization.yaml")] = fmt.Sprintf("resources: [../d%d, ../d%[1]d]", i)
	}
	assert.Contains(t, run(t, doubling, false).Complaints(), "d12/kustomization.yaml: passed over: it cannot be built")
}

func TestChartsAloneAreOneLineAndNoCleanBill(t *testing.T) {
	files := tree{}
	for _, chart := range []string{"a", "b", "c"} {
		files[chart+"/Chart.yaml"], files[chart+"/templates/so.yaml"] = "name: c", "{{"
	}
	result := run(t, files, false)
	assert.Equal(t, "passed over the templates of 3 Helm charts; check each as in: helm template a | kedabot check -\n", result.Complaints())
	assert.NotContains(t, result.Text(), "no findings")
}

func TestATemplateThatIsLeftInOutputIsAFinding(t *testing.T) {
	rendered := "# Source: c/templates/so.yaml\n" + head +
		"spec: {scaleTargetRef: {name: w}, triggers: [{type: redis, metadata: {address: '{{ .Release.Name }}.db:6379', listName: a}}]}"
	result := terminal.CheckFiles([]string{"-"}, strings.NewReader(rendered), false, terminal.CheckOptions{Config: config.Defaults()})
	assert.Equal(t, "exit 1, 1 checked, 0 passed over; critical template-left", outcome(result))
	assert.Contains(t, result.SARIF(), `"uri": "stdin"`)
	assert.Equal(t, outcome(result), outcome(run(t, tree{"rendered.yaml": rendered}, false)))
}

func TestReplicasInGitThatDoNoHarm(t *testing.T) {
	const app = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: w}, spec: {replicas: 2, template: {spec: {containers: " +
		"[{name: app, resources: {requests: {cpu: 1}}}]}}}}\n---\n"
	assert.Contains(t, outcome(run(t, tree{"a.yaml": app + scaler}, false)), "replicas-in-git")
	assert.Empty(t, run(t, tree{"a.yaml": app + strings.Replace(scaler, "Count: 1", "Count: 2, maxReplicaCount: 2", 1)}, false).Findings)
	assert.Empty(t, run(t, tree{"a.yaml": app + scaler, "argo/app.yaml": "{apiVersion: argoproj.io/v1alpha1, kind: Application, " +
		"metadata: {name: a}, spec: {ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]}}"}, false).Findings)
}

func TestAnItemOfAListKeepsItsLineInABuild(t *testing.T) {
	list := "apiVersion: v1\nkind: List\nitems:\n- " + bare + "\n- " + strings.ReplaceAll(scaler, "\n", "\n  ")
	result := run(t, tree{"kustomization.yaml": "resources: [all.yaml]", "all.yaml": list}, false)
	require.Len(t, result.Findings, 1)
	assert.Equal(t, "all.yaml:5", fmt.Sprint(result.Findings[0].File, ":", result.Findings[0].Line))
}

func TestAFieldThatAPatchBringsInIsPutDownToThePatches(t *testing.T) {
	const patch = "patches: [{patch: '{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: w}, spec: {maxReplicas: 9}}'}]"
	assert.Contains(t, run(t, overlaid(patch), false).Text(), "look in the kustomization's patches")
	written := tree{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": strings.Replace(scaler, "minReplicaCount", "minReplicas", 1)}
	assert.NotContains(t, run(t, written, false).Text(), "patches")
}

func TestAnActionThatABuildWouldDeployIsAFinding(t *testing.T) {
	files := tree{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": head + "spec: {scaleTargetRef: {name: w}, triggers: [{type: prometheus, " +
		"metadata: {serverAddress: 'http://p.m:9090', threshold: '5', query: 'sum(x{ns=\"{{ .Release.Namespace }}\"})'}}]}"}
	assert.Equal(t, "exit 1, 1 checked, 0 passed over; critical template-left", outcome(run(t, files, false)))
}
