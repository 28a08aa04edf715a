package manifest

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/rules"
)

// fault is a problem at a line of one document.
type fault struct {
	line  int
	cause string
}

func (f *fault) Error() string { return f.cause }

func resolved(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

type entry struct{ key, value *yaml.Node }

// entries returns a mapping's own entries and then those merged in with "<<". The first of a key counts.
func entries(node *yaml.Node) []entry {
	var all []entry
	seen, visited := map[string]bool{}, map[*yaml.Node]bool{}
	var visit func(*yaml.Node)
	visit = func(node *yaml.Node) {
		node = resolved(node)
		if node == nil || visited[node] {
			return
		}
		visited[node] = true
		var merges []*yaml.Node
		if node.Kind == yaml.SequenceNode && len(visited) > 1 {
			merges = node.Content
		}
		// Of a key that is repeated, kubectl takes the last.
		for i := len(node.Content) - 2; i >= 0 && node.Kind == yaml.MappingNode; i -= 2 {
			switch key := resolved(node.Content[i]); {
			case key.ShortTag() == "!!merge":
				merges = append(merges, node.Content[i+1])
			case !seen[key.Value]:
				seen[key.Value], all = true, append(all, entry{key, resolved(node.Content[i+1])})
			}
		}
		for _, merged := range merges {
			visit(merged)
		}
	}
	visit(node)
	return all
}

// child follows a path of keys, and returns nil if it leads nowhere.
func child(node *yaml.Node, path ...string) *yaml.Node {
	for _, key := range path {
		all := entries(node)
		i := slices.IndexFunc(all, func(e entry) bool { return e.key.Value == key })
		if i < 0 {
			return nil
		}
		node = all[i].value
	}
	return node
}

func scalar(node *yaml.Node, path ...string) string {
	node = child(node, path...)
	if node == nil || node.ShortTag() == "!!null" {
		return ""
	}
	return node.Value
}

// decoder fills the Kubernetes types, which know only JSON, from YAML, and keeps track of lines on the way.
type decoder struct {
	unquoted []rules.Unquoted
}

func decode[T any](node *yaml.Node, into *T) ([]rules.Unquoted, error) {
	var d decoder
	err := d.value(node, reflect.ValueOf(into).Elem(), "")
	return d.unquoted, err
}

func (d *decoder) value(node *yaml.Node, into reflect.Value, path string) error {
	node = resolved(node)
	if node.ShortTag() == "!!null" {
		return nil
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	if amount, ok := reflect.TypeAssert[*resource.Quantity](into.Addr()); ok {
		var err error
		if *amount, err = keda.ParseQuantity(strings.TrimSpace(node.Value)); err != nil {
			return mismatch(node, path, "a quantity")
		}
		return nil
	}
	switch into.Kind() { //nolint:exhaustive // the other kinds are scalars
	case reflect.Struct, reflect.Map:
		return d.mapping(node, into, path)
	case reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			return mismatch(node, path, "a list")
		}
		if len(node.Content) > maxItems {
			return mismatch(node, path, fmt.Sprintf("a list of at most %d", maxItems))
		}
		into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
		for i, item := range node.Content {
			if err := d.value(item, into.Index(i), fmt.Sprintf("%s[%d]", path, i)); err != nil {
				return err
			}
		}
		return nil
	}
	return d.scalar(node, into, path)
}

func (d *decoder) mapping(node *yaml.Node, into reflect.Value, path string) error {
	if node.Kind != yaml.MappingNode {
		return mismatch(node, path, `"key: value" lines`)
	}
	if into.Kind() == reflect.Map {
		into.Set(reflect.MakeMap(into.Type()))
	}
	for _, e := range entries(node) {
		var field reflect.Value
		if into.Kind() == reflect.Map {
			field = reflect.New(into.Type().Elem()).Elem()
		} else {
			field = fieldNamed(into, e.key.Value)
		}
		if !field.IsValid() {
			continue
		}
		if err := d.value(e.value, field, path+"."+e.key.Value); err != nil {
			return err
		}
		if into.Kind() == reflect.Map {
			into.SetMapIndex(reflect.ValueOf(e.key.Value).Convert(into.Type().Key()), field)
		}
	}
	return nil
}

// fieldNamed matches case, as the API server does.
func fieldNamed(parent reflect.Value, key string) reflect.Value {
	for field, value := range parent.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == key && key != "" {
			return value
		}
	}
	return reflect.Value{}
}

// kubectl reads YAML 1.1, where these are booleans.
var oldBoolean = regexp.MustCompile(`^(?:y|Y|yes|Yes|YES|n|N|no|No|NO|on|On|ON|off|Off|OFF)$`)

func (d *decoder) scalar(node *yaml.Node, into reflect.Value, path string) error {
	tag := node.ShortTag()
	if node.Style == 0 && oldBoolean.MatchString(node.Value) {
		tag = "!!bool"
	}
	switch kind := into.Kind(); {
	case node.Kind != yaml.ScalarNode:
		return mismatch(node, path, "a single value")
	case kind == reflect.String:
		into.SetString(node.Value)
		if tag == "!!int" || tag == "!!float" || tag == "!!bool" {
			return d.noteUnquoted(node, path)
		}
	case kind == reflect.Bool:
		if tag != "!!bool" || node.Decode(into.Addr().Interface()) != nil {
			return mismatch(node, path, "true or false, without quotes")
		}
	default:
		var number float64
		if tag != "!!int" && tag != "!!float" || node.Decode(&number) != nil || number != math.Trunc(number) || math.Abs(number) > math.MaxInt32 {
			return mismatch(node, path, "a whole number, without quotes")
		}
		into.SetInt(int64(number))
	}
	return nil
}

// noteUnquoted leaves the commonest slips to the rules, so that the rest of the object is still checked.
func (d *decoder) noteUnquoted(node *yaml.Node, path string) error {
	if key, found := strings.CutPrefix(path, ".metadata.annotations."); found {
		d.unquoted = append(d.unquoted, rules.Unquoted{Annotation: true, Key: key, Value: node.Value})
	} else if _, key, found := strings.Cut(path, "].metadata."); found {
		d.unquoted = append(d.unquoted, rules.Unquoted{Key: key, Value: node.Value})
	} else if strings.HasPrefix(path, ".spec.advanced.scalingModifiers.") {
		return mismatch(node, path, "in quotes")
	}
	return nil
}

func mismatch(node *yaml.Node, path, want string) error {
	cause := strings.TrimPrefix(path, ".") + " must be " + want
	if node.Kind == yaml.ScalarNode {
		cause += fmt.Sprintf(", but is %.60q", node.Value)
	}
	if placeholder.MatchString(node.Value) {
		cause += ": " + renderFirst
	}
	return &fault{node.Line, cause}
}
