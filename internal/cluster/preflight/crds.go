package preflight

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/kedabot/kedabot/deploy"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
)

const applyCRDs = "run kedabot crds | kubectl apply --server-side --force-conflicts -f -, or apply deploy/chart/crds of this release"

// definition holds the parts of a CRD that say which fields it keeps.
type definition struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Versions []struct {
			Name   string
			Schema struct{ OpenAPIV3Schema shape }
		}
	}
}

type shape struct {
	Properties map[string]shape
	Items      *shape
	Enum       []string
}

func (d definition) shape() shape {
	for _, version := range d.Spec.Versions {
		if version.Name == api.GroupVersion().Version {
			return version.Schema.OpenAPIV3Schema
		}
	}
	return shape{}
}

// lacks names a field or a value of wanted that s would drop or refuse. Extra fields are fine: they follow a rollback of the bot.
func (s shape) lacks(wanted shape, path string) string {
	for _, value := range wanted.Enum {
		if s.Enum != nil && !slices.Contains(s.Enum, value) {
			return "the value " + value + " of " + path
		}
	}
	if wanted.Items != nil && s.Items != nil {
		return s.Items.lacks(*wanted.Items, path)
	}
	for _, name := range slices.Sorted(maps.Keys(wanted.Properties)) {
		field, known := s.Properties[name]
		if !known {
			return "the field " + path + "." + name
		}
		if lacking := field.lacks(wanted.Properties[name], path+"."+name); lacking != "" {
			return lacking
		}
	}
	return ""
}

// checkSchemas finds CRDs that are older than the bot. The API server would silently drop parts of its records.
func (c Checker) checkSchemas(ctx context.Context) ([]Problem, error) {
	var problems []Problem
	for _, document := range strings.Split("\n"+deploy.CRDs(), "\n---\n")[1:] {
		var shipped, live definition
		if err := yaml.Unmarshal([]byte(document), &shipped); err != nil {
			return nil, fmt.Errorf("read the CRDs that are built in: %w", err)
		}
		name := shipped.Metadata.Name
		switch err := c.Cluster.Server.GetJSON(ctx, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/"+name, &live); {
		case apierrors.IsForbidden(err):
			return []Problem{{What: "the bot may not get the CRD " + name + ", so it cannot tell that it is outdated", Fix: grantRights}}, nil
		case apierrors.IsNotFound(err): // checkServed names it
		case err != nil:
			return nil, fmt.Errorf("read the CRD %s: %w", name, err)
		default:
			if lacking := live.shape().lacks(shipped.shape(), ""); lacking != "" {
				problems = append(problems, Problem{What: "the CRD " + name + " is outdated (it lacks " + lacking + ")", Fix: applyCRDs, Fatal: true})
			}
		}
	}
	return problems, nil
}

func (c Checker) checkServed(ctx context.Context, groupVersion schema.GroupVersion, fix string, resources ...string) ([]Problem, error) {
	var served metav1.APIResourceList
	if err := c.Cluster.Server.GetJSON(ctx, kube.APIPath(groupVersion.String()), &served); err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%w (check KUBECONFIG): %w", kube.ErrUnreachable, err)
	}
	var missing []string
	for _, resource := range resources {
		if !slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == resource }) {
			missing = append(missing, resource+"."+groupVersion.Group)
		}
	}
	if len(missing) == 0 {
		return nil, nil
	}
	return []Problem{{What: "the cluster has no CRD for " + strings.Join(missing, " or "), Fix: fix, Fatal: true}}, nil
}

func (c Checker) checkKEDA(ctx context.Context) ([]Problem, error) {
	return c.checkServed(ctx, keda.GroupVersion(), "install KEDA 2.13 or later", "scaledobjects", "scaledjobs")
}
