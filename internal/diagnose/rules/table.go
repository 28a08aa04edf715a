// Package rules finds what is wrong with an autoscaler. Every check is a pure function of a Snapshot, so alerts
// and kedabot check agree.
package rules

import (
	"slices"
	"time"

	"github.com/kedabot/kedabot/internal/config"
)

// Rule is one row of the table that drives the checks and docs/rules.md.
type Rule struct {
	Name     string
	Severity config.Severity
	// Title heads an alert, and When says for the docs when it fires.
	Title, When string
	Needs       Needs
	// Settle is the least time that a finding must last, for a rule that reads a status which flickers.
	Settle time.Duration

	// Advisory rules only warn in admission, unless the config names them, so that an upgrade never blocks a deploy.
	Advisory bool

	// readsWholeSpec is true if a variable that stands for whole lines may settle its finding.
	readsWholeSpec bool
	// onlyIfHealthy holds the rule back while the object has a finding above Info.
	onlyIfHealthy bool
	// jobs is true if it applies to ScaledJobs too.
	jobs bool
	// breaks is true if its finding would explain why KEDA calls the object not ready.
	breaks bool
	// symptom rules are undecided once an earlier rule that is marked breaks or symptom has a finding.
	symptom bool
	// undecidable reports whether the snapshot lacks what the rule needs.
	undecidable func(*Snapshot) bool
	check       func(*Snapshot) []Finding
}

// IsAdvice reports whether a finding is only a hint about a setup that may be intended. By default, those open no alert.
func (r Rule) IsAdvice(severity config.Severity) bool { return r.Advisory && severity == config.Info }

// Needs is how much a rule must see.
type Needs int

// The needs.
const (
	// Manifests can be any part of a cluster's objects.
	Manifests Needs = iota
	// WholePicture is a cluster, or files that are said to be complete.
	WholePicture
	// Cluster is a live one.
	Cluster
	// OnlyFiles is for what a cluster has dropped, or holds in objects that the bot does not watch.
	OnlyFiles
)

// The rules that other code refers to.
const (
	HPAConflict    = "hpa-conflict"
	PauseBlocked   = "pause-blocked"
	PausedTooLong  = "paused-too-long"
	PodsStuck      = "pods-stuck"
	TriggerFailing = "trigger-failing"
	KindInvalid    = "kind-invalid"
	FieldInvalid   = "field-invalid"
	FieldIgnored   = "field-ignored"
	TemplateLeft   = "template-left"

	untouchedRule        = "untouched"
	notReadyRule         = "not-ready"
	fallbackRule         = "fallback-active"
	metricsRule          = "metrics-missing"
	cannotScaleRule      = "cannot-scale"
	jobsRule             = "jobs-failing"
	atMaxRule            = "at-max"
	flappingRule         = "flapping"
	unresolvableKindRule = "unresolvable-kind"
)

// Table lists every rule. Causes come before their symptoms.
// It is shared: do not change it.
func Table() []Rule { return table }

var table = slices.Concat(textRules(), specRules(), scalerRules(), liveRules(), adviceRules())

// Names lists the rules' names.
func Names() []string {
	var names []string
	for _, rule := range Table() {
		names = append(names, rule.Name)
	}
	return names
}

// Named returns a rule. One that this release does not know, from a stored alert, has only its name.
func Named(name string) Rule {
	for _, rule := range Table() {
		if rule.Name == name {
			return rule
		}
	}
	return Rule{Name: name, Title: name}
}
