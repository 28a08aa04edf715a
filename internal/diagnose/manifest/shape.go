package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
)

// shape compares a decoded object with its CRD. It takes out what does not fit, so that the rules can still read the rest.
type shape struct {
	source
	schema  *schema
	version keda.Version
	found   rules.Files
	tooLong error
}

// at is a value's path as the schema has it, its path as people read it, and its nodes, which may be nil.
type at struct {
	path, shown string
	key, node   *yaml.Node
}

func (a at) field(name string) at {
	key, node := entry(a.node, name)
	return at{strings.TrimPrefix(a.path+"."+name, "."), strings.TrimPrefix(a.shown+"."+name, "."), cmp.Or(key, a.key), node}
}

func (a at) item(index int) at {
	node := item(a.node, index)
	return at{a.path + "[]", fmt.Sprintf("%s[%d]", a.shown, index), cmp.Or(node, a.key), node}
}

func (s *shape) complain(rule string, where at, message, fix string) {
	if s.build != nil && where.path != "" && where.node == nil {
		fix += " This file does not set it, so look in the kustomization's patches too."
	}
	s.found.Faults = append(s.found.Faults, rules.Fault{Rule: rule, Message: message, Fix: fix, Line: s.lineOf(where.key)})
}

func (s *shape) refuse(where at, problem, fix string) {
	s.complain(rules.FieldInvalid, where, where.shown+" "+problem+", so the API server refuses it.", fix)
}

// judgedByOthers matches the fields whose values, or absence, another rule already reports.
var judgedByOthers = regexp.MustCompile(`^spec\.(?:\w+ReplicaCount|fallback\.\w+|triggers(?:\[\]\.(?:type|authenticationRef\.kind))?|scaleTargetRef(?:\.name)?|advanced\..*(?:metricType|policies\[\]\.\w+))$`)

// value returns nil for one that is taken out.
func (s *shape) value(where at, value any) any {
	field := s.schema.fields[where.path]
	if text, is := value.(string); is && field.Type != "string" && rules.HasVariable(text) {
		s.found.Variables = append(s.found.Variables, where.path)
		return nil
	}
	switch typed := value.(type) {
	case nil:
		return nil
	case map[string]any:
		if field.Type == "object" || field.Type == "map" {
			return s.mapping(where, field, typed)
		}
	case []any:
		if field.Type == "array" {
			return s.list(where, field, typed)
		}
	default:
		if fits(field.Type, value) {
			s.checkRange(where, field, value)
			return value
		}
		if field.Type == "string" {
			s.mismatch(where, field.Type, value)
			return fmt.Sprint(value)
		}
	}
	s.mismatch(where, field.Type, value)
	return nil
}

func fits(fieldType string, value any) bool {
	if fieldType == "quantity" {
		_, err := keda.ParseQuantity(fmt.Sprint(value))
		return err == nil
	}
	switch typed := value.(type) {
	case string:
		return fieldType == "string"
	case bool:
		return fieldType == "boolean"
	case int64:
		return fieldType == "integer" && typed >= math.MinInt32 && typed <= math.MaxInt32
	}
	return false
}

// mayBeSecret matches a trigger or its metadata as a whole, a container's environment, and a token in an authentication.
var mayBeSecret = regexp.MustCompile(`^spec\.triggers(?:\[\](?:\.metadata)?)?$|\.env(?:\[\](?:\.value)?)?$|\.credential(?:\.token)?$`)

func (s *shape) mismatch(where at, fieldType string, value any) {
	want := map[string]string{
		"object": `"key: value" lines`, "map": `"key: value" lines`, "array": "a list", "string": "a string, in quotes if need be",
		"integer": "a whole number, without quotes or a unit", "boolean": "true or false, without quotes", "quantity": "a quantity",
	}[fieldType]
	is := fmt.Sprintf("%.60q", fmt.Sprint(value))
	switch value.(type) {
	case map[string]any:
		is = "a mapping"
	case []any:
		is = "a list"
	default:
		if mayBeSecret.MatchString(where.path) {
			is = "a single value"
		}
	}
	s.refuse(where, "is "+is+", which is of the wrong type", "Make "+where.shown+" "+want+".")
	s.found.Variables = append(s.found.Variables, where.path) // what was meant is as unknown as a variable
}

func (s *shape) checkRange(where at, field keda.Field, value any) {
	text, isText := value.(string)
	number, _ := value.(int64)
	// The CRDs gained their ranges and most lists of values in 2.20.
	enforced := !s.version.Before("2.20") || strings.Contains(where.path, "podIdentity")
	switch successor := keda.ProviderSuccessor(text); {
	case !enforced, judgedByOthers.MatchString(where.path), rules.HasVariable(text):
	case strings.HasSuffix(where.path, ".provider") && successor != "":
		if !s.version.Before("2.15") {
			s.refuse(where, "is "+text+", which KEDA removed in 2.15", "Move to the provider "+successor+".")
		}
	case isText && field.Enum != nil && !slices.Contains(field.Enum, text):
		s.refuse(where, fmt.Sprintf("is %.60q", text), "Use one of: "+strings.Join(field.Enum, ", ")+".")
	case where.path == "spec.jobTargetRef.template.spec.restartPolicy" && text == "Always":
		s.complain(rules.FieldInvalid, where, where.shown+" is Always, so the API server refuses each of its Jobs.", "Use Never or OnFailure.")
	case field.Min != nil && number < *field.Min:
		s.refuse(where, fmt.Sprint("is ", number), fmt.Sprint("Give ", *field.Min, " or more."))
	default:
		if fix := nameFault(where.path, text); fix != "" {
			s.refuse(where, fmt.Sprintf("is %.60q", text), fix)
		}
	}
}

func (s *shape) list(where at, field keda.Field, items []any) any {
	if len(items) > maxItems {
		s.tooLong = &fault{s.lineOf(where.key), fmt.Sprintf("%s must be a list of at most %d", where.shown, maxItems)}
		return nil
	}
	for i := 0; i < len(items) && !field.Unchecked; i++ {
		items[i] = s.value(where.item(i), items[i])
	}
	return items
}

func (s *shape) mapping(where at, field keda.Field, entries map[string]any) any {
	for _, again := range repeats(where.node) {
		s.complain(rules.FieldIgnored, at{key: again}, where.field(again.Value).shown+" is set twice, and only the last counts.",
			"Remove one. If they belong to two triggers, begin each with a dash.")
	}
	if len(entries) > maxItems {
		s.tooLong = &fault{s.lineOf(where.key), fmt.Sprintf("%s must have at most %d keys", where.shown, maxItems)}
	}
	if field.Unchecked || s.tooLong != nil {
		return entries
	}
	// mentioned holds the fields that are there, or that an unknown one was meant to be.
	mentioned := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		inner := where.field(name)
		mentioned[name] = mentioned[name] || entries[name] != nil
		if _, known := s.schema.fields[inner.path]; field.Type == "map" {
			entries[name] = s.text(inner, where.path, name, entries[name])
		} else if known {
			s.checkAge(inner)
			entries[name] = s.value(inner, entries[name])
		} else {
			meant, fix := s.schema.hint(where.path, name, entries[name])
			s.complain(rules.FieldIgnored, inner, "There is no field "+inner.shown+", so kubectl refuses the object, and other tools drop "+
				"the field.", fix)
			entries[name], mentioned[meant] = nil, true
			s.found.Variables = append(s.found.Variables, where.field(cmp.Or(meant, name)).path)
		}
	}
	for _, name := range s.schema.children[where.path] {
		if inner := where.field(name); s.schema.fields[inner.path].Required && !mentioned[name] && !s.doc.gaps &&
			!judgedByOthers.MatchString(inner.path) {
			s.refuse(inner, "is missing", "Add it.")
		}
	}
	maps.DeleteFunc(entries, func(_ string, value any) bool { return value == nil })
	return entries
}

func (s *shape) checkAge(where at) {
	if added := keda.FieldAddedIn(where.path); added != "" && s.version.Before(added) {
		s.complain(rules.FieldIgnored, where, fmt.Sprintf("KEDA %s has no field %s yet, so kubectl refuses the object, and other tools "+
			"drop the field.",
			s.version, where.shown), "Upgrade to KEDA "+added+" or later, or remove it.")
	}
}

// text checks the entries of a map. It leaves the most common mistakes to the rules that already report them.
func (s *shape) text(where at, parent, key string, value any) any {
	switch value.(type) {
	case nil, string:
		return value
	case map[string]any, []any:
		s.mismatch(where, "string", value)
		return nil
	}
	text := fmt.Sprint(value)
	if where.node != nil && where.node.Kind == yaml.ScalarNode {
		text = where.node.Value
	}
	if annotation := parent == "metadata.annotations"; parent == "spec.triggers[].metadata" || annotation &&
		slices.Contains(keda.PauseKeys(), key) {
		s.found.Unquoted = append(s.found.Unquoted, rules.Unquoted{Annotation: annotation, Key: key, Value: text})
	} else {
		s.mismatch(where, "string", text)
	}
	return text
}
