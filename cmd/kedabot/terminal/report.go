package terminal

import (
	"path"
	"slices"
	"time"

	"github.com/kedabot/kedabot/internal/api"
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
	// Refused was certainly not stored.
	Refused Outcome = "refused"
	// Unknown got no clear answer to its write.
	Unknown      Outcome = "unknown"
	NotConfirmed Outcome = "not-confirmed"
	// Overtaken was stored, and then changed by something else.
	Overtaken Outcome = "overtaken"
)

// Succeeded reports whether a script may go on.
func (o Outcome) Succeeded() bool { return o == Requested || o == Confirmed || o == Unchanged }

// Object names an autoscaler in the output. It has no kind if none was found.
type Object struct {
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func objectOf(object api.ObjectRef) Object { return Object{object.Kind, object.Namespace, object.Name} }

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

func (r *Report) addTerms(terms api.Terms, overrides bool) {
	if terms.Until == nil {
		return
	}
	r.Until, r.AutoResume = terms.Until.UTC(), terms.AutoResume != ""
	then := "reminds the object's alert routes, or else the channels that may resume it"
	if r.AutoResume && overrides {
		then = "ends this pause. The one that it overrides then decides again, so it stays paused"
	} else if r.AutoResume {
		then = "resumes it, unless Git owns the pause or that would be a surprise"
	}
	r.Notes = append(r.Notes, "At "+r.Until.Format(time.RFC3339)+", a kedabot that runs for this cluster "+then+".")
}

// Text is the report for people.
func (r Report) Text() string { return lines(r.Object, r.Summary, r.Problems, r.Notes) }

func lines(object Object, summary string, details ...[]string) string {
	all := []string{path.Join(object.Namespace, object.Name) + ": " + summary}
	for _, detail := range slices.Concat(details...) {
		all = append(all, "  "+detail)
	}
	return Lines(all...)
}
