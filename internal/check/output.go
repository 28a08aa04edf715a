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

// JSON is the findings, as an array even if there are none, and what they cover.
func (r Result) JSON() string {
	type omission struct {
		Path   string `json:"path"`
		Line   int    `json:"line"`
		Reason string `json:"reason"`
	}
	type summary struct {
		Checked    int `json:"checked"`
		Files      int `json:"files"`
		PassedOver int `json:"passedOver"`
		Unreadable int `json:"unreadable"`
	}
	omissions := make([]omission, len(r.PassedOver))
	for i, left := range r.PassedOver {
		omissions[i] = omission{left.File, left.Line, left.Cause}
	}
	unreadable := make([]omission, len(r.Problems))
	for i, problem := range r.Problems {
		unreadable[i] = omission{problem.File, problem.Line, problem.Cause}
	}
	return encode(struct {
		Findings   []Finding  `json:"findings"`
		Summary    summary    `json:"summary"`
		PassedOver []omission `json:"passedOver"`
		Unreadable []omission `json:"unreadable"`
	}{append([]Finding{}, r.Findings...), summary{r.Checked, r.Files, len(r.PassedOver), len(r.Problems)}, omissions, unreadable})
}

func encode[T any](document T) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(document) // strings and numbers always encode
	return out.String()
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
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
	fmt.Fprintf(&out, "Checked %s: %s.", counted(r.Checked, "autoscaler"), cmp.Or(strings.Join(parts, ", "), "no findings"))
	if r.Files > 1 || len(r.PassedOver) > 0 {
		fmt.Fprintf(&out, " Read %s, and passed over %s.", counted(r.Files, "file"), counted(len(r.PassedOver), "path"))
	}
	if len(r.Problems) > 0 {
		out.WriteString(" Some input could not be read.")
	}
	out.WriteString("\n")
	return printable(out.String())
}

// Complaints is what could not be read or checked, for standard error.
func (r Result) Complaints() string {
	var out strings.Builder
	for _, left := range r.PassedOver {
		if !left.Routine {
			fmt.Fprintf(&out, "%s: passed over: %s\n", left.Place, left.Cause)
		}
	}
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
