package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Silence keeps some findings from being posted for a time. It is deleted when that is over.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=kedabot
// +kubebuilder:metadata:annotations={"argocd.argoproj.io/sync-options=Prune=false,Delete=false","kustomize.toolkit.fluxcd.io/prune=disabled"}
// +kubebuilder:printcolumn:name="In",type=string,JSONPath=`.spec.scope.namespace`
// +kubebuilder:printcolumn:name="Object",type=string,JSONPath=`.spec.scope.name`
// +kubebuilder:printcolumn:name="Rule",type=string,JSONPath=`.spec.rule`
// +kubebuilder:printcolumn:name="By",type=string,JSONPath=`.spec.by.name`
// +kubebuilder:printcolumn:name="Until",type=string,JSONPath=`.spec.until`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.spec.reason`
type Silence struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Integrity         `json:"-"`

	Spec SilenceSpec `json:"spec"`
}

// SilenceList is a page of Silences.
// +kubebuilder:object:root=true
type SilenceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Silence `json:"items"`
}

// SilenceSpec says what is muted, by whom, why and until when.
type SilenceSpec struct {
	Scope Scope `json:"scope"`
	// Rule is empty for every rule.
	Rule   string      `json:"rule,omitempty"`
	By     Person      `json:"by"`
	Reason string      `json:"reason,omitempty"`
	Until  metav1.Time `json:"until"`
}

// Name is the same for one scope and rule, so that a new silence replaces the last.
func (s *SilenceSpec) Name() string {
	return hashedName("silence", s.Scope.Cluster, s.Scope.Namespace, s.Scope.Kind, s.Scope.Name, s.Rule)
}

// Covers reports whether the silence is about the finding, through either of its parties.
func (s *SilenceSpec) Covers(finding *AlertSpec) bool {
	return (s.Rule == "" || s.Rule == finding.Rule) &&
		(s.Scope.Covers(finding.Object) || finding.Other != nil && s.Scope.Covers(*finding.Other))
}

// OnlyCovers reports whether the silence is about the finding's rule on its object, and nothing else.
func (s *SilenceSpec) OnlyCovers(finding *AlertSpec) bool {
	return s.Rule == finding.Rule && s.Scope == finding.Object.Scope()
}
