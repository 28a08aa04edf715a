package authz

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// role is one of the ClusterRoles that kedabot ships.
type role struct {
	name  string
	verbs []string
}

// roles lists them from the least privileged to the most.
func roles() []role {
	return []role{
		{"kedabot-viewer", []string{"get", "list"}},
		{"kedabot-responder", []string{"get", "list", "freeze", "resume"}},
		{"kedabot-operator", []string{"get", "list", "freeze", "resume", "pause", "silence", "schedule", "limit"}},
	}
}

// Grant returns YAML that binds the smallest role that has the verb to the subject's channel, or to its user if personal is set.
// Where that ClusterRole is missing, a Role comes with it.
func Grant(to Subject, personal bool, missing Verb, resource Resource, hasClusterRole func(name string) bool) string {
	all, verb := roles(), string(missing)
	least, resources := role{"kedabot-" + verb + "-" + resource.Resource, []string{verb}}, resource.Resource
	shipped := slices.IndexFunc(all, func(r role) bool { return slices.Contains(r.verbs, verb) })
	if shipped >= 0 {
		least, resources = all[shipped], "scaledobjects, scaledjobs"
	}
	// A namespace may be called 123 or no, which YAML reads as something else unless it is quoted.
	quoted, _ := yaml.Marshal(cmp.Or(resource.Namespace, "YOUR-NAMESPACE")) // a string always encodes
	namespace := strings.TrimSpace(string(quoted))
	subjectKind, subject := "Group", to.Groups[0]
	if personal {
		subjectKind, subject = "User", to.User
	}
	id := subject[strings.LastIndex(subject, ":")+1:]
	var out strings.Builder
	roleKind := "ClusterRole"
	if shipped < 0 || !hasClusterRole(least.name) {
		roleKind = "Role"
		fmt.Fprintf(&out, roleYAML, least.name, namespace, resource.Group, resources, strings.Join(least.verbs, ", "))
	}
	fmt.Fprintf(&out, bindingYAML, least.name+"-"+strings.ToLower(id), namespace, roleKind, least.name, subjectKind, subject)
	if resource.Namespace == "" && resource.Name == "" && missing == Silence { // a request for the whole cluster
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
