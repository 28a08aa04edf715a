package lookup

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/api"
)

// Meaning is what a word stands for, among the objects that a caller may read. The zero value is nothing.
type Meaning struct {
	// Entry is the first autoscaler that it names, or with Pod the one whose Pod it names.
	Entry *Entry
	Pod   bool
	// Namespace is set if it names only that.
	Namespace string
}

// Misnamed is a target that is no autoscaler, but a Pod of one or a namespace. Its cause is the refusal.
type Misnamed struct {
	Meaning
	cause error
}

func (m *Misnamed) Error() string { return m.cause.Error() }
func (m *Misnamed) Unwrap() error { return m.cause }

// podSuffix follows the name of a StatefulSet, of a Deployment or a Rollout, and of a ReplicaSet. What Kubernetes
// generates has no vowels, which tells the last from a word.
var podSuffix = regexp.MustCompile(`^-(?:\d+|[a-z0-9]*\d[a-z0-9]*-[a-z0-9]{5}|(?:[^aeiou-]{5,10}-)?[^aeiou-]{5})$`)

// MeaningOf takes a target that is no glob.
func MeaningOf(query Query, readable []Entry) Meaning {
	target, names := query.Target, query.Matcher()
	if i := slices.IndexFunc(readable, func(e Entry) bool { return names(e.Scaler) }); i >= 0 {
		return Meaning{Entry: &readable[i]}
	}
	if SpellsKind(target.Qualifier, "Pod") || target.Qualifier == "po" || SpellsKind(target.Qualifier, "Namespace") ||
		target.Qualifier == "ns" {
		target.Qualifier = ""
	}
	var meaning Meaning
	var longest int
	within := InNamespace(cmp.Or(query.Namespace, target.Qualifier))
	for i, e := range readable {
		owner := cmp.Or(e.Scaler.Target().Name, e.Name)
		if suffix, is := strings.CutPrefix(target.Name, owner); is && len(owner) > longest && within(e.Scaler) && podSuffix.MatchString(suffix) {
			meaning, longest = Meaning{Entry: &readable[i], Pod: true}, len(owner)
		}
		if e.Namespace == target.Name && query.Namespace == "" && target.Qualifier == "" {
			return Meaning{Namespace: e.Namespace}
		}
	}
	return meaning
}

// NearName is the name of an autoscaler that a word may be a slip for, or empty.
func NearName(word string, readable []Entry) string {
	for _, path := range suggestions(api.ObjectRef{Name: word}, readable) {
		if _, name, _ := strings.Cut(path, "/"); len(name) <= len(word)+2 { // an everyday word may well be a part of a name
			return name
		}
	}
	return ""
}
