package access

import (
	"context"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// Forbidden is a request that RBAC does not allow. It says the same whether or not the object exists.
type Forbidden struct {
	intent.Need
	Caller *Caller
	Object api.ObjectRef
	// Hints are sentences about what else may be wrong.
	Hints []string
}

func (f *Forbidden) Error() string {
	resource := f.Resource()
	return fmt.Sprintf("RBAC does not grant %s on %s.%s %s", f.Verb, resource.Resource, resource.Group, f.Object.Path())
}

// Resource is what was reviewed.
func (f *Forbidden) Resource() authz.Resource { return resourceOf(f.Verb, f.Object) }

// resourceOf treats an alert about an HPA as one about the ScaledObjects that it harms. Only deleting it is its own right.
func resourceOf(verb authz.Verb, object api.ObjectRef) authz.Resource {
	resource := authz.Resource{Group: keda.Group, Resource: keda.Resource(object.Kind), Namespace: object.Namespace, Name: object.Name}
	if object.Kind == keda.KindHPA && verb == authz.Delete {
		resource.Group, resource.Resource = autoscalingv2.GroupName, "horizontalpodautoscalers"
	} else if object.Kind == keda.KindHPA {
		resource.Name = ""
	}
	return resource
}

// May asks RBAC about one object, or with no name a whole namespace, or with no namespace the whole cluster.
func (c *Caller) May(ctx context.Context, verb authz.Verb, object api.ObjectRef) (bool, error) {
	type review struct {
		verb   authz.Verb
		object api.ObjectRef
	}
	question := review{verb, object.Named()}
	if _, granted := c.granted.Load(question); granted {
		return true, nil
	}
	allowed, err := c.gate.Clusters.Allowed(ctx, object.Cluster, c.Subject, verb, resourceOf(verb, object))
	if err != nil {
		return false, err
	}
	if allowed {
		c.granted.Store(question, true)
	}
	return allowed, nil
}

// Require returns a *Forbidden for the first of the needs that RBAC does not grant on an object.
func (c *Caller) Require(ctx context.Context, object api.ObjectRef, needs ...intent.Need) error {
	for _, need := range needs {
		allowed, err := c.May(ctx, need.Verb, object)
		if err != nil {
			return err
		}
		if !allowed {
			return &Forbidden{Need: need, Caller: c, Object: object}
		}
	}
	return nil
}

// Permitted keeps the items on whose objects the caller has a verb, and refuses if that is none of them.
func Permitted[T any](ctx context.Context, c *Caller, verb authz.Verb, items []T, about func(T) api.ObjectRef) ([]T, error) {
	kept, err := parallel.Filter(ctx, items, func(ctx context.Context, item T) (bool, error) { return c.May(ctx, verb, about(item)) })
	if err == nil && len(kept) == 0 && len(items) > 0 {
		return nil, &Forbidden{Need: intent.Need{Verb: verb}, Caller: c, Object: about(items[0])}
	}
	return kept, err
}

// Grant returns YAML that would give the missing right.
func (f *Forbidden) Grant(hasClusterRole func(name string) bool) string {
	return authz.Grant(f.Caller.Subject, Direct(f.Caller.Channel), f.Verb, f.Resource(), hasClusterRole)
}

// MayReadHPA is about an HPA itself, and not about the ScaledObjects that it may harm.
func (c *Caller) MayReadHPA(ctx context.Context, hpa api.ObjectRef) (bool, error) {
	return c.gate.Clusters.Allowed(ctx, hpa.Cluster, c.Subject, authz.Read, resourceOf(authz.Delete, hpa))
}
