package rules

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
)

// Object identifies what a finding is about.
type Object struct {
	Kind, Namespace, Name string
	UID                   types.UID
}

func objectOf(kind string, object metav1.Object) Object {
	return Object{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID()}
}

// Finding is one problem. Its texts are plain, and may quote the cluster.
type Finding struct {
	Rule     string
	Severity config.Severity
	// Object is the one to report it on. Of two ScaledObjects in conflict it is the newer, whichever was checked.
	Object Object
	// Other is the second party to a conflict.
	Other Object
	// Message says what will go wrong, and Fix what to do.
	Message, Fix string
	// Group is the same for findings that have one cause, and are best reported in one message.
	Group string
	// CallsFor is the count that the load calls for, if the finding is that this is above the maximum.
	CallsFor int32
	// Line is that of the fault in its file, if that is not the object's first.
	Line int
	// Ignored is true if a party's annotation mutes the rule.
	Ignored bool

	// rejected is true if KEDA's webhook refuses the object for this. unprobed is true if a dry run would not show that.
	rejected, unprobed bool
}

func problem(format string, args ...any) Finding {
	return Finding{Message: fmt.Sprintf(format, args...)}
}

func (f Finding) fix(format string, args ...any) Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

func (f Finding) rejectedIf(rejected bool) Finding {
	f.rejected = rejected
	return f
}

// note lowers a finding to Info, where the evidence is too weak for a warning.
func (f Finding) note() Finding {
	f.Severity = config.Info
	return f
}

// merged makes one finding of an object's several faults under one rule. Conflicts stay apart, one for each rival.
func merged(faults []Finding) []Finding {
	const mostTold = 10
	if len(faults) < 2 || faults[0].Other != (Object{}) {
		return faults
	}
	var messages, fixes []string
	all := Finding{Line: faults[0].Line, Severity: faults[0].Severity}
	untold := 0
	for _, fault := range faults {
		all.rejected, all.unprobed = all.rejected || fault.rejected, all.unprobed || fault.unprobed
		if fault.Severity != all.Severity {
			all.Severity = "" // the rule's own, which is never milder
		}
		switch {
		case slices.Contains(messages, fault.Message):
		case len(messages) == mostTold:
			untold++
		case slices.Contains(fixes, fault.Fix):
			messages = append(messages, fault.Message)
		default:
			messages, fixes = append(messages, fault.Message), append(fixes, fault.Fix)
		}
	}
	if untold > 0 {
		messages = append(messages, fmt.Sprintf("And %d more.", untold))
	}
	all.Message, all.Fix = strings.Join(messages, " "), strings.Join(fixes, " ")
	return []Finding{all}
}

// Ignores reports whether an object's annotation mutes a rule.
func Ignores(object metav1.Object, rule string) bool {
	listed := strings.FieldsFunc(strings.ToLower(object.GetAnnotations()[api.AnnotationIgnore]),
		func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	return slices.Contains(listed, rule)
}

// counted gives "the container a" or "the containers a, b".
func counted(noun string, names []string) string {
	if len(names) > 1 {
		noun += "s"
	}
	return noun + " " + strings.Join(names, ", ")
}

// CountOf writes "1 Job" or "2 Jobs".
func CountOf[N int | int32](count N, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}

// Decimal writes a number with no more digits than it needs, and none of floating point's noise.
func Decimal(value float64) string {
	return strconv.FormatFloat(math.Round(value*1e6)/1e6, 'f', -1, 64)
}

// Percent writes 0.025 as "2.5%".
func Percent(fraction float64) string { return Decimal(keda.Thousandths(100*fraction)) + "%" }
