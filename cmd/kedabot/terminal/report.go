package terminal

import (
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// Outcome is how far a change has got. The names are in the JSON output.
type Outcome string

// The outcomes.
const (
	// Requested was stored, and not waited for.
	Requested Outcome = "requested"
	Confirmed Outcome = "confirmed"
	// Unchanged is a resume of something that was not paused.
	Unchanged Outcome = "unchanged"
	// Skipped is an object that a change to many leaves alone, and Tried a dry run that would go through.
	Skipped Outcome = "skipped"
	Tried   Outcome = "dry-run"
	// Refused was certainly not stored.
	Refused Outcome = "refused"
	// Unknown got no clear answer to its write.
	Unknown      Outcome = "unknown"
	NotConfirmed Outcome = "not-confirmed"
	// Overtaken was stored, and then changed by something else.
	Overtaken Outcome = "overtaken"
)

// Succeeded reports whether a script may go on.
func (o Outcome) Succeeded() bool {
	return slices.Contains([]Outcome{Requested, Confirmed, Unchanged, Skipped, Tried}, o)
}

// Object names an autoscaler in the output. It has no kind if none was found.
type Object struct {
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func objectOf(object api.ObjectRef) Object { return Object{object.Kind, object.Namespace, object.Name} }

func (o Object) path() string { return path.Join(o.Namespace, o.Name) }

// Report is what came of a change.
type Report struct {
	Object
	Outcome Outcome `json:"outcome"`
	Summary string  `json:"summary"`
	// Replicas and Ready are as last observed.
	Replicas   *int32    `json:"replicas,omitempty"`
	Ready      *int32    `json:"ready,omitempty"`
	Until      time.Time `json:"until,omitzero"`
	AutoResume bool      `json:"autoResume,omitempty"`
	// Problems stand in the way, and Notes do not.
	Problems []string `json:"problems,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

func (r *Report) fail(err error) {
	r.Outcome, r.Summary, r.Problems = Refused, "Nothing was changed.", []string{err.Error()}
	if errors.Is(err, kube.ErrUnclear) {
		r.Outcome, r.Summary = Unknown, "The cluster gave no clear answer, so the change may still be stored. Check with kedabot why."
	}
}

func (r *Report) skip(why string) {
	r.Outcome, r.Summary = Skipped, "Left out: "+strings.TrimSuffix(why, ".")+"."
}

// Reports has one for each object.
type Reports struct {
	Items []Report `json:"items"`
}

// Succeeded reports whether a script may go on.
func (r Reports) Succeeded() bool {
	return !slices.ContainsFunc(r.Items, func(report Report) bool { return !report.Outcome.Succeeded() })
}

// Text is the reports for people.
func (r Reports) Text() string { return strings.Join(parallel.Map(r.Items, Report.Text), "") }

func (r *Report) addTerms(terms api.Terms, shape *api.Hold, overrides bool) {
	if terms.Until == nil {
		return
	}
	r.Until, r.AutoResume = terms.Until.UTC(), terms.AutoResume != ""
	then := "reminds the object's alert routes, or else the channels that may resume it"
	switch {
	case r.AutoResume && shape.Limits():
		then = "ends this limit, unless that would be a surprise"
	case r.AutoResume && overrides:
		then = "ends this pause. The one that it overrides then decides again, so it stays paused"
	case r.AutoResume:
		then = "resumes it, unless Git owns the pause or that would be a surprise"
	}
	r.Notes = append(r.Notes, "At "+r.Until.Format(time.RFC3339)+", a kedabot that runs for this cluster "+then+".")
}

// Text is the report for people.
func (r Report) Text() string { return lines(r.Object, r.Summary, r.Problems, r.Notes) }

func lines(object Object, summary string, details ...[]string) string {
	all := []string{object.path() + ": " + summary}
	for _, detail := range slices.Concat(details...) {
		all = append(all, "  "+detail)
	}
	return Lines(all...)
}
