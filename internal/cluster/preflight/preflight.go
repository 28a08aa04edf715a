// Package preflight checks the setup of a cluster: its CRDs, its KEDA and the rights of the bot. It changes nothing.
package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// Checker checks one cluster.
type Checker struct{ Cluster *fleet.Cluster }

// need is a right of the bot's own.
type need struct {
	verbs, group, resource, namespace string
	// without says what is lost if the right is missing. If it is empty, the bot cannot run at all.
	without string
}

// Duties say what the bot is to do in a cluster.
type Duties struct {
	// Records is the namespace of its records, if this cluster holds them.
	Records    string
	AlertsOnly bool
}

// Problem is something that is wrong with a cluster's setup.
type Problem struct {
	What, Fix string
	// Fatal is true if the bot cannot run with it.
	Fatal bool
}

const grantRights = "install the chart of this release, or its deploy/manifests/rbac.yaml"

// needs lists the rights. Those for the watched namespaces come once for each.
func (c Checker) needs(duties Duties) []need {
	const watch = "list watch"
	all := []need{{verbs: "create", group: "authorization.k8s.io", resource: "subjectaccessreviews"}}
	if len(c.Cluster.Inventory.Namespaces) == 0 {
		all = append(all,
			need{verbs: watch, group: keda.Group, resource: "clustertriggerauthentications", without: "it cannot tell that one is missing"},
			need{verbs: watch, group: "rbac.authorization.k8s.io", resource: "clusterrolebindings",
				without: "a channel that only one of those names is not reminded of a script's pause"},
			need{verbs: watch, resource: "namespaces", without: "it cannot route alerts by a namespace's annotation"})
		for _, resource := range fleet.AdmissionResources() {
			all = append(all, need{verbs: watch, group: admissionregistrationv1.GroupName, resource: resource,
				without: "it notices a new policy only at the next sweep"})
		}
	}
	if duties.Records != "" {
		all = append(all, need{verbs: "get create update", group: coordinationv1.GroupName, resource: "leases", namespace: duties.Records})
		for _, resource := range api.Resources() {
			own := need{verbs: "get list watch create update delete", group: api.GroupVersion().Group, resource: resource, namespace: duties.Records}
			if resource == "validators" {
				own.verbs = "get list watch"
				all = append(all, need{verbs: "update", group: own.group, resource: "validators/status", namespace: own.namespace})
			}
			all = append(all, own)
		}
	}
	for _, namespace := range c.watched() {
		for _, need := range []need{
			{verbs: "get list watch", group: keda.Group, resource: "scaledobjects"},
			{verbs: "get list watch", group: keda.Group, resource: "scaledjobs"},
			{verbs: "patch", group: keda.Group, resource: "scaledobjects", without: "it cannot pause or resume them"},
			{verbs: "patch", group: keda.Group, resource: "scaledjobs", without: "it cannot pause or resume them"},
			{verbs: "get", group: "apps", resource: "deployments/scale", without: "it cannot confirm a pause"},
			{verbs: watch, group: "autoscaling", resource: "horizontalpodautoscalers", without: "it cannot confirm a pause or find a conflict"},
			{verbs: watch, group: "apps", resource: "deployments", without: "it cannot check their requests"},
			{verbs: watch, group: "apps", resource: "statefulsets", without: "it cannot check their requests"},
			{verbs: watch, resource: "limitranges", without: "it cannot check requests"},
			{verbs: watch, group: keda.Group, resource: "triggerauthentications", without: "it cannot tell that one is missing"},
			{verbs: watch, group: "rbac.authorization.k8s.io", resource: "rolebindings", without: "lists are slow with many namespaces"},
			{verbs: "list", resource: "pods", without: "it cannot tell when Pods are ready or gone"},
			{verbs: "list", group: "batch", resource: "jobs", without: "it cannot tell how Jobs fare"},
			{verbs: "list", resource: "events", without: "it cannot give a failing trigger's error"},
			{verbs: "list", group: "external.metrics.k8s.io", resource: "*", without: "it can only estimate the load"},
			{verbs: "list", group: "metrics.k8s.io", resource: "pods", without: "it cannot show cpu and memory under a pause"},
			{verbs: "create", resource: "events", without: "changes and findings leave no Event"},
		} {
			need.namespace = namespace
			if need.verbs != "patch" || !duties.AlertsOnly {
				all = append(all, need)
			}
		}
	}
	return all
}

// CheckReadable reports why the cluster's autoscalers cannot be listed, if they cannot.
func (c Checker) CheckReadable(ctx context.Context) error {
	if problems, err := c.checkKEDA(ctx); err != nil || len(problems) > 0 {
		return cmp.Or(err, fatal(problems))
	}
	for _, need := range c.needs(Duties{}) {
		if need.group != keda.Group || need.without != "" {
			continue
		}
		if missing, err := c.missingVerbs(ctx, need); err != nil || len(missing) > 0 {
			return cmp.Or(err, fmt.Errorf("you may not %s", need.describe(missing)))
		}
	}
	return nil
}

func (n need) describe(verbs []string) string {
	where := "cluster-wide"
	if n.namespace != "" {
		where = "in namespace " + n.namespace
	}
	return strings.Join(verbs, ", ") + " " + schema.GroupResource{Group: n.group, Resource: n.resource}.String() + " " + where
}

// Examine lists what is wrong with the CRDs, KEDA's version and the bot's rights. It changes nothing.
func (c Checker) Examine(ctx context.Context, duties Duties) ([]Problem, error) {
	checks := []func(context.Context) ([]Problem, error){c.checkKEDA}
	if duties.Records != "" {
		checks = append(checks, c.checkSchemas, func(ctx context.Context) ([]Problem, error) {
			return c.checkServed(ctx, api.GroupVersion(), applyCRDs, api.Resources()...)
		})
	}
	for _, need := range c.needs(duties) {
		checks = append(checks, func(ctx context.Context) ([]Problem, error) { return c.checkRight(ctx, need) })
	}
	found := make([][]Problem, len(checks))
	err := parallel.Each(len(checks), func(i int) (err error) {
		found[i], err = checks[i](ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	if version := c.Cluster.Version.Get(ctx); !version.Supported() {
		found = append(found, []Problem{{What: "KEDA " + version.String() + " is older than 2.13, so pauses may not work", Fix: "upgrade KEDA"}})
	}
	return slices.Concat(found...), nil
}

func (c Checker) checkRight(ctx context.Context, need need) ([]Problem, error) {
	missing, err := c.missingVerbs(ctx, need)
	if len(missing) == 0 {
		return nil, err
	}
	problem := Problem{What: "the bot may not " + need.describe(missing), Fix: grantRights, Fatal: need.without == ""}
	if !problem.Fatal {
		problem.What += ", so " + need.without
	}
	return []Problem{problem}, nil
}

// Check returns every problem that the bot cannot run with, and logs the rest.
func (c Checker) Check(ctx context.Context, duties Duties, log *slog.Logger) error {
	problems, err := c.Examine(ctx, duties)
	for _, problem := range problems {
		if !problem.Fatal {
			log.WarnContext(ctx, "the setup is incomplete", "cluster", c.Cluster.ID, "what", problem.What, "fix", problem.Fix)
		}
	}
	return cmp.Or(err, fatal(problems))
}

func fatal(problems []Problem) error {
	var errs []error
	for _, problem := range problems {
		if problem.Fatal {
			errs = append(errs, errors.New(problem.What+": "+problem.Fix))
		}
	}
	return errors.Join(errs...)
}

// MissingRights names the rights that the bot cannot run without, and does not have.
func (c Checker) MissingRights(ctx context.Context, duties Duties) ([]string, error) {
	essential := slices.DeleteFunc(c.needs(duties), func(n need) bool { return n.without != "" })
	missing := make([]string, len(essential))
	err := parallel.Each(len(essential), func(i int) error {
		verbs, err := c.missingVerbs(ctx, essential[i])
		if len(verbs) > 0 {
			missing[i] = essential[i].describe(verbs)
		}
		return err
	})
	return slices.DeleteFunc(missing, func(right string) bool { return right == "" }), err
}

func (c Checker) missingVerbs(ctx context.Context, need need) ([]string, error) {
	resource, subresource, _ := strings.Cut(need.resource, "/")
	var missing []string
	for verb := range strings.FieldsSeq(need.verbs) {
		allowed, err := c.Cluster.Server.MayI(ctx, authorizationv1.ResourceAttributes{
			Verb: verb, Group: need.group, Resource: resource, Subresource: subresource, Namespace: need.namespace,
		})
		if err != nil {
			return nil, err
		}
		if !allowed {
			missing = append(missing, verb)
		}
	}
	return missing, nil
}

// watched lists the namespaces that the bot sees, or else the one name that stands for all.
func (c Checker) watched() []string {
	if len(c.Cluster.Inventory.Namespaces) == 0 {
		return []string{metav1.NamespaceAll}
	}
	return c.Cluster.Inventory.Namespaces
}

// HasClusterRole reports whether the ClusterRole is known to exist.
func (c Checker) HasClusterRole(ctx context.Context, name string) bool {
	return c.Cluster.Server.GetJSON(ctx, "/apis/rbac.authorization.k8s.io/v1/clusterroles/"+name, &struct{}{}) == nil
}
