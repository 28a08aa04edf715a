package metrics

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/sandbox/golden"
)

func TestReference(t *testing.T) {
	var out strings.Builder
	out.WriteString("| Metric | Labels | Meaning |\n|---|---|---|\n")
	for _, metric := range table() {
		fmt.Fprintf(&out, "| `%s` | %s | %s |\n", metric.Name, strings.Join(metric.Labels, ", "), metric.Help)
	}
	golden.Section(t, "../../../docs/operations.md", out.String())
}

func TestTheAlertRulesUseMetricsThatExist(t *testing.T) {
	rules, err := os.ReadFile("../../../deploy/chart/templates/monitoring.yaml")
	require.NoError(t, err)
	used := regexp.MustCompile(`kedabot_\w+`).FindAllString(string(rules), -1)
	require.Contains(t, used, SlackUp)
	for _, name := range used {
		assert.True(t, slices.ContainsFunc(table(), func(m Metric) bool { return m.Name == name }), name)
	}
}
