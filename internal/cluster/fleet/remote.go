package fleet

import (
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/oauth2"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clienttransport "k8s.io/client-go/transport"

	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
)

// NewRemote is NewCluster for one that the config names. It reads the kubeconfig, and makes no request.
func NewRemote(id string, settings config.Cluster, log *slog.Logger) (*Cluster, error) {
	access, err := kubeconfig(settings).load()
	if err != nil {
		return nil, fmt.Errorf("clusters.%s: %w", id, err)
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
	cluster, err := NewCluster(id, tuned(access), namespaces, log)
	if err == nil {
		cluster.NamedVersion = keda.ParseVersion(string(settings.KEDAVersion))
	}
	return cluster, err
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
