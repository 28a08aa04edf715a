package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"sigs.k8s.io/yaml"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/preflight"
	"github.com/kedabot/kedabot/internal/rules"
)

// reviewsAtOnce keeps a long list from flooding the API server.
const reviewsAtOnce = 16

// may asks about one object, or with no name a whole namespace, or with no namespace the whole cluster.
func (c *call) may(ctx context.Context, verb authz.Verb, object api.ObjectRef) (bool, error) {
	cluster, known := c.Fleet[object.Cluster]
	if !known {
		return false, fmt.Errorf("the cluster %q is not configured", object.Cluster)
	}
	// Finding an object and changing it ask the same question, a moment apart. Nothing is kept beyond this request.
	question := review{c.caller.Channel, verb, object}
	if _, granted := c.granted.Load(question); granted {
		return true, nil
	}
	allowed, err := cluster.Allowed(ctx, c.caller.subject, verb, resourceOf(verb, object))
	if allowed {
		c.granted.Store(question, true)
	}
	return allowed, err
}

type review struct {
	channel string
	verb    authz.Verb
	object  api.ObjectRef
}

// The verbs that only the same RBAC verb grants.
const (
	verbSilence  authz.Verb = "silence"
	verbSchedule authz.Verb = "schedule"
	verbPatch    authz.Verb = "patch"
	verbDelete   authz.Verb = "delete"
)

// resourceOf treats an alert about an HPA as one about the ScaledObjects that it harms. Only deleting it is its own right.
func resourceOf(verb authz.Verb, object api.ObjectRef) authz.Resource {
	resource := authz.Resource{Group: keda.Group, Resource: keda.Resource(object.Kind), Namespace: object.Namespace, Name: object.Name}
	if object.Kind == rules.KindHPA && verb == verbDelete {
		resource.Group, resource.Resource = autoscalingv2.GroupName, "horizontalpodautoscalers"
	} else if object.Kind == rules.KindHPA {
		resource.Name = ""
	}
	return resource
}

// require refuses the request unless the caller may do verb. why explains a verb that they did not type.
func (c *call) require(ctx context.Context, verb authz.Verb, object api.ObjectRef, why string) error {
	allowed, err := c.may(ctx, verb, object)
	if allowed || err != nil {
		return err
	}
	return c.lacks(ctx, verb, object, why)
}

// lacks words the refusal of verb. It says the same whether or not the object exists.
func (c *call) lacks(ctx context.Context, verb authz.Verb, object api.ObjectRef, why string, hints ...string) error {
	checked := resourceOf(verb, object)
	resource := checked.Resource + "." + checked.Group
	return &refusal{
		why: fmt.Sprintf("RBAC does not grant %s on %s %s", verb, resource, object.Path()),
		message: view.Refused(view.Refusal{
			Verb: string(verb), Resource: resource, Cluster: object.Cluster, Namespace: object.Namespace, Name: checked.Name, Why: why,
			User: c.caller.subject.User, Groups: c.caller.subject.Groups,
			Grant: c.grant(ctx, verb, object), Hints: slices.Concat(hints, c.caller.remarks),
		}),
	}
}

// role is one of the ClusterRoles that kedabot ships.
type role struct {
	name  string
	verbs []string
}

// roles lists them from the least to the most.
func roles() []role {
	return []role{
		{"kedabot-viewer", []string{"get", "list"}},
		{"kedabot-responder", []string{"get", "list", "freeze", "resume"}},
		{"kedabot-operator", []string{"get", "list", "freeze", "resume", "pause", "silence", "schedule"}},
	}
}

// grant returns YAML that binds the least role with verb. Where that ClusterRole is missing, a Role comes with it.
func (c *call) grant(ctx context.Context, verb authz.Verb, object api.ObjectRef) string {
	all := roles()
	resource := resourceOf(verb, object)
	least, resources := role{"kedabot-" + string(verb) + "-" + resource.Resource, []string{string(verb)}}, resource.Resource
	shipped := slices.IndexFunc(all, func(r role) bool { return slices.Contains(r.verbs, string(verb)) })
	if shipped >= 0 {
		least, resources = all[shipped], "scaledobjects, scaledjobs"
	}
	// A namespace may be called 123 or no, which YAML reads as something else unless it is quoted.
	quoted, _ := yaml.Marshal(cmp.Or(object.Namespace, "YOUR-NAMESPACE")) // a string always encodes
	namespace := strings.TrimSpace(string(quoted))
	subjectKind, subject, id := "Group", c.caller.subject.Groups[0], c.caller.Channel
	if isDirect(c.caller.Channel) {
		subjectKind, subject, id = "User", c.caller.subject.User, c.caller.User
	}
	var out strings.Builder
	roleKind := "ClusterRole"
	if shipped < 0 || !(preflight.Checker{Cluster: c.Fleet[object.Cluster]}).HasClusterRole(ctx, least.name) {
		roleKind = "Role"
		fmt.Fprintf(&out, roleYAML, least.name, namespace, resource.Group, resources, strings.Join(least.verbs, ", "))
	}
	fmt.Fprintf(&out, bindingYAML, least.name+"-"+strings.ToLower(id), namespace, roleKind, least.name, subjectKind, subject)
	if object.Namespace == "" && object.Name == "" && verb == verbSilence { // a request for the whole cluster
		return strings.NewReplacer("kind: Role", "kind: ClusterRole", "  namespace: "+namespace+"\n", "").Replace(out.String())
	}
	return out.String()
}

const roleYAML = `apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: %s
  namespace: %s
rules:
  - apiGroups: [%s]
    resources: [%s]
    verbs: [%s]
---
`

const bindingYAML = `apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: %s
  namespace: %s
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: %s
  name: %s
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: %s
    name: %s`
