package manifest

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/spelling"
)

// schema is the fields of one of KEDA's kinds.
type schema struct {
	kind     string
	fields   map[string]keda.Field
	paths    []string
	children map[string][]string
}

func (s *Set) schemaOf(kind string) *schema {
	if s.schemas[kind] != nil {
		return s.schemas[kind]
	}
	fields := keda.Fields(kind)
	text, notes := keda.Field{Type: "string"}, keda.Field{Type: "map"}
	whatever, list := keda.Field{Type: "object", Unchecked: true}, keda.Field{Type: "array", Unchecked: true}
	maps.Copy(fields, map[string]keda.Field{
		"": {Type: "object"}, "apiVersion": text, "kind": text, "status": whatever, "metadata": {Type: "object"},
		"metadata.labels": notes, "metadata.annotations": notes, "metadata.ownerReferences": list, "metadata.finalizers": list,
		"metadata.managedFields": list, "metadata.generation": {Type: "integer"}, "metadata.deletionGracePeriodSeconds": {Type: "integer"},
	})
	for name := range strings.FieldsSeq("name namespace generateName uid resourceVersion selfLink creationTimestamp deletionTimestamp") {
		fields["metadata."+name] = text
	}
	made := &schema{kind: kind, fields: fields, paths: slices.Sorted(maps.Keys(fields))[1:], children: map[string][]string{}}
	for _, path := range made.paths {
		if parent, name := cutPath(path); !strings.HasSuffix(name, "[]") {
			made.children[parent] = append(made.children[parent], name)
		}
	}
	s.schemas[kind] = made
	return made
}

func cutPath(path string) (parent, name string) {
	dot := strings.LastIndex(path, ".")
	return path[:max(dot, 0)], path[dot+1:]
}

// hint says what to do about an unknown field, and which of its siblings it stands for, if any.
func (s *schema) hint(parent, name string, value any) (meant, fix string) {
	siblings := s.children[parent]
	// The names of the HPA, and of KEDA 1.
	elsewhere := map[string]string{
		"minReplicas": "minReplicaCount", "maxReplicas": "maxReplicaCount", "metrics": "triggers", "targetRef": "scaleTargetRef",
		"deploymentName": "name", "containerName": "envSourceContainerName",
	}[name]
	if meant = spelling.Typo(name, siblings); meant == "" && slices.Contains(siblings, elsewhere) {
		meant = elsewhere
	}
	if meant != "" {
		return meant, "Did you mean " + meant + "?"
	}
	if name == "namespace" && strings.HasSuffix(parent, "Ref[]") || name == "namespace" && strings.HasSuffix(parent, "Ref") {
		return "", "Remove it. KEDA looks only in the object's own namespace, or for a ClusterTriggerAuthentication in its own."
	}
	var homes []string
	_, nested := value.(map[string]any)
	for _, path := range s.paths {
		if home, last := cutPath(path); last == name && (value == nil ||
			nested == slices.Contains([]string{"object", "map"}, s.fields[path].Type)) {
			homes = append(homes, home)
		}
	}
	if homes = nearest(homes, parent); len(homes) > 0 {
		return "", name + " belongs under " + strings.Join(homes[:min(len(homes), 2)], " or ") + "."
	}
	if parent == "spec.triggers[]" && keda.AnyTriggerHas(name) {
		return "metadata", name + " belongs under that trigger's metadata."
	}
	for _, other := range keda.Kinds() {
		if _, has := keda.Fields(other)[parent+"."+name]; has {
			return "", name + " is a field of a " + other + ", and not of a " + s.kind + ". Remove it."
		}
	}
	if near := spelling.Near(name, siblings); len(near) > 0 {
		return near[0], "Did you mean " + near[0] + "?"
	}
	return "", "Remove " + name + "."
}

// nearest keeps the paths that are fewest steps from one.
func nearest(paths []string, from string) []string {
	steps := func(path string) int {
		a, b := strings.Split(path, "."), strings.Split(from, ".")
		for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
			a, b = a[1:], b[1:]
		}
		return len(a) + len(b)
	}
	slices.SortStableFunc(paths, func(a, b string) int { return steps(a) - steps(b) })
	kept := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return steps(path) > steps(paths[0]) })
	if i := slices.Index(kept, ""); i >= 0 {
		kept[i] = "the top level"
	}
	return kept
}

// nameFault returns the fix for a name that Kubernetes refuses. The rule name-too-long covers the length.
func nameFault(path, text string) string {
	switch {
	case text == "":
	case path == "metadata.name" && len(text) <= validation.DNS1123SubdomainMaxLength && len(validation.IsDNS1123Subdomain(text)) > 0,
		path == "metadata.namespace" && len(validation.IsDNS1123Label(text)) > 0:
		return "Use lower-case letters, digits and dashes."
	}
	return ""
}
