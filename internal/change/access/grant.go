package access

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/kedabot/kedabot/authz"
)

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
		{"kedabot-operator", []string{"get", "list", "freeze", "resume", "pause", "silence", "schedule", "limit"}},
	}
}

// Grant returns YAML that binds the least role with the verb. Where that ClusterRole is missing, a Role comes with it.
func (f *Forbidden) Grant(hasClusterRole func(name string) bool) string {
	all, resource, verb := roles(), f.Resource(), string(f.Verb)
	least, resources := role{"kedabot-" + verb + "-" + resource.Resource, []string{verb}}, resource.Resource
	shipped := slices.IndexFunc(all, func(r role) bool { return slices.Contains(r.verbs, verb) })
	if shipped >= 0 {
		least, resources = all[shipped], "scaledobjects, scaledjobs"
	}
	// A namespace may be called 123 or no, which YAML reads as something else unless it is quoted.
	quoted, _ := yaml.Marshal(cmp.Or(f.Object.Namespace, "YOUR-NAMESPACE")) // a string always encodes
	namespace := strings.TrimSpace(string(quoted))
	subjectKind, subject, id := "Group", f.Caller.Subject.Groups[0], f.Caller.Channel
	if Direct(f.Caller.Channel) {
		subjectKind, subject, id = "User", f.Caller.Subject.User, f.Caller.User
	}

	var out strings.Builder
	roleKind := "ClusterRole"
	if shipped < 0 || !hasClusterRole(least.name) {
		roleKind = "Role"
		fmt.Fprintf(&out, roleYAML, least.name, namespace, resource.Group, resources, strings.Join(least.verbs, ", "))
	}
	fmt.Fprintf(&out, bindingYAML, least.name+"-"+strings.ToLower(id), namespace, roleKind, least.name, subjectKind, subject)
	if f.Object.Namespace == "" && f.Object.Name == "" && f.Verb == authz.Silence { // a request for the whole cluster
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
