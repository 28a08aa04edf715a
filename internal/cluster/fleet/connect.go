package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/oauth2"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clienttransport "k8s.io/client-go/transport"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/k8s"
)

// Connection is a cluster, and the means to change it.
type Connection struct {
	Cluster *Cluster
	Writer  *k8s.Writer
	// Access is for further clients, whose requests then count towards the cluster's health.
	Access *rest.Config
}

// Options say which cluster it is, and what is known of it beforehand.
type Options struct {
	ID string
	// Namespaces, if there are any, are the only ones to see.
	Namespaces []string
	// KEDAVersion may be nil. If it gives a release, that is not read from the cluster.
	KEDAVersion func() config.KEDAVersion
}

// Connect makes no request. The caches fill once Cluster.Run is called.
func Connect(access *rest.Config, options Options, log *slog.Logger) (Connection, error) {
	health := &Health{cluster: options.ID}
	observed := health.requests.Observe(access)
	builtin, builtinErr := kube.NewClients(observed)
	unobserved, adapterErr := kube.NewClients(access)
	scalers, scalersErr := keda.NewClient(observed)
	partials, partialsErr := metadata.NewForConfig(observed)
	if err := cmp.Or(builtinErr, adapterErr, scalersErr, partialsErr); err != nil {
		return Connection{}, fmt.Errorf("create Kubernetes client: %w", err)
	}
	inventory := newInventory(options, builtin, scalers, partials)
	// The discovery client has its own time-out, which would override a probe's. This client has none.
	adapter, live := k8s.Adapter{Client: unobserved.Core.RESTClient()}, k8s.NewReader(builtin, scalers, inventory)
	named := func() (version keda.Version) {
		if options.KEDAVersion != nil {
			version = keda.ParseVersion(string(options.KEDAVersion()))
		}
		return version
	}
	version := &Version{named: named, metadata: partials, health: health, log: log.With("cluster", options.ID)}
	outages, writer := newOutages(inventory, health, adapter), k8s.NewWriter(live, version.Get)
	snapshots := &Snapshots{inventory: inventory, outages: outages, live: live, adapter: adapter,
		failures: kube.NewMemo[rules.Causes](10 * time.Second)}
	return Connection{Writer: writer, Access: observed, Cluster: &Cluster{
		ID: options.ID, Inventory: inventory, Live: live, Health: health, Version: version, Outages: outages, Snapshots: snapshots,
		Inspector: &Inspector{
			inventory: inventory, live: live, dryRuns: writer, version: version, snapshots: snapshots,
		},
		Authorizer: authz.New(reviewer{health, builtin.Authorization.SubjectAccessReviews()}), Server: builtin,
	}}, nil
}

// ConnectRemote is Connect for one that the config names. It reads the kubeconfig, and makes no request.
func ConnectRemote(id string, settings config.Cluster, log *slog.Logger) (Connection, error) {
	access, err := kubeconfig(settings).load()
	if err != nil {
		return Connection{}, fmt.Errorf("clusters.%s: %w", id, err)
	}
	// client-go follows a token file and a plugin by itself, but not a token that is rewritten in the kubeconfig.
	if access.BearerToken != "" && access.BearerTokenFile == "" {
		access.BearerToken = ""
		access.Wrap(clienttransport.ResettableTokenSourceWrapTransport(clienttransport.NewCachedTokenSource(kubeconfig(settings))))
	}
	namespaces := make([]string, len(settings.Namespaces))
	for i, namespace := range settings.Namespaces {
		namespaces[i] = string(namespace)
	}
	version := func() config.KEDAVersion { return settings.KEDAVersion }
	return Connect(tuned(access), Options{ID: id, Namespaces: namespaces, KEDAVersion: version}, log)
}

type kubeconfig config.Cluster

// load never falls back on the Pod's ServiceAccount, which would be the wrong cluster.
func (k kubeconfig) load() (*rest.Config, error) {
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: k.Kubeconfig}).Load()
	if err != nil {
		return nil, err
	}
	return clientcmd.NewNonInteractiveClientConfig(*file, k.Context, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
}

// Token implements oauth2.TokenSource.
func (k kubeconfig) Token() (*oauth2.Token, error) {
	access, err := k.load()
	if err != nil {
		return nil, err
	}
	return &oauth2.Token{AccessToken: access.BearerToken, Expiry: time.Now().Add(time.Minute)}, nil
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
