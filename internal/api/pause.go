package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Pause is one hold on one object, and its terms. It is deleted when that hold ends.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=kedabot
// +kubebuilder:metadata:annotations={"argocd.argoproj.io/sync-options=Prune=false,Delete=false","kustomize.toolkit.fluxcd.io/prune=disabled"}
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.object.cluster`,priority=1
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.object.kind`,priority=1
// +kubebuilder:printcolumn:name="In",type=string,JSONPath=`.spec.object.namespace`
// +kubebuilder:printcolumn:name="Object",type=string,JSONPath=`.spec.object.name`
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.spec.hold.mode`
// +kubebuilder:printcolumn:name="At",type=integer,JSONPath=`.spec.hold.replicas`
// +kubebuilder:printcolumn:name="Owner",type=string,JSONPath=`.spec.owner.name`
// +kubebuilder:printcolumn:name="Until",type=string,JSONPath=`.spec.until`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.spec.reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Pause struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Integrity         `json:"-"`

	Spec PauseSpec `json:"spec"`
	// +optional
	Status PauseStatus `json:"status,omitzero"`
}

// PauseList is a page of Pauses.
// +kubebuilder:object:root=true
type PauseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Pause `json:"items"`
}

// PauseSpec says what is paused, by whom, why and until when.
type PauseSpec struct {
	Object ObjectRef `json:"object"`
	Hold   Hold      `json:"hold"`
	// Operation names the request that made this pause. The pauses of one batch share it.
	Operation string `json:"operation"`
	Terms     `json:",inline"`
	Since     metav1.Time `json:"since"`
	// Written holds the annotations that this pause wrote.
	Written map[string]string `json:"written"`
	// Before holds the pause annotations that were there before.
	Before map[string]string `json:"before,omitempty"`
	// Earlier is only in the records of earlier releases. It lists the pauses that this one replaced, the newest first.
	Earlier []EarlierPause `json:"earlier,omitempty"`
	// Previous is the count from before the pause, if known.
	Previous *int32 `json:"previous,omitempty"`
	// NotReady is KEDA's complaint from before the pause. KEDA calls every paused object ready.
	NotReady string `json:"notReady,omitempty"`
}

// PauseStatus is what has been done about the deadline. A new deadline starts it afresh.
type PauseStatus struct {
	// ExtendedAt is when the deadline was last moved.
	ExtendedAt *metav1.Time `json:"extendedAt,omitempty"`
	Reminders  int32        `json:"reminders,omitempty"`
	RemindedAt *metav1.Time `json:"remindedAt,omitempty"`
	// Inherited counts those of the reminders that went to an earlier owner.
	Inherited int32 `json:"inherited,omitempty"`
	// EscalatedTo lists the channels that were told of reminders going unanswered.
	EscalatedTo []string `json:"escalatedTo,omitempty"`
	// Warned is true once the owner has been told that an automatic resume is near.
	Warned bool `json:"warned,omitempty"`
	// Resuming is true while an automatic resume is under way, when it is too late to extend.
	Resuming bool `json:"resuming,omitempty"`
	// Obstacle is why the automatic resume has not happened.
	Obstacle *Obstacle `json:"obstacle,omitempty"`
}

// Obstacle stands in the way of an automatic resume.
type Obstacle struct {
	Failure `json:",inline"`
	// RetryAt is missing if it is now for a person to decide.
	RetryAt *metav1.Time `json:"retryAt,omitempty"`
}

// PauseName stands for an object in buttons, and is the name of one of its Pauses.
func PauseName(object ObjectRef) string { return object.Cluster + "-" + string(object.UID) }

// HoldName names the Pause of any further hold, by the Operation that has made it.
func HoldName(object ObjectRef, operation string) string {
	return hashedName(PauseName(object), operation)
}
