package rules_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/cmd/kedabot/terminal"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox/golden"
	"github.com/kedabot/kedabot/scheduler"
)

func findings(t *testing.T, manifests, version string, complete bool) []terminal.Finding {
	t.Helper()
	result := terminal.CheckFiles([]string{"-"}, strings.NewReader(manifests), complete,
		terminal.CheckOptions{Config: config.Defaults(), Version: keda.ParseVersion(version)})
	require.Empty(t, result.Problems)
	return result.Findings
}

func names(found []terminal.Finding) string {
	var all []string
	for _, finding := range found {
		all = append(all, finding.Rule)
	}
	return cmp.Or(strings.Join(all, ", "), "none")
}

// Each file names on its first line the rules that it breaks, or a word that its finding has. The labels are model-labelled.
func TestCases(t *testing.T) {
	paths, err := filepath.Glob("testdata/*/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		first, _, _ := strings.Cut(string(content), "\n")
		found := findings(t, string(content), "", true)
		if word, mentions := strings.CutPrefix(first, "# expect: finding mentioning "); mentions {
			require.Len(t, found, 1, path)
			assert.Contains(t, found[0].Message, word, path)
			assert.Equal(t, found, findings(t, string(content), "", false), "%s needs no --complete", path)
		} else {
			assert.Equal(t, strings.TrimPrefix(first, "# expect: "), names(found), path)
		}
		for _, finding := range found {
			assert.NotEmpty(t, finding.Fix, path)
			assert.NotContains(t, finding.Message+finding.Fix, "%!", path)
		}
	}
}

func TestReference(t *testing.T) {
	var out strings.Builder
	for _, group := range []struct {
		needs   rules.Needs
		heading string
	}{
		{rules.Manifests, "In files and clusters"},
		{rules.WholePicture, "In clusters, and with `--complete`"},
		{rules.OnlyFiles, "Only in files"},
		{rules.Cluster, "Only in clusters"},
	} {
		fmt.Fprintf(&out, "### %s\n\n| Rule | Severity | Fires when |\n|---|---|---|\n", group.heading)
		for _, rule := range rules.Table() {
			name, severity := "`"+rule.Name+"`", string(rule.Severity)
			if rule.Advisory && rule.Needs != rules.OnlyFiles {
				name += "†"
			}
			if rule.Settle > 0 {
				severity += ", " + scheduler.FormatDuration(rule.Settle)
			}
			if rule.Needs == group.needs {
				fmt.Fprintf(&out, "| %s | %s | %s |\n", name, severity, rule.When)
			}
		}
		out.WriteString("\n")
	}
	golden.Section(t, "../../../docs/rules.md", out.String())
}
