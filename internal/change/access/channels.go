package access

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// AnyMember is the identity of someone in a channel who has no rights of their own.
func AnyMember(settings *config.File, channel string) authz.Subject {
	var groups []string
	for _, group := range settings.Channel(channel).Groups {
		groups = append(groups, string(group))
	}
	return authz.NewSubject("anyone", channel, groups...)
}

// Bindings knows which channels a binding names, and what RBAC grants them.
type Bindings interface {
	BoundChannels(object api.ObjectRef) []string
	Allowed(ctx context.Context, cluster string, subject authz.Subject, verb authz.Verb, resource authz.Resource) (bool, error)
}

// Resumers finds the channels that may resume an object. Its answers choose whom to tell, and never authorize a change.
type Resumers struct {
	bindings Bindings
	config   *config.Live
	reviews  *kube.Memo[bool]
}

// NewResumers makes no request.
func NewResumers(bindings Bindings, settings *config.Live) *Resumers {
	return &Resumers{bindings: bindings, config: settings, reviews: kube.NewMemo[bool](30 * time.Second)}
}

// Of lists them in order.
func (r *Resumers) Of(ctx context.Context, object api.ObjectRef) ([]string, error) {
	settings, channels := r.config.Current(), r.bindings.BoundChannels(object)
	for id := range settings.Channels { // one may be bound through its groups
		channels = append(channels, string(id))
	}
	slices.Sort(channels)
	return parallel.Filter(ctx, slices.Compact(channels), func(ctx context.Context, channel string) (bool, error) {
		subject, resource := AnyMember(settings, channel), resourceOf(authz.Resume, object)
		namespace := resource
		namespace.Name = "" // one answer for the namespace serves a whole batch
		if allowed, err := r.mayResume(ctx, object.Cluster, subject, namespace); allowed || err != nil {
			return allowed, err
		}
		return r.mayResume(ctx, object.Cluster, subject, resource)
	})
}

func (r *Resumers) mayResume(ctx context.Context, cluster string, subject authz.Subject, resource authz.Resource) (bool, error) {
	return r.reviews.Get(ctx, fmt.Sprint(cluster, subject, resource), func(ctx context.Context) (bool, error) {
		return r.bindings.Allowed(ctx, cluster, subject, authz.Resume, resource)
	})
}
