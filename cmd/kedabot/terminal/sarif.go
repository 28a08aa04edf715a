package terminal

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"

	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
)

// The part of SARIF 2.1.0 that code scanning reads.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifRule struct {
		ID    string    `json:"id"`
		Short sarifText `json:"shortDescription"`
		Full  sarifText `json:"fullDescription"`
		Help  sarifText `json:"help"`
	}
	sarifInvocation struct {
		Successful    bool          `json:"executionSuccessful"`
		Notifications []sarifResult `json:"toolExecutionNotifications,omitempty"`
	}
	sarifResult struct {
		RuleID    string          `json:"ruleId,omitempty"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
)

// locations is never empty, since GitHub refuses a whole log for one result that has none.
func locations(file string, line int) []sarifLocation {
	if file == "-" {
		file = "stdin"
	}
	address := url.URL{Path: filepath.ToSlash(filepath.Clean(file))}
	if filepath.IsAbs(file) {
		address.Scheme = "file"
	}
	var location sarifLocation
	location.Physical.Artifact.URI, location.Physical.Region.StartLine = address.String(), max(line, 1)
	return []sarifLocation{location}
}

// SARIF is the findings for code scanning. A run with unreadable input counts as successful, or its findings would be discarded.
func (r CheckResult) SARIF() string {
	run := sarifRun{Results: []sarifResult{}, Invocations: []sarifInvocation{{Successful: true}}}
	driver := &run.Tool.Driver
	driver.Name, driver.Rules = "kedabot", []sarifRule{}
	levels := map[config.Severity]string{config.Critical: "error", config.Warning: "warning", config.Info: "note"}
	for _, f := range r.Findings {
		if !slices.ContainsFunc(driver.Rules, func(rule sarifRule) bool { return rule.ID == f.Rule }) {
			rule := rules.Named(f.Rule)
			driver.Rules = append(driver.Rules, sarifRule{f.Rule, sarifText{rule.Title}, sarifText{rule.When}, sarifText{rule.When}})
		}
		message := fmt.Sprintf("%s %s/%s: %s Fix: %s", f.Kind, f.Namespace, f.Name, f.Message, f.Fix)
		file := cmp.Or(f.File, path.Join("cluster", f.Namespace, f.Kind, f.Name))
		run.Results = append(run.Results, sarifResult{f.Rule, levels[f.Severity], sarifText{message}, locations(file, f.Line)})
	}
	for _, problem := range r.Problems {
		run.Invocations[0].Notifications = append(run.Invocations[0].Notifications,
			sarifResult{Level: "warning", Message: sarifText{"cannot read: " + problem.Cause}, Locations: locations(problem.File, problem.Line)})
	}
	return JSON(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}
