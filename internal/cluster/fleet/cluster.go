package fleet

import (
	"cmp"
	"context"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/k8s"
)

// Cluster gives read access to one cluster. Changing an object takes one of the Writers.
type Cluster struct {
	ID string
	// Inventory is what the caches hold, and Live reads afresh.
	Inventory *Inventory
	Live      *k8s.Reader
	Health    *Health
	Version   *Version
	Outages   *Outages
	// Snapshots explain a count, and Inspector runs the rules.
	Snapshots  *Snapshots
	Inspector  *Inspector
	Authorizer *authz.Authorizer
	Server     Server
}

// Server answers questions about the API server itself, and about the bot's own rights there.
type Server interface {
	GetJSON(ctx context.Context, path string, into any) error
	MayI(ctx context.Context, right authorizationv1.ResourceAttributes) (bool, error)
	Identity(ctx context.Context) string
}

// Run keeps the inventory current until ctx ends.
func (c *Cluster) Run(ctx context.Context) {
	loops := []parallel.Loop{c.Inventory.follow}
	if c.ID != api.LocalCluster { // Lease requests already show when the local cluster is back
		loops = append(loops, func(ctx context.Context) { c.Health.awaitReturn(ctx, c.Server) })
	}
	parallel.Run(ctx, loops...)
}

// StaleSince is when the cached autoscalers stopped following the cluster, or the zero time.
func (c *Cluster) StaleSince() time.Time {
	return cmp.Or(c.Health.DownSince(), c.Inventory.scalers[keda.ScaledObject].StaleSince())
}
