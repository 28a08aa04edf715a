package command

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/internal/sandbox/golden"
)

func TestReference(t *testing.T) {
	var out strings.Builder
	var all []grammar.Option
	out.WriteString("| Command | Does | Needs |\n|---|---|---|\n")
	for _, command := range table(parts{}) {
		for _, option := range command.Options {
			if !slices.Contains(all, option) {
				all = append(all, option)
			}
		}
		usage := strings.NewReplacer("/keda ", "", " [OPTIONS]", "", "|", `\|`).Replace(command.usage())
		fmt.Fprintf(&out, "| `%s` | %s | %s |\n", strings.Join(append([]string{usage}, command.Aliases...), "`, `"),
			command.summary, strings.TrimSuffix(command.needs, "."))
	}
	out.WriteString("\n| Option | Meaning |\n|---|---|\n")
	for _, option := range all {
		fmt.Fprintf(&out, "| %s | %s |\n", strings.Join(spellings(option.Info()), ", "), option.Info().Help)
	}
	golden.Section(t, "../../../docs/commands.md", out.String())
}
