package rules_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name + ".yaml")
	require.NoError(t, err)
	return string(content)
}

func TestWhereVersionsDiffer(t *testing.T) {
	for name, want := range map[string]map[string]string{
		"cases/fallback-cpu-plus-prometheus":    {"2.16.1": "fallback-unsupported", "2.17.0": "fallback-unsupported", "2.17.1": "none"},
		"cases/fallback-value-metric-type":      {"2.17.3": "fallback-unsupported", "2.18": "none"},
		"cases/cpu-type-in-metadata":            {"2.17.3": "none", "2.18.0": "trigger-invalid"},
		"cases/utilization-95-custom-tolerance": {"2.17.3": "field-ignored, tolerance-unreachable", "2.18.0": "none"},
		"edges/hpa-opted-out":                   {"2.13.1": "hpa-conflict", "2.14.0": "hpa-conflict"},
		"edges/hpa-name-over-63":                {"2.19.0": "none", "2.20.0": "name-too-long", "2.21.2": "none"},
	} {
		for version, rules := range want {
			assert.Equal(t, rules, names(findings(t, read(t, name), version, true)), "%s on %s", name, version)
		}
	}
}

func TestWhatIsNotInTheFilesMayExist(t *testing.T) {
	for _, name := range []string{"cases/auth-in-other-namespace", "cases/target-in-other-namespace"} {
		assert.Empty(t, findings(t, read(t, name), "", false), name)
	}
	assert.Equal(t, "requests-missing", names(findings(t, read(t, "cases/cpu-without-requests"), "", false)))
}

func TestFindingsGiveTheObjectsNumbers(t *testing.T) {
	for name, want := range map[string]string{
		"cases/utilization-95-capped": "only above 104.5% of its request, but its limits stop it at 100%. Lower the cpu target " +
			"to 89% or less",
		"cases/cron-step-inside-tolerance": "step from 40 to 42 replicas, a change of 5%",
		"cases/formula-uses-cpu-trigger":   "unknown name load. ",
		"cases/target-in-other-namespace":  "There is a Deployment worker (apps/v1) in the namespace shop.",
		"edges/paused-misspelt":            "Write autoscaling.keda.sh/paused-replicas",
	} {
		found := findings(t, read(t, name), "", true)
		require.Len(t, found, 1)
		assert.Contains(t, found[0].Message+" "+found[0].Fix, want)
	}
}

func TestHugeObjectsAndCrowds(t *testing.T) {
	const object = "---\napiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {name: a%d}\nspec: {scaleTargetRef: {name: a}, %s}\n"
	found := findings(t, fmt.Sprintf(object, 0, "triggers: ["+strings.Repeat("{metadata: {}},", 1000)+"]"), "", false)
	require.Len(t, found, 1)
	assert.True(t, strings.HasSuffix(found[0].Message, "Trigger 10 (no type) needs a type. And 990 more."), found[0].Message)

	formula := strings.Repeat("(", 50_000) + "a" + strings.Repeat(")", 50_000)
	assert.Empty(t, findings(t, fmt.Sprintf(object, 0,
		`triggers: [{type: vendor, name: a, metadata: {}}], advanced: {scalingModifiers: {target: "1", formula: "`+formula+`"}}`), "", false))

	vast := `minReplicaCount: 1, triggers: [{type: cpu, metricType: AverageValue, metadata: {value: "1e-999999999"}}]`
	assert.Equal(t, "trigger-invalid", names(findings(t, fmt.Sprintf(object, 0, vast), "", false)))

	var crowd strings.Builder
	for i := range 100 {
		fmt.Fprintf(&crowd, object, i, "triggers: [{type: vendor, metadata: {}}]")
	}
	found = findings(t, crowd.String(), "", false)
	require.Len(t, found, 99)
	assert.Contains(t, found[98].Message, "a0 (0–100 replicas) and a99 ")
}
