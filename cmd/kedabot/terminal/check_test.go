package terminal_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/cmd/kedabot/terminal"
	"github.com/kedabot/kedabot/internal/config"
)

const (
	head   = "apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {name: w}\n"
	scaler = head + `spec: {scaleTargetRef: {name: w}, minReplicaCount: 1, triggers: [{type: cpu, metricType: Utilization, metadata: {value: "50"}}]}`
	hpa    = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: h}, spec: {scaleTargetRef: {kind: Deployment, name: w}, maxReplicas: 3}}"
	bare   = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: w}, spec: {template: {spec: {containers: [{name: app}]}}}}"
)

type tree = map[string]string

func run(t *testing.T, files tree, complete bool, exclude ...string) terminal.CheckResult {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o750))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
	return terminal.CheckFiles([]string{".", "."}, nil, complete, terminal.CheckOptions{Config: config.Defaults(), Exclude: exclude})
}

func outcome(result terminal.CheckResult) string {
	out := fmt.Sprintf("exit %d, %d checked, %d passed over", result.Status(), result.Checked, len(result.PassedOver))
	for _, finding := range result.Findings {
		out += fmt.Sprintf("; %s %s", finding.Severity, finding.Rule)
	}
	return out
}

func TestRepositoriesAsTheyAre(t *testing.T) {
	for name, c := range map[string]struct {
		files tree
		want  string
	}{
		"other files": {
			tree{"a/b/one.YML": scaler, "README.md": "{{", ".git/x.yaml": "{{", "values.yaml": "replicas: 3", "tsconfig.json": "{ // a\n"},
			"exit 0, 1 checked, 1 passed over",
		},
		"a broken one of ours": {tree{"a.yaml": scaler + "\n  x: ["}, "exit 2, 0 checked, 0 passed over"},
		"a chart": {
			tree{"c/Chart.yaml": "name: c", "c/templates/a.yaml": head + "{{ .Values }}", "c/templates/b.yaml": "{{", "so.yaml": scaler},
			"exit 0, 1 checked, 1 passed over",
		},
		"one folder":  {tree{"a/so.yaml": scaler, "a/hpa.yaml": hpa}, "exit 1, 1 checked, 0 passed over; critical hpa-conflict"},
		"two folders": {tree{"a/so.yaml": scaler, "b/hpa.yaml": hpa}, "exit 0, 1 checked, 0 passed over; info hpa-conflict"},
		"one kustomization": {
			tree{"base/kustomization.yaml": "resources: [hpa.yaml]", "base/hpa.yaml": hpa, "prod/kustomization.yaml": "resources: [../base, so.yaml]", "prod/so.yaml": scaler},
			"exit 1, 1 checked, 0 passed over; critical hpa-conflict",
		},
		"an overlay that deletes the HPA": {
			tree{
				"base/kustomization.yaml": "resources: [hpa.yaml]", "base/hpa.yaml": hpa, "prod/so.yaml": scaler,
				"prod/kustomization.yaml": "resources: [../base, so.yaml]\npatches: [{path: no.yaml}]",
				"prod/no.yaml":            "{$patch: delete, apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: h}}",
			},
			"exit 0, 1 checked, 0 passed over",
		},
		"a file that its kustomization leaves out": {
			tree{"kustomization.yaml": "resources: [so.yaml]", "so.yaml": scaler, "hpa.yaml": hpa}, "exit 0, 1 checked, 0 passed over; info hpa-conflict",
		},
		"a patch": {
			tree{
				"base/kustomization.yaml": "resources: [so.yaml]", "base/so.yaml": scaler, "prod/patches/max.yaml": head + "spec: {maxReplicaCount: 9}",
				"prod/kustomization.yaml": "resources: [../base]\npatchesStrategicMerge: [patches/max.yaml]",
			},
			"exit 0, 1 checked, 0 passed over",
		},
		"requests that a patch may add": {
			overlaid("patches: [{target: {kind: Deployment}, patch: '- {op: add, path: /spec/template/spec/containers/0/resources, value: {requests: {cpu: 1}}}'}]"),
			"exit 0, 1 checked, 0 passed over",
		},
		"a patch on something else": {
			overlaid("patches: [{target: {kind: Deployment}, patch: '- {op: add, path: /spec/paused, value: false}'}]"),
			"exit 1, 1 checked, 0 passed over; critical requests-missing",
		},
		"two teams under one kustomization": {
			tree{
				"kustomization.yaml": "resources: [a, b]", "a/so.yaml": scaler, "b/hpa.yaml": hpa,
				"a/kustomization.yaml": "{namespace: a, resources: [so.yaml]}", "b/kustomization.yaml": "{namespace: b, resources: [hpa.yaml]}",
			},
			"exit 0, 1 checked, 0 passed over",
		},
		"two environments": {
			tree{"dev/so.yaml": scaler, "prod/so.yaml": scaler, "prod/app.yaml": bare, "stage/app.yaml": bare},
			"exit 1, 2 checked, 0 passed over; critical requests-missing",
		},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, outcome(run(t, c.files, false))) })
	}
}

func TestAConflictNamesTheOtherFile(t *testing.T) {
	for complete, severity := range map[bool]config.Severity{true: config.Critical, false: config.Info} {
		found := run(t, tree{"a/so.yaml": scaler, "b/hpa.yaml": "# old\n" + hpa}, complete).Findings[0]
		assert.Equal(t, severity, found.Severity)
		assert.Contains(t, found.Message, "is in b/hpa.yaml:2.")
	}
}

func TestExclude(t *testing.T) {
	files := tree{"a/so.yaml": scaler, "a/testdata/x/so.yaml": scaler, "b/so.test.yaml": scaler}
	for glob, checked := range map[string]int{
		"testdata": 2, "./a/": 1, "*.test.yaml": 2, "**/x/**": 2, "a/*.yaml": 2, "a/**": 1, "test": 3, "[": 3,
	} {
		assert.Equal(t, checked, run(t, files, false, glob).Checked, glob)
	}
}

func TestSARIF(t *testing.T) {
	var log struct {
		Version string
		Runs    []struct {
			Tool struct {
				Driver struct{ Rules []struct{ ID string } }
			}
			Invocations []struct{ ExecutionSuccessful bool }
			Results     []struct {
				RuleID, Level string
				Locations     []json.RawMessage
			}
		}
	}
	result := run(t, tree{"my app/so.yaml": scaler + "\nspek: {}", "bad.yaml": strings.ReplaceAll(scaler, "}", "")}, false)
	require.NoError(t, json.Unmarshal([]byte(result.SARIF()), &log))
	assert.Equal(t, "2.1.0", log.Version)
	assert.True(t, log.Runs[0].Invocations[0].ExecutionSuccessful, "GitHub discards the findings of a run that has failed")
	found := log.Runs[0].Results[0]
	assert.Equal(t, []string{"field-ignored", "field-ignored", "warning"}, []string{log.Runs[0].Tool.Driver.Rules[0].ID, found.RuleID, found.Level})
	assert.JSONEq(t, `{"physicalLocation": {"artifactLocation": {"uri": "my%20app/so.yaml"}, "region": {"startLine": 5}}}`, string(found.Locations[0]))
}
