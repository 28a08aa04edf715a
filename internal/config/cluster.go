package config

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

// AllClusters stands for every cluster in a command.
const AllClusters = "all"

// Cluster says how to reach a further cluster.
type Cluster struct {
	Kubeconfig string `yaml:"kubeconfig"`
	// Context defaults to the kubeconfig's current one.
	Context string `yaml:"context"`
	// Namespaces are the only ones to see. With none, the bot sees them all.
	Namespaces []Namespace `yaml:"namespaces"`
	// KEDAVersion is for a cluster whose labels do not tell it.
	KEDAVersion KEDAVersion `yaml:"kedaVersion"`
}

// KEDAVersion is a release of KEDA, such as 2.18.1.
type KEDAVersion string

// UnmarshalText implements encoding.TextUnmarshaler.
func (v *KEDAVersion) UnmarshalText(text []byte) error {
	*v = KEDAVersion(text)
	if !keda.ParseVersion(string(text)).Known() {
		return fmt.Errorf("%q is not a release of KEDA, like 2.18.1", text)
	}
	return nil
}

// ClusterID names a further cluster, in commands and in records.
type ClusterID string

// ClusterRef is a ClusterID, or the bot's own cluster.
type ClusterRef string

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *ClusterID) UnmarshalText(text []byte) error {
	const longest = 30
	switch *c = ClusterID(text); {
	case *c == api.LocalCluster || *c == AllClusters:
		return fmt.Errorf("%q is taken: local is the bot's own cluster, which needs no entry, and all is every cluster", text)
	case len(validation.IsDNS1123Label(string(text))) > 0 || len(text) > longest:
		return fmt.Errorf("%q is not a cluster's name: use up to %d lower-case letters, digits and dashes", text, longest)
	}
	return nil
}
