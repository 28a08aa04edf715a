package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/kube"
)

const (
	// reviewWithin is a thousand times what a review takes, and is how soon a dead API server is noticed.
	reviewWithin = 4 * time.Second
	// stillDownFor is how long calls fail fast after a failure, so that one command does not wait for several time-outs.
	stillDownFor = time.Second
)

// Health knows whether a cluster's API server answers.
type Health struct {
	cluster  string
	requests kube.Health
}

// ForbiddenAt is when the API server last refused the bot's credentials or one of its requests, or the zero time.
func (h *Health) ForbiddenAt() time.Time { return h.requests.ForbiddenAt() }

// DownSince is when the API server last answered, or the zero time if it does.
func (h *Health) DownSince() time.Time {
	since, _ := h.requests.Down()
	return since
}

// reviewer makes access reviews, and gives up soon on a cluster that is down.
type reviewer struct {
	health *Health
	client authz.Reviewer
}

func (r reviewer) Create(ctx context.Context, review *authorizationv1.SubjectAccessReview, options metav1.CreateOptions) (
	*authorizationv1.SubjectAccessReview, error,
) {
	if err := r.health.Usable(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, reviewWithin)
	defer cancel()
	review, err := r.client.Create(ctx, review, options)
	return review, r.health.Explain(err)
}

// Usable lets work fail fast on a cluster that is down. The bot's own cluster is retried sooner, since nothing works without it.
func (h *Health) Usable() error {
	if since, confirmed := h.requests.Down(); time.Since(confirmed) < stillDownFor || !since.IsZero() && h.cluster != api.LocalCluster {
		return fmt.Errorf("%w of the cluster %s", kube.ErrUnreachable, h.cluster)
	}
	return nil
}

// awaitReturn polls a cluster while it is down, until ctx ends.
func (h *Health) awaitReturn(ctx context.Context, server Server) {
	for kube.Sleep(ctx, stillDownFor/2) {
		if !h.DownSince().IsZero() {
			asking, cancel := context.WithTimeout(ctx, reviewWithin)
			_ = server.GetJSON(asking, "/version", &struct{}{}) // health takes note of the outcome
			cancel()
		}
	}
}

// Explain marks an error as ErrUnreachable if the API server does not answer.
func (h *Health) Explain(err error) error {
	if err == nil || errors.Is(err, kube.ErrUnreachable) || h.DownSince().IsZero() {
		return err
	}
	return fmt.Errorf("%w of the cluster %s: %w", kube.ErrUnreachable, h.cluster, err)
}
