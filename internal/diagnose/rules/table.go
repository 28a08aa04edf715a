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

	// Advisory is true of a rule that an upgrade has brought: admission denies under it only if the config names it.
	Advisory bool

	// settledBy lists the fields by which a kustomize patch may settle its finding.
	settledBy string
	// onlyIfHealthy is true of advice, which is given once nothing else is wrong.
	onlyIfHealthy bool
	// jobs is true if it applies to ScaledJobs too.
	jobs bool
	// breaks is true if it would explain KEDA calling the object not ready.
	breaks bool
	// symptom is true if a rule that breaks would explain its finding, which then explains those of later symptoms.
	symptom bool
	// undecidable reports whether the snapshot cannot settle the question.
	undecidable func(*Snapshot) bool
	check       func(*Snapshot) []Finding
}

// IsAdvice reports whether a finding of some severity is a hint on a setup that may well be meant. Those open no alert unasked.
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
	HPAConflict   = "hpa-conflict"
	PauseBlocked  = "pause-blocked"
	PausedTooLong = "paused-too-long"
	PodsStuck     = "pods-stuck"
	KindInvalid   = "kind-invalid"
	FieldInvalid  = "field-invalid"
	FieldIgnored  = "field-ignored"

	untouchedRule        = "untouched"
	atMaxRule            = "at-max"
	flappingRule         = "flapping"
	unresolvableKindRule = "unresolvable-kind"
)

// Table lists every rule. Causes come before their symptoms.
func Table() []Rule {
	return slices.Concat(textRules(), specRules(), scalerRules(), liveRules(), adviceRules())
}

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
