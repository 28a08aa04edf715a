package keda

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Authentication is a TriggerAuthentication or a ClusterTriggerAuthentication. It has the names of things, and no credential.
// +kubebuilder:object:root=true
type Authentication struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AuthenticationSpec `json:"spec"`
}

// AuthenticationList is a page of either kind.
// +kubebuilder:object:root=true
type AuthenticationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Authentication `json:"items"`
}

// AuthenticationSpec lists where each parameter comes from.
// +kubebuilder:object:generate=true
type AuthenticationSpec struct {
	Identity   Identity    `json:"podIdentity,omitzero"`
	Secrets    []Parameter `json:"secretTargetRef,omitempty"`
	ConfigMaps []Parameter `json:"configMapTargetRef,omitempty"`
	Env        []Parameter `json:"env,omitempty"`
	Tokens     []Parameter `json:"boundServiceAccountToken,omitempty"`
	HashiCorp  Vault       `json:"hashiCorpVault,omitzero"`
	Azure      Vault       `json:"azureKeyVault,omitzero"`
	GCP        Vault       `json:"gcpSecretManager,omitzero"`
	AWS        Vault       `json:"awsSecretManager,omitzero"`

	// These three give parameters that the object does not name.
	File      string    `json:"filePath,omitempty"`
	OAuth     *Identity `json:"oauth2,omitempty"`
	Principal *Identity `json:"azureServicePrincipal,omitempty"`
}

// Identity is a way to sign in without parameters.
type Identity struct {
	Provider string `json:"provider,omitempty"`
	Owner    string `json:"identityOwner,omitempty"`
}

// Vault is an outside store of secrets.
// +kubebuilder:object:generate=true
type Vault struct {
	Secrets []Parameter `json:"secrets,omitempty"`
}

// Parameter gives a scaler one value: the Key of the Secret Name, or the variable Name of a Container.
type Parameter struct {
	Parameter string `json:"parameter"`
	Name      string `json:"name,omitempty"`
	Key       string `json:"key,omitempty"`
	Container string `json:"containerName,omitempty"`
	// ID stands for Name in Google's store, and SecretKey for Key in Amazon's.
	ID        string `json:"id,omitempty"`
	SecretKey string `json:"secretKey,omitempty"`
	VersionID string `json:"versionId,omitempty"`
}

// Parameters names what it gives a scaler. complete is false if it gives more.
func (s *AuthenticationSpec) Parameters() (names []string, complete bool) {
	for _, given := range slices.Concat(s.Secrets, s.ConfigMaps, s.Env, s.Tokens, s.HashiCorp.Secrets, s.Azure.Secrets, s.GCP.Secrets,
		s.AWS.Secrets) {
		names = append(names, given.Parameter)
	}
	return names, s.File == "" && s.OAuth == nil && s.Principal == nil
}
