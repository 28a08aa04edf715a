package terminal

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/manifest"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
)

// The exit statuses.
const (
	Clean      = 0
	Findings   = 1
	Unreadable = 2
)

// Status is the exit status. Input that could not be read outweighs findings, and info is no failure.
func (r CheckResult) Status() int {
	switch {
	case len(r.Problems) > 0:
		return Unreadable
	case slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity.Rank() >= config.Warning.Rank() }):
		return Findings
	}
	return Clean
}

// JSON is the findings, as an array even if there are none, and what they cover.
func (r CheckResult) JSON() string {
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
	return JSON(struct {
		Findings   []Finding  `json:"findings"`
		Summary    summary    `json:"summary"`
		PassedOver []omission `json:"passedOver"`
		Unreadable []omission `json:"unreadable"`
	}{append([]Finding{}, r.Findings...), summary{r.Checked, r.Files, len(r.PassedOver), len(r.Problems)}, omissions, unreadable})
}

// Text is the findings and a summary, for people.
func (r CheckResult) Text() string {
	var lines []string
	counts := map[config.Severity]int{}
	for _, f := range r.Findings {
		counts[f.Severity]++
		headline := fmt.Sprintf("%s %s: %s %s/%s", f.Severity, f.Rule, f.Kind, f.Namespace, f.Name)
		if f.File != "" {
			headline = fmt.Sprintf("%s:%d: %s", f.File, f.Line, headline)
		}
		lines = append(lines, headline, "  "+f.Message, "  Fix: "+f.Fix, "")
	}
	var parts []string
	for _, severity := range []config.Severity{config.Critical, config.Warning, config.Info} {
		if counts[severity] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[severity], severity))
		}
	}
	summary := fmt.Sprintf("Checked %s: %s.", rules.CountOf(r.Checked, "autoscaler"), cmp.Or(strings.Join(parts, ", "), "no findings"))
	if r.Checked == 0 && len(r.Findings) == 0 {
		summary = "Nothing was checked: no autoscaler was read."
	}
	if len(r.PassedOver) > 0 {
		summary += fmt.Sprintf(" Read %s, and passed over %s.", rules.CountOf(r.Files, "file"), rules.CountOf(len(r.PassedOver), "path"))
	} else if r.Files > 1 {
		summary += fmt.Sprintf(" Read %d files.", r.Files)
	}
	if len(r.Problems) > 0 {
		summary += " Some input could not be read."
	}
	return Lines(append(lines, summary)...)
}

// Complaints is what could not be read or checked, for standard error.
func (r CheckResult) Complaints() string {
	var lines []string
	charts := slices.DeleteFunc(slices.Clone(r.PassedOver), func(left manifest.Omission) bool { return !left.Chart })
	if len(charts) > 1 {
		lines = append(lines, fmt.Sprintf("passed over the templates of %d Helm charts; check each as in: helm template %s | kedabot check -",
			len(charts), filepath.Dir(charts[0].File)))
	}
	for _, left := range r.PassedOver {
		if !left.Routine && (!left.Chart || len(charts) == 1) {
			lines = append(lines, fmt.Sprintf("%s: passed over: %s", left.Place, left.Cause))
		}
	}
	for _, problem := range r.Problems {
		lines = append(lines, fmt.Sprintf("%s: cannot read: %s", problem.Place, problem.Cause))
	}
	if r.Caveat != "" {
		lines = append(lines, r.Caveat)
	}
	return Lines(lines...)
}
