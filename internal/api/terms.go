package api

import (
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AutoResume says what happens to a pause at its deadline. Without it, the owner is reminded.
// +kubebuilder:validation:Enum=safe;idle;always;back
type AutoResume string

// The ways to resume unattended.
const (
	// AutoResumeSafe reminds instead where a resume would ask first.
	AutoResumeSafe AutoResume = "safe"
	// AutoResumeIdle has accepted a drop to zero. That is how a window ends.
	AutoResumeIdle AutoResume = "idle"
	// AutoResumeAlways has accepted a drop to zero, and the loss of running Jobs.
	AutoResumeAlways AutoResume = "always"
	// AutoResumeBack is as safe as the first, and ends a timed resume.
	AutoResumeBack AutoResume = "back"
)

// Terms say whose a pause is and how it is to end. Requests, pauses and descriptions of pauses all hold this one type.
type Terms struct {
	// Owner is who gets reminded, and where. A request leaves it out, since that is its author.
	// +optional
	Owner  Person `json:"owner,omitzero"`
	Reason string `json:"reason,omitempty"`
	// For is the length that a request asks for. Once the pause has started, it has Until instead.
	For *metav1.Duration `json:"for,omitempty"`
	// Until is the deadline. With neither it nor For, nobody is ever reminded.
	Until *metav1.Time `json:"until,omitempty"`
	// Notify lists the users and user groups who are reminded too.
	Notify     []string   `json:"notify,omitempty"`
	AutoResume AutoResume `json:"autoResume,omitempty"`
	// Window names the Schedule that the pause belongs to, until someone extends it or takes it over.
	Window string `json:"window,omitempty"`
}

// Owned is false for a pause that was made outside kedabot.
func (t Terms) Owned() bool { return t.Owner.User != "" }

// From turns a length into a deadline, counted from start.
func (t Terms) From(start time.Time) Terms {
	if t.For != nil {
		t.Until = new(metav1.NewTime(start.Add(t.For.Duration).Truncate(time.Second)))
		t.For = nil
	}
	return t
}

// Overdue reports whether the deadline has passed.
func (t Terms) Overdue(now time.Time) bool { return t.Until != nil && !t.Until.After(now) }

// Same compares everything but Window, which older Pause records leave out.
func (t Terms) Same(other Terms) bool {
	t.Window = other.Window
	return equality.Semantic.DeepEqual(t, other)
}

// Key changes when the owner or the deadline does, which answers every reminder sent so far.
func (t Terms) Key() string {
	if t.Until == nil {
		return t.Owner.User
	}
	return t.Owner.User + "@" + strconv.FormatInt(t.Until.Unix(), 10)
}

// FirstTerms are those under which a target was paused.
func (o *Operation) FirstTerms(target *Target) Terms {
	if target.Terms != nil {
		return *target.Terms
	}
	terms := o.Spec.Terms
	terms.Owner = o.Spec.By
	if o.Status.StartedAt == nil {
		return terms
	}
	return terms.From(o.Status.StartedAt.Time)
}

// Terms are those of a started target now, after any extension or take-over.
func (o *Operation) Terms(index int) Terms {
	if amended := o.Status.Results[index].Terms; amended != nil {
		return *amended
	}
	return o.FirstTerms(&o.Spec.Targets[index])
}

// IndexOf finds the target for an object, or returns -1.
func (o *Operation) IndexOf(object ObjectRef) int {
	for i := range o.Spec.Targets {
		if o.Spec.Targets[i].Object == object {
			return i
		}
	}
	return -1
}
