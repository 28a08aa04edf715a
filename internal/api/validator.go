package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Validator is an outside check of autoscalers. The platform team writes it, and the bot writes its status.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=kedabot
// +kubebuilder:metadata:annotations={"argocd.argoproj.io/sync-options=Prune=false,Delete=false","kustomize.toolkit.fluxcd.io/prune=disabled"}
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="URL",type=string,JSONPath=`.spec.url`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Validator struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Integrity         `json:"-"`

	Spec ValidatorSpec `json:"spec"`
	// +optional
	Status ValidatorStatus `json:"status,omitzero"`
}

// ValidatorList is a page of Validators.
// +kubebuilder:object:root=true
type ValidatorList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Validator `json:"items"`
}

// ValidatorSpec says whom to ask, and about what.
type ValidatorSpec struct {
	// URL starts with http, https, grpc or grpcs.
	// +kubebuilder:validation:Pattern=`^(https?|grpcs?)://.+`
	URL string `json:"url"`
	// Selector picks objects by their labels. Without it, every ScaledObject and ScaledJob is sent.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Namespaces narrows that down. A * stands for any characters.
	Namespaces []string `json:"namespaces,omitempty"`
	// Timeout is like "500ms". It defaults to 2s, and can be up to 10s.
	Timeout string `json:"timeout,omitempty"`
	// CABundle is PEM, as it is or in base64. Without it, the system's roots count.
	CABundle string `json:"caBundle,omitempty"`
	// TokenFile names a file in the bot's folder of validator tokens. Its content is sent as a bearer token.
	TokenFile string `json:"tokenFile,omitempty"`
}

// ValidatorStatus has one condition, Ready.
type ValidatorStatus struct {
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
