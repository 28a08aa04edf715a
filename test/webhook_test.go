//go:build e2e

package test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
)

// KEDA's own webhook and operator are the second opinion on the rules.
func TestTheCasesAgainstKEDA(t *testing.T) {
	box := newWorldApart(t, sandbox.Options{}).box // so many new objects can crash an operator before 2.20 again and again
	paths, err := filepath.Glob("../internal/diagnose/rules/testdata/*/*.yaml")
	require.NoError(t, err)
	// Those name hosts that KEDA would look up. The test below stands in for them.
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.Contains(path, "/reports/") })
	require.NotEmpty(t, paths)
	for i, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			namespace := fmt.Sprintf("case-%d", i)
			require.NoError(t, box.Apply(t.Context(), "", sandbox.Namespace(namespace)))

			// The webhook reads from a cache, so each object gets a moment to reach it.
			var denied error
			for document := range strings.SplitSeq(string(content), "\n---\n") {
				denied = errors.Join(denied, box.Apply(t.Context(), namespace, document))
				time.Sleep(400 * time.Millisecond)
			}

			stdout, stderr, _ := runCheck(t, "", nil, "--complete", "--keda-version", box.KEDAVersion.String(), "-o", "json", path)
			require.Empty(t, stderr)
			found := findingsIn(t, stdout)
			if denied != nil {
				assert.NotEmpty(t, found, "denied with no finding: %v", denied)
			} else {
				assert.NotContains(t, stdout, "blocks pausing", "it was admitted")
			}
		})
	}
}

// Each case of a critical rule gives the words with which the API server or KEDA's operator refuses it. None gets as far as connecting.
func TestKEDAFailsOnWhatIsCalledCritical(t *testing.T) {
	const (
		prometheus = `triggers: [{type: prometheus, metadata: {serverAddress: "http://127.0.0.1:1", query: up, %s}}]`
		behavior   = cpuOnly + ", advanced: {horizontalPodAutoscalerConfig: {behavior: {scaleDown: {%s}}}}"
	)
	w := newWorld(t)
	cases := []struct{ rule, spec, complaint string }{
		{"field-invalid", cpuOnly + ", pollingInterval: 30s", "pollingInterval"},
		{"hpa-invalid", fmt.Sprintf(behavior, "stabilizationWindowSeconds: 7200"), "3600"},
		{"hpa-invalid", fmt.Sprintf(behavior, "policies: [{type: Pod, value: 1, periodSeconds: 15}]"), "Unsupported value"},
		{"trigger-unknown", "triggers: [{type: promethues, metadata: {}}]", "no scaler found"},
		{"setting-missing", fmt.Sprintf(prometheus, "namespace: a"), "threshold"},
		{"setting-missing", `triggers: [{type: metrics-api, metadata: {url: "http://127.0.0.1:1", valueLocation: a}}]`, "targetValue"},
		{"setting-missing", `triggers: [{type: redis, metadata: {listName: a}}]`, "no addresses or hosts"},
		{"setting-invalid", fmt.Sprintf(prometheus, "threshold: 100m"), "threshold"},
		{"setting-invalid", fmt.Sprintf(prometheus, `threshold: "0"`), "must be positive"},
		{"setting-invalid", fmt.Sprintf(prometheus, `threshold: "1", ignoreNullValues: "no"`), "ignoreNullValues"},
		{"setting-invalid", `triggers: [{type: kafka, metadata: {bootstrapServers: "127.0.0.1:1", consumerGroup: a, offsetResetPolicy: oldest}}]`, "offsetResetPolicy"},
		{"credentials-missing", fmt.Sprintf(prometheus, `threshold: "1", authModes: bearer`), "bearer"},
		{"credentials-missing", `triggers: [{type: aws-sqs-queue, metadata: {queueURL: a, awsRegion: a, awsEndpoint: "http://127.0.0.1:1"}}]`, "awsAccessKeyID"},
		{"credentials-missing", `triggers: [{type: gcp-storage, metadata: {bucketName: a}}]`, "credentials not found"},
		{"credentials-missing", `triggers: [{type: azure-queue, metadata: {queueName: a}}]`, "no connection setting"},
		{"kind-invalid", cpuOnly, "could not find the requested resource"},
	}
	refusals := make([]error, len(cases))
	for i, c := range cases {
		name := fmt.Sprint("case-", i)
		workload, _, _ := strings.Cut(sandbox.App{Name: name, Replicas: 1}.Manifests(), "---")
		w.apply(workload)
		manifest := scaledObject(name, name, c.spec)
		if c.rule == "kind-invalid" {
			manifest = strings.Replace(manifest, "keda.sh/", "keda.k8s.io/", 1)
		}
		stdout, _, _ := runCheck(t, manifest, nil, "--keda-version", w.box.KEDAVersion.String(), "-")
		assert.Contains(t, stdout, "critical "+c.rule)
		w.eventually("KEDA's webhook to see the workload", func() bool {
			_, refusals[i] = w.try(manifest)
			return refusals[i] == nil || !strings.Contains(refusals[i].Error(), `Deployment.apps`)
		})
	}
	for i, c := range cases {
		w.eventually(fmt.Sprintf("%s to be refused with %q", c.spec, c.complaint), func() bool {
			if refusals[i] != nil {
				return strings.Contains(refusals[i].Error(), c.complaint)
			}
			name := fmt.Sprint("case-", i)
			said := string(w.scaler(keda.ScaledObject, name).Condition(keda.ConditionReady).Message)
			for _, event := range w.events("KEDAScalerFailed") {
				if event.InvolvedObject.Name == name {
					said += event.Message
				}
			}
			if w.olderKEDA() { // some of them give the API server's reason only in their log
				for line := range strings.Lines(w.box.Log("operator")) {
					if strings.Contains(line, fmt.Sprintf(`"name":%q,"namespace":%q`, name, w.ns)) {
						said += line
					}
				}
			}
			return strings.Contains(said, c.complaint) && w.hpa(name) == nil
		})
	}
}
