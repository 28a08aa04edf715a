package manifest_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/kedabot/kedabot/internal/diagnose/manifest"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
)

const (
	scaledObject = `apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: worker # für alle
spec:
  scaleTargetRef: {name: worker}
  maxReplicaCount: 6
`
	asJSON = `{"apiVersion": "keda.sh\/v1alpha1", "kind": "ScaledObject",
	"metadata": {"name": "worker", "annotations": {"a": "\ud83d\ude00"}}, "spec": {"scaleTargetRef": {"name": "worker"}, "maxReplicaCount": 6}}`
)

// summary is each autoscaler as "line name max HPAs", and then each problem.
func summary(set *manifest.Set) string {
	var lines []string
	for place, s := range set.Snapshots(rules.Settings{}, true) {
		lines = append(lines, fmt.Sprint(place.Line, " ", s.Scaler.Name, " ", s.Scaler.Max(), " ", len(s.HPAs)))
	}
	for _, problem := range set.Problems {
		lines = append(lines, problem.String()+": "+problem.Cause)
	}
	return strings.Join(lines, "\n")
}

func read(text string) string {
	set := manifest.NewSet(manifest.Options{Namespace: "default"})
	set.Read("f", strings.NewReader(text))
	return summary(set)
}

func TestEveryWayToWriteAManifest(t *testing.T) {
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		encoded, err := unicode.UTF16(order, mark).NewEncoder().String(strings.ReplaceAll(scaledObject, "\n", "\r\n"))
		require.NoError(t, err)
		return encoded
	}
	item := "- " + strings.ReplaceAll(strings.TrimSpace(scaledObject), "\n", "\n  ") + "\n"
	var hpas strings.Builder
	for _, version := range []string{"v1", "v2beta1", "v2beta2", "v2"} {
		fmt.Fprintf(&hpas, "---\n{apiVersion: autoscaling/%s, kind: HorizontalPodAutoscaler, metadata: {name: %[1]s}, spec: "+
			"{scaleTargetRef: {kind: Deployment, name: worker}, metrics: [{resource: {targetAverageUtilization: 5}}]}}\n", version)
	}
	for text, want := range map[string]string{
		"":              "f: it holds no document of Kubernetes: did the command before this one fail?",
		"# none\n---\n": "f: it holds no document of Kubernetes: did the command before this one fail?",
		scaledObject:    "1 worker 6 0",
		"\ufeff" + strings.ReplaceAll(scaledObject, "\n", "\r\n"):        "1 worker 6 0",
		strings.ReplaceAll(scaledObject, "ü", "\xfc"):                    "1 worker 6 0",
		utf16(unicode.LittleEndian, unicode.UseBOM):                      "1 worker 6 0",
		utf16(unicode.BigEndian, unicode.UseBOM):                         "1 worker 6 0",
		"---\n---\n# Source: a\n--- # b\n" + scaledObject + "...\n---\n": "5 worker 6 0",
		strings.Replace(scaledObject, "6", "${MAX:-6}", 1):               "1 worker 100 0",
		asJSON:                                 "1 worker 6 0",
		"{}\n" + asJSON + "\n[" + asJSON + "]": "2 worker 6 0\n4 worker 6 0",
		"kind: List\napiVersion: v1\nitems:\n" +
			item: "4 worker 6 0",
		"kind: ScaledObjectList\napiVersion: keda.sh/v1alpha1\nitems: [{metadata: {name: " +
			"a}}]": "3 a 100 0",
		"base: &base {maxReplicaCount: 3, minReplicaCount: 1}\n" +
			strings.Replace(scaledObject, "maxReplicaCount: 6", "<<: [*base]", 1): "1 worker 3 0",
		"base: &base {maxReplicaCount: 3}\n" + strings.Replace(scaledObject, "spec:", "spec:\n  <<: *base", 1): "1 worker 6 0",
		scaledObject + "  triggers:\n${TRIGGERS}\n  cooldownPeriod: 1":                                         "1 worker 6 0",
		scaledObject + hpas.String(): "1 worker 6 4",
		"kind: ConfigMap\napiVersion: v1\ndata: {a: '{{ .Values.x }}'}\n---\njust words\n---\n- 1\n---\nkind: " +
			"ScaledObject\napiVersion: example.com/v1": "",
	} {
		assert.Equal(t, want, read(text), text)
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	with := func(old, replacement string) string { return strings.Replace(scaledObject, old, replacement, 1) }
	for text, want := range map[string]string{
		"{{- if .Values.on }}\n" + scaledObject + "{{- end }}":             "f:1: this is an unrendered template",
		with("6", "{{ .Values.max }}"):                                     "f:7: this is an unrendered template",
		with("{name: worker}", `{name: "{{ .Release.Name }}"}`):            "f:6: this is an unrendered template",
		with("  max", " max"):                                              "f:6: broken YAML at or just after this line: did not find expected key",
		with("  max", "\tmax"):                                             "f:7: broken YAML",
		with("  name: worker", "  labels: {}"):                             "f:1: this object has no metadata.name",
		scaledObject + "kind: Service":                                     `f:8: a second "kind"`,
		"a: [\n---\n" + scaledObject:                                       "3 worker 6 0\nf:1: broken YAML",
		scaledObject + "  triggers: [" + strings.Repeat("{},", 1001) + "]": "f:8: spec.triggers must be a list of at most 1000",
		"a: b\r---\rc: d":                                                  "f:1: its lines end in a bare carriage return",
		"a: &a [*a]":                                                       "f:1: its aliases expand",
		strings.Repeat("---\na: &a "+strings.Repeat("x", 40_000)+"\nb: ["+strings.Repeat("*a,", 1000)+"]\n", 2): "f:6: its aliases expand",
		"\x7fELF\x02\x00\x00": "f:1: broken YAML",
		"m: &m {" + manyKeys(2000) + "}\nt: &t {metadata: *m}\n" + scaledObject + "  triggers: [" +
			strings.Repeat("*t,", 2000) + "]": "its aliases expand",
	} {
		assert.Contains(t, read(text), want, "%.200s", text)
	}
}

func manyKeys(count int) string {
	var keys strings.Builder
	for i := range count {
		fmt.Fprintf(&keys, "k%d: v,", i)
	}
	return keys.String()
}

func FuzzRead(f *testing.F) {
	paths, err := filepath.Glob("../rules/testdata/*/*.yaml")
	require.NoError(f, err)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(content)
	}
	f.Add([]byte(`{"kind": "List", "items": [&a {"kind": "ScaledJob", "apiVersion": "keda.sh/v1alpha1", <<: *a}]}`))
	f.Fuzz(func(t *testing.T, content []byte) {
		set := manifest.NewSet(manifest.Options{Namespace: "default"})
		set.Read("file", bytes.NewReader(content))
		for _, problem := range set.Problems {
			assert.NotEmpty(t, problem.Cause)
		}
		for place, snapshot := range set.Snapshots(rules.Settings{Tolerance: 0.1}, true) {
			assert.Positive(t, place.Line)
			for _, finding := range rules.Check(snapshot).Findings {
				assert.NotEmpty(t, finding.Message)
			}
		}
	})
}
