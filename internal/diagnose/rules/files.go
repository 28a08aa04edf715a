package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/config"
)

// Files holds what is known, or left unknown, only when an autoscaler is read from manifests.
type Files struct {
	// Faults are in its own text.
	Faults   []Fault
	Unquoted []Unquoted
	// Variables are the paths of the numbers and flags that are left to a substitution, such as ${MAX}.
	Variables []string
	// NoNamespace is true if it names none, and NoTemplate if its workload is among the files and has no Pod template.
	NoNamespace, NoTemplate bool
	// Renamed is what it refers to by a name that its build has changed.
	Renamed []Renamed
	// Partitions gives those of the KafkaTopics that its triggers name.
	Partitions map[string]int
	// Rivals says where each of the snapshot's HPAs and Scalers is, by WorkloadKey.
	Rivals map[string]Whereabouts
	// AddOns are the HTTPScaledObjects that make a ScaledObject for its workload, by name.
	AddOns map[string]Whereabouts

	// Replicas is the count that its workload's manifest sets, if any.
	Replicas  string
	Overlaps  []Overlap
	Budgets   []Budget
	Verticals []Vertical
	// Services gives the namespaces of those that a trigger's host may name, and Secrets those that an authentication names.
	Services map[string][]string
	Secrets  map[string][]Secret
	// KEDANamespace is that of KEDA's operator, if it is among the files.
	KEDANamespace string
}

// Renamed is an object whose name a build has changed.
type Renamed struct {
	Kind, From, To string
	// Field is the path of the reference, as a nameReference has it.
	Field string
}

// Whereabouts says where another object is, and whether it is applied together with the one that is checked.
type Whereabouts struct {
	Place    string
	Together bool
	// Loose is true if only a folder ties the two files together.
	Loose bool
}

// Fault is something in an object's text that the API server would refuse or drop.
type Fault struct {
	// Rule is one of the textRules.
	Rule, Message, Fix string
	Line               int
}

// Unquoted is a value that the API server would refuse for its type.
type Unquoted struct {
	// Annotation is false for a trigger's metadata.
	Annotation bool
	Key, Value string
}

// Overlap is another workload whose Pods the target's selector matches.
type Overlap struct {
	Workload, Place string
	Autoscaled      bool
}

// Budget is a PodDisruptionBudget on the target's Pods. Its limits are counts or percentages.
type Budget struct{ Name, MinAvailable, MaxUnavailable string }

// Vertical is a VerticalPodAutoscaler on the target, and the resources whose requests it changes.
type Vertical struct {
	Name      string
	Resources []string
}

// Secret has the names of its keys.
type Secret struct {
	Namespace string
	Keys      []string
	Together  bool
}

var variable = regexp.MustCompile(`\$[{(A-Z]|\{\{|#\{|<\w[\w .-]*>|__[A-Z]\w*__`)

// HasVariable reports whether text holds a placeholder that some tool fills in before it is applied.
func HasVariable(text string) bool { return variable.MatchString(text) }

// hasVariableIn returns a test for whether a number is left to a variable, at a path that contains one of the words.
func hasVariableIn(words ...string) func(*Snapshot) bool {
	return func(s *Snapshot) bool {
		return s.Files != nil && slices.ContainsFunc(s.Files.Variables, func(path string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(path, word) })
		})
	}
}

// lacks reports whether a whole field of the spec is unknown.
func (s *Snapshot) lacks(field string) bool {
	return s.Files != nil && (slices.Contains(s.Files.Variables, "spec") || slices.Contains(s.Files.Variables, "spec."+field))
}

// span writes a range of replicas.
func (s *Snapshot) span(low, high int32) string {
	if hasVariableIn("Replica")(s) {
		return "?–?"
	}
	return fmt.Sprintf("%d–%d", low, high)
}

func (s *Snapshot) unquoted() []Unquoted {
	if s.Files == nil {
		return nil
	}
	return s.Files.Unquoted
}

func faultsUnder(rule string) func(*Snapshot) []Finding {
	return func(s *Snapshot) []Finding { return findingsOf(s.Files.Faults, rule) }
}

func findingsOf(faults []Fault, rule string) (found []Finding) {
	for _, fault := range faults {
		if fault.Rule == rule {
			found = append(found, Finding{Message: fault.Message, Fix: fault.Fix, Line: fault.Line})
		}
	}
	return found
}

// CheckFaults reports on an object that no other rule reads, such as an authentication.
func CheckFaults(object Object, faults []Fault, ignored func(rule string) bool) (report Report) {
	for _, rule := range []string{KindInvalid, FieldInvalid, FieldIgnored, TemplateLeft} {
		for _, finding := range merged(findingsOf(faults, rule)) {
			finding.Rule, finding.Severity, finding.Object, finding.Ignored = rule, Named(rule).Severity, object, ignored(rule)
			report.Findings = append(report.Findings, finding)
		}
	}
	return report
}

// qualify tones a finding down to a note where the files leave it in doubt, and says where a rival is.
func (f *Files) qualify(finding Finding, rule Rule) Finding {
	if rival, known := f.Rivals[WorkloadKey(finding.Other.Kind, finding.Other.Name)]; known {
		finding = rival.qualify(finding, finding.Other.Kind+" "+finding.Other.Name)
	}
	if rule.readsWholeSpec && slices.Contains(f.Variables, "spec") {
		finding.Severity, finding.rejected = config.Info, false
		finding.Message += " A variable may settle this: check the rendered manifests."
	}
	return finding
}

func (w Whereabouts) qualify(finding Finding, other string) Finding {
	finding.Message += fmt.Sprintf(" The %s is in %s.", other, w.Place)
	if !w.Together {
		finding.Severity, finding.rejected = config.Info, false
		finding.Message = "If both are applied to one cluster: " + finding.Message
	} else if w.Loose {
		finding.Message = "If both are applied: " + finding.Message
	}
	return finding
}

// hostsKEDA guesses whether KEDA's operator runs in a namespace.
func (s *Snapshot) hostsKEDA(namespace string) bool {
	if s.Files != nil && s.Files.KEDANamespace != "" {
		return namespace == s.Files.KEDANamespace
	}
	return strings.Contains(namespace, "keda") || namespace == "kube-system" || HasVariable(namespace)
}
