package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	utilcache "k8s.io/apimachinery/pkg/util/cache"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/kube"
)

// ErrUnreachable means that a cluster's API server does not answer.
var ErrUnreachable = errors.New("cannot use the Kubernetes API")

const (
	// reviewWithin is a thousand times what a review takes, and is how soon a dead API server is noticed.
	reviewWithin = 4 * time.Second
	// stillDownFor spares the rest of a command from waiting for what has just failed.
	stillDownFor = time.Second
	// rememberReadsFor bounds how long a right to read outlives the API server that could have withdrawn it.
	rememberReadsFor = time.Hour
)

// Health knows whether a cluster's API server answers, and makes the access reviews, which must outlast it not doing so.
type Health struct {
	cluster  string
	clients  kube.Clients
	requests kube.Health
	// reads remembers answers about reading, for use in an outage.
	reads *utilcache.Expiring
}

// ForbiddenAt is when the API server last refused the bot's credentials or one of its requests, or the zero time.
func (h *Health) ForbiddenAt() time.Time { return h.requests.ForbiddenAt() }

// DownSince is when the API server last answered, or the zero time if it does.
func (h *Health) DownSince() time.Time {
	since, _ := h.requests.Down()
	return since
}

// Allowed asks the cluster's RBAC. Only while that cannot answer does a recent right to read still count.
func (h *Health) Allowed(ctx context.Context, subject authz.Subject, verb authz.Verb, resource authz.Resource) (bool, error) {
	key := func(resource authz.Resource) string { return fmt.Sprint(subject, resource) }
	allowed, err := h.review(ctx, subject, verb, resource)
	if verb != authz.Read {
		return allowed, err
	}
	if err == nil {
		h.reads.Set(key(resource), allowed, rememberReadsFor)
	} else if errors.Is(err, ErrUnreachable) {
		// What was granted for a namespace, or for all, was granted for each object there.
		namespace := authz.Resource{Group: resource.Group, Resource: resource.Resource, Namespace: resource.Namespace}
		for _, asked := range []authz.Resource{resource, namespace, {Group: resource.Group, Resource: resource.Resource}} {
			if was, known := h.reads.Get(key(asked)); known && (was == true || asked == resource) {
				return was == true, nil
			}
		}
	}
	return allowed, err
}

func (h *Health) review(ctx context.Context, subject authz.Subject, verb authz.Verb, resource authz.Resource) (bool, error) {
	if err := h.Usable(); err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, reviewWithin)
	defer cancel()
	allowed, err := authz.New(h.clients.Authorization.SubjectAccessReviews()).Allowed(ctx, subject, verb, resource)
	return allowed, h.Explain(err)
}

// Usable spares work from waiting on a cluster that is down. The bot's own is tried again sooner, since nothing works without it.
func (h *Health) Usable() error {
	if since, confirmed := h.requests.Down(); time.Since(confirmed) < stillDownFor || !since.IsZero() && h.cluster != api.LocalCluster {
		return fmt.Errorf("%w of the cluster %s", ErrUnreachable, h.cluster)
	}
	return nil
}

// awaitReturn asks a cluster that is down whether it is back, until ctx ends. One that answers is never asked.
func (h *Health) awaitReturn(ctx context.Context) {
	for kube.Sleep(ctx, stillDownFor/2) {
		if !h.DownSince().IsZero() {
			asking, cancel := context.WithTimeout(ctx, reviewWithin)
			_ = h.clients.GetJSON(asking, "/version", &struct{}{}) // health takes note of the outcome
			cancel()
		}
	}
}

// Explain marks an error as ErrUnreachable if the API server does not answer.
func (h *Health) Explain(err error) error {
	if err == nil || errors.Is(err, ErrUnreachable) || h.DownSince().IsZero() {
		return err
	}
	return fmt.Errorf("%w of the cluster %s: %w", ErrUnreachable, h.cluster, err)
}
