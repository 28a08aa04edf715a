package lookup

import (
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kedabot/kedabot/internal/keda"
)

// Target is how an object was named. Only Name is always set.
type Target struct {
	// Qualifier is the "a" of "a/b", when only the cluster can tell whether it is a namespace or a kind.
	Qualifier string
	Kind      string
	Name      string
}

// ParseTarget reads name, namespace/name, kind/name or namespace/kind/name. The name may be a glob.
func ParseTarget(text string) (target Target, ok bool) {
	parts := strings.Split(text, "/")
	for i, part := range parts {
		if i == len(parts)-1 {
			part = strings.ReplaceAll(part, "*", "x")
		}
		if i > 2 || len(validation.IsDNS1123Subdomain(part)) > 0 {
			return Target{}, false
		}
	}
	target.Name = parts[len(parts)-1]
	switch len(parts) {
	case 2:
		target.Qualifier = parts[0]
	case 3:
		if KnownKind(parts[0]) != "" && KnownKind(parts[1]) == "" {
			parts[0], parts[1] = parts[1], parts[0]
		}
		target.Qualifier, target.Kind = parts[0], parts[1]
	}
	return target, true
}

// Glob reports whether the name has a * that stands for any characters.
func (t Target) Glob() bool { return strings.Contains(t.Name, "*") }

// knownKinds maps the kinds that are recognised without asking the cluster to their short names.
func knownKinds() map[string]string {
	return map[string]string{
		"ScaledObject": "so", "ScaledJob": "sj",
		"Deployment": "deploy", "StatefulSet": "sts", "ReplicaSet": "rs", "Rollout": "ro", "HorizontalPodAutoscaler": "hpa",
	}
}

// SpellsKind reports whether word is one of kubectl's ways to write kind: singular, plural or short, with or
// without its API group.
func SpellsKind(word, kind string) bool {
	word, _, _ = strings.Cut(word, ".")
	lower := strings.ToLower(kind)
	return word != "" && kind != "" && (word == lower || word == lower+"s" || word == lower+"es" || word == knownKinds()[kind])
}

// KnownKind returns the common kind that word spells, if any.
func KnownKind(word string) string {
	for kind := range knownKinds() {
		if SpellsKind(word, kind) {
			return kind
		}
	}
	return ""
}

// InNamespace is a filter. An empty namespace passes everything.
func InNamespace(namespace string) func(*keda.Scaler) bool {
	return func(scaler *keda.Scaler) bool { return namespace == "" || scaler.Namespace == namespace }
}

// Matcher returns a test for whether the target names an object or its workload. It runs on every cached object, so it must be cheap.
func (q Query) Matcher() func(*keda.Scaler) bool {
	target, glob, within := q.Target, q.Target.Glob(), InNamespace(q.Namespace)
	spells := func(name string) bool {
		if !glob {
			return name == target.Name
		}
		matches, _ := path.Match(target.Name, name) // the grammar admits no other special character than *
		return matches
	}
	return func(scaler *keda.Scaler) bool {
		is := func(kind, name string) bool {
			return spells(name) && name != "" &&
				(target.Kind == "" || SpellsKind(target.Kind, kind)) &&
				(target.Qualifier == "" || target.Qualifier == scaler.Namespace || SpellsKind(target.Qualifier, kind))
		}
		byHPA := func() bool {
			return scaler.Kind == keda.ScaledObject && !glob && scaler.HPAName() == target.Name && is(keda.KindHPA, target.Name)
		}
		workload := scaler.Target()
		return within(scaler) && (is(scaler.Kind, scaler.Name) || is(workload.Kind, workload.Name) || byHPA())
	}
}
