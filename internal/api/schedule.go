package api

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Schedule is a window in which an object is paused, once or again and again.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=kedabot
// +kubebuilder:metadata:annotations={"argocd.argoproj.io/sync-options=Prune=false,Delete=false","kustomize.toolkit.fluxcd.io/prune=disabled"}
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.object.cluster`,priority=1
// +kubebuilder:printcolumn:name="In",type=string,JSONPath=`.spec.object.namespace`
// +kubebuilder:printcolumn:name="Object",type=string,JSONPath=`.spec.object.name`
// +kubebuilder:printcolumn:name="At",type=integer,JSONPath=`.spec.hold.replicas`
// +kubebuilder:printcolumn:name="Cron",type=string,JSONPath=`.spec.cron`
// +kubebuilder:printcolumn:name="Zone",type=string,JSONPath=`.spec.timeZone`
// +kubebuilder:printcolumn:name="For",type=string,JSONPath=`.spec.for`
// +kubebuilder:printcolumn:name="Owner",type=string,JSONPath=`.spec.by.name`
type Schedule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Integrity         `json:"-"`

	Spec ScheduleSpec `json:"spec"`
	// +optional
	Status ScheduleStatus `json:"status,omitzero"`
}

// ScheduleList is a page of Schedules.
// +kubebuilder:object:root=true
type ScheduleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Schedule `json:"items"`
}

// ScheduleName derives a name that is short enough to type from what makes a window unique.
func ScheduleName(identity string) string { return hashedName("w", identity)[:10] }

// IsScheduleName tells such a name from that of another record.
func IsScheduleName(name string) bool { return strings.HasPrefix(name, "w-") }

// ScheduleSpec says what to pause, when, and in whose name.
type ScheduleSpec struct {
	// Object has no UID: the window holds for whatever has that name when it starts. Beside Members it has no name,
	// and no namespace unless they share one.
	Object ObjectRef `json:"object"`
	// Members are set in a window for many. Which objects they are is worked out at each start.
	Members *Members `json:"members,omitempty"`
	// Guarded is what someone needs rights on to add, skip or remove a window for many: each object that it names,
	// and each kind in each namespace that its globs covered when it was added.
	Guarded []ObjectRef `json:"guarded,omitempty"`
	// Raises lets a window for many raise a maximum.
	Raises bool `json:"raises,omitempty"`
	Hold   Hold `json:"hold"`
	// Cron gives the starts, by the clocks of TimeZone. Without it, From is the only one.
	Cron     string `json:"cron,omitempty"`
	TimeZone string `json:"timeZone"`
	// From is the earliest start.
	From   metav1.Time     `json:"from"`
	For    metav1.Duration `json:"for"`
	By     Person          `json:"by"`
	Reason string          `json:"reason,omitempty"`
	// Agreed is the loss of volumes that its author has accepted for each start.
	Agreed []Question `json:"agreed,omitempty"`
	// Skip lists starts to leave out.
	Skip []metav1.Time `json:"skip,omitempty"`
}

// Subjects are what rights to the window are asked about.
func (s *ScheduleSpec) Subjects() []ObjectRef {
	if s.Members == nil {
		return []ObjectRef{s.Object}
	}
	return s.Guarded
}

// HoldOn is the hold for one of its objects. To stop many workloads is to stop their ScaledJobs too, which have no count.
func (s *ScheduleSpec) HoldOn(object ObjectRef) *Hold {
	if s.Members != nil && object.Kind == "ScaledJob" && ptr.Equal(s.Hold.Replicas, new(int32)) {
		return &Hold{Mode: ModeCurrent}
	}
	return &s.Hold
}

// ScheduleStatus is what became of the latest start.
type ScheduleStatus struct {
	LastStart *metav1.Time `json:"lastStart,omitempty"`
	// Missed says why it did not pause, if it did not.
	Missed string `json:"missed,omitempty"`
	// Retrying is true while that start is still being tried.
	Retrying bool `json:"retrying,omitempty"`
}
