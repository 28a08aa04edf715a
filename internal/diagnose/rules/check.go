package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
)

// Report is the outcome of checking one object.
type Report struct {
	Findings []Finding
	// Undecided names the rules that neither passed nor failed: what they read is stale or unknown,
	// or their finding is a symptom of another.
	Undecided []string
}

// With adds another report on the same object.
func (r Report) With(other Report) Report {
	return Report{Findings: slices.Concat(r.Findings, other.Findings), Undecided: slices.Concat(r.Undecided, other.Undecided)}
}

// Unsure reports whether a rule is among the undecided ones, where "name/*" stands for all of a validator's.
func Unsure(undecided []string, rule string) bool {
	validator, _, _ := strings.Cut(rule, "/")
	return slices.Contains(undecided, rule) || slices.Contains(undecided, validator+"/*")
}

// Check runs every rule that applies to a ScaledObject or ScaledJob.
func Check(s *Snapshot) Report {
	var report Report
	var broken, rejected, serious bool
	for _, rule := range Table() {
		if rule.check == nil || !s.suits(rule) {
			continue
		}
		symptom := broken && rule.symptom || serious && rule.onlyIfHealthy ||
			rule.Name == PauseBlocked && s.Probe.ByKEDA && (rejected || strings.Contains(s.Probe.Quote, "no matches for kind"))
		if symptom || rule.undecidable != nil && rule.undecidable(s) {
			report.Undecided = append(report.Undecided, rule.Name)
			continue
		}
		// A finding that quotes a variable is about a value that nobody knows yet.
		faults := slices.DeleteFunc(rule.check(s), func(f Finding) bool { return s.Files != nil && HasVariable(f.Message) })
		for _, finding := range merged(faults) {
			broken, rejected = broken || rule.breaks || rule.symptom, rejected || finding.rejected
			finding = s.complete(finding, rule)
			serious, report.Findings = serious || finding.Severity != config.Info, append(report.Findings, finding)
		}
	}
	return report
}

func (s *Snapshot) suits(rule Rule) bool {
	return (rule.Needs != Cluster || s.Live) && (rule.Needs != OnlyFiles || s.Files != nil) && (rule.jobs || s.Scaler.Kind != keda.ScaledJob)
}

func (s *Snapshot) complete(finding Finding, rule Rule) Finding {
	finding.Rule, finding.Severity = rule.Name, cmp.Or(finding.Severity, rule.Severity)
	if s.Files != nil {
		finding = s.Files.qualify(finding, rule)
	}
	finding.Object = cmp.Or(finding.Object, objectOf(s.Scaler.Kind, s.Scaler))
	finding.Ignored = finding.Ignored || Ignores(s.Scaler, rule.Name)
	switch admitted := s.Probe.Answered && s.Probe.Refuser == ""; {
	case !finding.rejected:
	case s.Probe.ByKEDA:
		finding.Message += " It also blocks pausing: KEDA's webhook refuses every write to the object."
		if s.Scaler.Paused() {
			finding.Message += " It is paused now, and cannot be resumed."
		}
	case !s.spellsKindOut(): // the webhook compares kinds letter for letter
	case !admitted || finding.unprobed:
		finding.Message += " It also blocks pausing where KEDA's webhook runs, which refuses every write to the object."
	}
	return finding
}

// CheckHPA checks an HPA, given whether its target's kind is served, and how many ScaledObjects share its namespace.
func CheckHPA(hpa *HPA, kind Presence, neighbours int, version keda.Version) Report {
	switch {
	case neighbours == 0, keda.Made(hpa), optedOut(hpa, version), version.SparesNamespace(), kind == Present:
		return Report{}
	case kind == Unknown:
		return Report{Undecided: []string{unresolvableKindRule}}
	}
	finding := problem("It targets the kind %s in %s, which is not installed. KEDA's webhook (through 2.20) therefore refuses "+
		"every write to every ScaledObject in %s, pauses included.",
		hpa.Target.Kind, cmp.Or(hpa.Target.APIVersion, "apps/v1"), hpa.Namespace).
		fix("Correct its scaleTargetRef, or delete it: kubectl -n %s delete hpa %s", hpa.Namespace, hpa.Name)
	finding.Rule, finding.Severity = unresolvableKindRule, Named(unresolvableKindRule).Severity
	finding.Object, finding.Ignored = objectOf(keda.KindHPA, hpa), Ignores(hpa, unresolvableKindRule)
	return Report{Findings: []Finding{finding}}
}

// Configured applies the config's changes to the rules. The findings of a rule that is off become Ignored.
func (r Report) Configured(changes map[config.RuleName]config.Rule) Report {
	r.Findings = slices.Clone(r.Findings)
	for i := range r.Findings {
		finding := &r.Findings[i]
		change := changes[config.RuleName(finding.Rule)]
		// A finding that was lowered to a note for lack of evidence stays a note, whatever severity is configured.
		if finding.Severity != config.Info || Named(finding.Rule).Severity.Rank() <= config.Info.Rank() {
			finding.Severity = cmp.Or(change.Severity, finding.Severity)
		}
		finding.Ignored = finding.Ignored || change.Off()
	}
	return r
}

// Shown returns the findings that are not Ignored.
func (r Report) Shown() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Ignored })
}
