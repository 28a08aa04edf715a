package api

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Alert is one finding that has settled, and where it was posted. It is deleted an hour after it closes.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=kedabot
// +kubebuilder:metadata:annotations={"argocd.argoproj.io/sync-options=Prune=false,Delete=false","kustomize.toolkit.fluxcd.io/prune=disabled"}
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.object.cluster`,priority=1
// +kubebuilder:printcolumn:name="In",type=string,JSONPath=`.spec.object.namespace`
// +kubebuilder:printcolumn:name="Object",type=string,JSONPath=`.spec.object.name`
// +kubebuilder:printcolumn:name="Rule",type=string,JSONPath=`.spec.rule`
// +kubebuilder:printcolumn:name="Severity",type=string,JSONPath=`.spec.severity`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name="Silenced until",type=string,JSONPath=`.status.silence.until`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Alert struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Integrity         `json:"-"`

	Spec AlertSpec `json:"spec"`
	// +optional
	Status AlertStatus `json:"status,omitzero"`
}

// AlertList is a page of Alerts.
// +kubebuilder:object:root=true
type AlertList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Alert `json:"items"`
}

// AlertSpec is the finding.
type AlertSpec struct {
	Object ObjectRef `json:"object"`
	// Other is the second party to a conflict.
	Other    *ObjectRef `json:"other,omitempty"`
	Rule     string     `json:"rule"`
	Severity string     `json:"severity"`
	Message  string     `json:"message"`
	Fix      string     `json:"fix,omitempty"`
	// Group is shared by findings that have one cause, and one message.
	Group string `json:"group,omitempty"`
	// Removable is true if Other is an HPA that the bot may remove.
	Removable bool `json:"removable,omitempty"`
	// CallsFor is the count that the load calls for, if the finding is that this is above the maximum.
	CallsFor int32 `json:"callsFor,omitempty"`
	// Channels are those that it is routed to.
	Channels []string `json:"channels,omitempty"`
}

// Name is the same for one finding whenever it comes back, even on a re-created object.
func (s *AlertSpec) Name() string {
	var other ObjectRef
	if s.Other != nil {
		other = *s.Other
	}
	return hashedName("alert", s.Object.Cluster, s.Rule, s.Object.Kind, s.Object.Path(), other.Kind, other.Name)
}

// AlertState says whether a finding still stands.
type AlertState string

// The states.
const (
	AlertOpen     AlertState = "Open"
	AlertResolved AlertState = "Resolved"
	// AlertDeleted closed because its object was deleted.
	AlertDeleted AlertState = "Deleted"
	// AlertIgnored closed because an annotation or the config has muted its rule.
	AlertIgnored AlertState = "Ignored"
	// AlertUnwatched closed because its cluster has left the config.
	AlertUnwatched AlertState = "Unwatched"
)

// AlertStatus is what became of a finding.
type AlertStatus struct {
	State AlertState `json:"state"`
	// Since is when it entered that state.
	Since metav1.Time `json:"since"`
	// Reopened counts how often it has come back.
	Reopened int32 `json:"reopened,omitempty"`
	// Silence is the one that covers it now.
	Silence *SilenceSpec `json:"silence,omitempty"`
	// Posts has one entry for each channel. Several Alerts may share one message.
	Posts []Post `json:"posts,omitempty"`
}

// Post is a message that shows an Alert.
type Post struct {
	Channel string `json:"channel"`
	TS      string `json:"ts"`
	// Burst is true if the message lists many findings in brief.
	Burst bool `json:"burst,omitempty"`
	// Shows is a digest of what the message shows of this Alert, to tell when it needs an edit.
	Shows string `json:"shows"`
}

// Open reports whether the finding still stands.
func (a *Alert) Open() bool { return a.Status.State == AlertOpen }

// PostIn returns the Alert's message in a channel, or nil.
func (a *Alert) PostIn(channel string) *Post {
	if i := slices.IndexFunc(a.Status.Posts, func(p Post) bool { return p.Channel == channel }); i >= 0 {
		return &a.Status.Posts[i]
	}
	return nil
}

// Parties lists the objects that a finding is about.
func (s *AlertSpec) Parties() []ObjectRef {
	if s.Other == nil {
		return []ObjectRef{s.Object}
	}
	return []ObjectRef{s.Object, *s.Other}
}
