// Package fleet holds each cluster's inventory, health and live evidence, as separate types.
package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/k8s"
)

// Writers change the autoscalers of each cluster, by its fixed ID. Only what makes changes is given them.
type Writers map[string]*k8s.Writer

// Record stores an Event in its object's cluster.
func (w Writers) Record(ctx context.Context, event k8s.Event) error {
	if writer := w[event.Object.Cluster]; writer != nil {
		return writer.Record(ctx, event)
	}
	return nil // a cluster that has left the config has nowhere to keep it
}

// Fleet is every cluster that the bot serves, by its fixed ID.
type Fleet map[string]*Cluster

// IDs lists the clusters in order.
func (f Fleet) IDs() []string { return slices.Sorted(maps.Keys(f)) }

// Get returns a cluster, or says that a record names one which has left the config.
func (f Fleet) Get(id string) (*Cluster, error) {
	if cluster, known := f[id]; known {
		return cluster, nil
	}
	return nil, fmt.Errorf("the cluster %q is not configured", id)
}

// Allowed asks one cluster's RBAC.
func (f Fleet) Allowed(ctx context.Context, id string, subject authz.Subject, verb authz.Verb, resource authz.Resource) (bool, error) {
	cluster, err := f.Get(id)
	if err != nil {
		return false, err
	}
	return cluster.Authorizer.Allowed(ctx, subject, verb, resource)
}

// LacksScaledJobs is true only if an inventory that is up to date shows none in a scope.
func (f Fleet) LacksScaledJobs(scope api.Scope) bool {
	cluster := f[scope.Cluster]
	if cluster == nil || !cluster.Inventory.Synced() || !cluster.Inventory.scalers[keda.ScaledJob].StaleSince().IsZero() {
		return false
	}
	covered := func(job *keda.Scaler) bool { return scope.Covers(cluster.Inventory.RefOf(job)) }
	return !slices.ContainsFunc(cluster.Inventory.scalers[keda.ScaledJob].All(), covered)
}

// Name formats an object for use in a sentence, with its cluster if there are several.
func (f Fleet) Name(object api.ObjectRef) string {
	return "`" + object.Path() + "`" + f.Where(object.Cluster)
}

// Where appends the cluster to a name if there are several.
func (f Fleet) Where(id string) string {
	if len(f) == 1 {
		return ""
	}
	return " (cluster `" + id + "`)"
}

// Address returns what routing reads of an object, as far as that is known.
func (f Fleet) Address(object api.ObjectRef) config.Address {
	if cluster := f[object.Cluster]; cluster != nil {
		return cluster.Inventory.Address(object)
	}
	return config.Address{Cluster: object.Cluster, Namespace: object.Namespace}
}

// BoundChannels lists the channels that a binding names for an object's namespace.
func (f Fleet) BoundChannels(object api.ObjectRef) []string {
	if cluster := f[object.Cluster]; cluster != nil {
		return cluster.Inventory.BoundChannels(object.Namespace)
	}
	return nil
}
