package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/k8s"
)

// Cluster is one cluster: the pause mechanics, what is in it, whether it answers, and the rules run against all that.
type Cluster struct {
	*k8s.Cluster
	*Inventory
	*Health
	Witness *Witness
	// Access is for further clients of this cluster, whose requests then count towards its health.
	Access  *rest.Config
	Clients kube.Clients
	// NamedVersion, if it is set before the first call, is taken for the version of KEDA.
	NamedVersion keda.Version
	// HasRecord, if it is set before Run, tells whether an object has a Pause.
	HasRecord func(api.ObjectRef) bool

	version versionCache
	// served remembers discovery for a moment.
	served *kube.Memo[[]metav1.APIResource]
	log    *slog.Logger
}

// NewCluster makes no request. Its caches fill once Run is called. With namespaces, it sees only those.
func NewCluster(id string, config *rest.Config, namespaces []string, log *slog.Logger) (*Cluster, error) {
	health := &Health{cluster: id, reads: utilcache.NewExpiring()}
	unobserved, err := kube.NewClients(config)
	if err != nil {
		return nil, fmt.Errorf("create Kubernetes client: %w", err)
	}
	config = health.requests.Observe(config)
	mechanics, err := k8s.New(config)
	if err != nil {
		return nil, err
	}
	if health.clients, err = kube.NewClients(config); err != nil {
		return nil, fmt.Errorf("create Kubernetes client: %w", err)
	}
	inventory, err := newInventory(id, config, health.clients, namespaces)
	if err != nil {
		return nil, err
	}
	mechanics.HPAsOf = inventory.hpasOf
	mechanics.Cached = func(ref k8s.Ref) *keda.Scaler { return inventory.scalers[ref.Kind].Get(ref.Namespace, ref.Name) }
	return &Cluster{
		Cluster: mechanics, Inventory: inventory, Health: health, Access: config, Clients: health.clients, log: log.With("cluster", id),
		Witness: &Witness{Outages: newOutages(inventory, health, unobserved), inventory: inventory, evidence: newEvidence(unobserved)},
		served:  kube.NewMemo[[]metav1.APIResource](10 * time.Second),
	}, nil
}

// Run keeps the inventory current until ctx ends.
func (c *Cluster) Run(ctx context.Context) {
	if c.ID == api.LocalCluster { // the Lease is always being asked for there, which shows when it is back
		c.follow(ctx)
		return
	}
	parallel.Run(ctx, c.follow, c.awaitReturn)
}

// StaleSince is when the cached autoscalers stopped following the cluster, or the zero time.
func (c *Cluster) StaleSince() time.Time {
	return cmp.Or(c.DownSince(), c.scalers[keda.ScaledObject].StaleSince())
}

// Config finds a cluster as kubectl would, unless one is given, and tunes its client. kubeContext may be empty.
func Config(given *rest.Config, kubeContext string) (*rest.Config, error) {
	if given == nil {
		var err error
		given, err = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
			clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{CurrentContext: kubeContext}).ClientConfig()
		if clientcmd.IsEmptyConfig(err) {
			return nil, errors.New("KUBECONFIG names no cluster, and this is not a Pod: set it to a kubeconfig file")
		}
		if err != nil {
			return nil, fmt.Errorf("KUBECONFIG: %w", err)
		}
	}
	return tuned(given), nil
}

func tuned(given *rest.Config) *rest.Config {
	config := rest.CopyConfig(given)
	// Admission's warnings are about the object, not our patch, and would come with every dry run.
	config.UserAgent, config.WarningHandler = "kedabot", rest.NoWarnings{}
	if config.QPS == 0 {
		// client-go's five requests a second would make a list take a minute. The API server has its own fairness.
		config.QPS = -1
	}
	return config
}
