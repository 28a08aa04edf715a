package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/kedabot/kedabot/internal/config"
)

// The exit statuses.
const (
	Clean      = 0
	Findings   = 1
	Unreadable = 2
)

// Status is the exit status. Input that could not be read outweighs findings, and info is no failure.
func (r Result) Status() int {
	switch {
	case len(r.Problems) > 0:
		return Unreadable
	case slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity.Rank() >= config.Warning.Rank() }):
		return Findings
	}
	return Clean
}

// JSON is the findings, as an array even if there are none.
func (r Result) JSON() string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(struct { // strings and numbers always encode
		Findings []Finding `json:"findings"`
	}{append([]Finding{}, r.Findings...)})
	return out.String()
}

// Text is the findings and a summary, for people.
func (r Result) Text() string {
	var out strings.Builder
	counts := map[config.Severity]int{}
	for _, f := range r.Findings {
		if counts[f.Severity]++; f.File != "" {
			fmt.Fprintf(&out, "%s:%d: ", f.File, f.Line)
		}
		fmt.Fprintf(&out, "%s %s: %s %s/%s\n  %s\n  Fix: %s\n\n", f.Severity, f.Rule, f.Kind, f.Namespace,
			f.Name, indented(f.Message), indented(f.Fix))
	}
	var parts []string
	for _, severity := range []config.Severity{config.Critical, config.Warning, config.Info} {
		if counts[severity] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[severity], severity))
		}
	}
	noun := "autoscalers"
	if r.Checked == 1 {
		noun = "autoscaler"
	}
	fmt.Fprintf(&out, "Checked %d %s: %s.", r.Checked, noun, cmp.Or(strings.Join(parts, ", "), "no findings"))
	if len(r.Problems) > 0 {
		out.WriteString(" Some input could not be read.")
	}
	out.WriteString("\n")
	return printable(out.String())
}

// Complaints is what could not be read or checked, for standard error.
func (r Result) Complaints() string {
	var out strings.Builder
	for _, problem := range r.Problems {
		fmt.Fprintf(&out, "%s: cannot read: %s\n", problem.Place, problem.Cause)
	}
	if r.Caveat != "" {
		out.WriteString(r.Caveat + "\n")
	}
	return printable(out.String())
}

func indented(text string) string { return strings.ReplaceAll(text, "\n", "\n    ") }

// printable keeps a manifest from sending escape sequences to the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
