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
	for _, command := range table(parts{}) {
		fmt.Fprintf(&out, "### `%s`\n\n%s\n\n```\n/keda %s\n```\n\nNeeds %s", command.usage(),
			command.summary, strings.Join(command.examples, "\n/keda "), command.needs)
		var flags []string
		for _, option := range command.Options {
			flags = append(flags, "`--"+string(option)+"`")
			if !slices.Contains(all, option) {
				all = append(all, option)
			}
		}
		if len(flags) > 0 {
			fmt.Fprintf(&out, " Takes %s.", strings.Join(flags, ", "))
		}
		if len(command.Aliases) > 0 {
			fmt.Fprintf(&out, " Also `%s`.", strings.Join(command.Aliases, "`, `"))
		}
		out.WriteString("\n\n")
	}
	out.WriteString("### Options\n\n| Written as | Meaning |\n|---|---|\n")
	for _, option := range all {
		fmt.Fprintf(&out, "| %s | %s |\n", strings.Join(spellings(option.Info()), ", "), option.Info().Help)
	}
	golden.Section(t, "../../../docs/commands.md", out.String())
}
