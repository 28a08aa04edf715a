package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Parse reads a config file's contents. Each error names the file, the line and the setting.
func Parse(name string, data []byte, rules []string) (*File, error) {
	const mostProblems = 50
	file, problems := parse(data, rules)
	if problems == nil {
		return file, nil
	}
	var errs []error
	for _, problem := range problems[:min(len(problems), mostProblems)] {
		errs = append(errs, errors.New(name+": "+problem))
	}
	return nil, errors.Join(errs...)
}

func parse(data []byte, rules []string) (*File, []string) {
	file := Defaults()
	root, skipped, err := onlyDocument(data)
	var settings outline
	if root != nil {
		err = settings.add("", root, root)
	}
	if err != nil {
		return nil, []string{strings.TrimPrefix(err.Error(), "yaml: ")}
	}
	if root == nil || root.Kind == yaml.MappingNode && len(root.Content) == 0 {
		return file, nil
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	for range skipped {
		_ = decoder.Decode(new(yaml.Node)) // it has been read once
	}
	err = decoder.Decode(file)
	if faults, several := errors.AsType[*yaml.TypeError](err); several {
		problems := make([]string, len(faults.Errors))
		for i, fault := range faults.Errors {
			problems[i] = settings.reword(fault)
		}
		return nil, problems
	}
	if err != nil {
		return nil, []string{settings.locate(err)}
	}
	return file, settings.check(file, rules)
}

// onlyDocument also counts the empty documents before it.
func onlyDocument(data []byte) (root *yaml.Node, skipped int, _ error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, skipped, nil
		case err != nil:
			return nil, 0, fmt.Errorf("%w: check the indentation and quotes from there on, and use no tabs", err)
		case len(document.Content) > 0 && !isNull(document.Content[0]) && root != nil:
			return nil, 0, fmt.Errorf("line %d: a second document would be ignored: merge it into the first", document.Line)
		case len(document.Content) > 0 && !isNull(document.Content[0]):
			root = document.Content[0]
		case root == nil:
			skipped++
		}
	}
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// setting is one key or list item of the file. For an item, key is its value.
type setting struct {
	path       string
	key, value *yaml.Node
}

func (s setting) complain(problem string) string {
	return strings.Replace(fmt.Sprintf("line %d: %s: %s", s.key.Line, s.path, problem), ": : ", ": ", 1)
}

// outline lists the file's settings, so that an error can have both a name and a line.
type outline []setting

// add also keeps the file small enough for the library, which compares every key with every other.
func (o *outline) add(path string, key, value *yaml.Node) error {
	const longestValue, mostKeys = 4096, 10_000
	*o = append(*o, setting{strings.TrimPrefix(path, "."), key, value})
	if max(len(key.Value), len(value.Value)) > longestValue {
		return fmt.Errorf("line %d: a value may have at most %d bytes", value.Line, longestValue)
	}
	lines := map[string]int{}
	for i, inner := range value.Content {
		var err error
		switch first, repeated := lines[inner.Value]; {
		case value.Kind == yaml.SequenceNode:
			err = o.add(fmt.Sprintf("%s[%d]", path, i), inner, inner)
		case i%2 == 1:
		case repeated:
			err = fmt.Errorf("line %d: %q is already set at line %d", inner.Line, inner.Value, first)
		case len(lines) == mostKeys:
			err = fmt.Errorf("line %d: a section may have at most %d keys", inner.Line, mostKeys)
		default:
			lines[inner.Value], err = inner.Line, o.add(path+"."+inner.Value, inner, value.Content[i+1])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// first falls back on the whole file.
func (o outline) first(matches func(setting) bool) setting {
	return o[max(slices.IndexFunc(o, matches), 0)]
}

var (
	unknownField = regexp.MustCompile(`(?s)^line (\d+): field (.*) not found in type config\.(\w+)$`)
	wrongType    = regexp.MustCompile(`(?s)^line (\d+): cannot unmarshal (\S+).* into (\S+)$`)
)

// reword puts the name of a setting in place of the library's Go types.
func (o outline) reword(fault string) string {
	if parts := unknownField.FindStringSubmatch(fault); parts != nil {
		names := settingsOf(parts[3], reflect.TypeFor[File]())
		return o.first(func(s setting) bool { return strconv.Itoa(s.key.Line) == parts[1] && s.key.Value == parts[2] }).
			complain("there is no such setting; " + hint(parts[2], names, "here you can set "+cmp.Or(strings.Join(names, ", "), "one value")))
	}
	parts := wrongType.FindStringSubmatch(fault)
	if parts == nil {
		return fault
	}
	innermost := slices.Clone(o) // a section begins on the line of its first setting
	slices.Reverse(innermost)
	wrong := innermost.first(func(s setting) bool {
		return strconv.Itoa(s.value.Line) == parts[1] && s.value.ShortTag() == parts[2] && s.path != ""
	})
	switch want := parts[3]; {
	case want == "bool":
		return wrong.complain(fmt.Sprintf("%q must be true or false, without quotes", wrong.value.Value))
	case strings.HasPrefix(want, "[]"):
		return wrong.complain("it must be a list, like [a, b]")
	case wrong.value.Kind == yaml.ScalarNode:
		return wrong.complain(`it must hold "key: value" lines`)
	}
	return wrong.complain("it has the wrong shape: see docs/configuration.md")
}

// locate finds the setting whose value failed to parse. Such an error begins with the value's text.
func (o outline) locate(err error) string {
	quotes := func(node *yaml.Node) bool {
		return node.Kind == yaml.ScalarNode && strings.HasPrefix(err.Error(), strconv.Quote(node.Value))
	}
	return o.first(func(s setting) bool { return quotes(s.value) || quotes(s.key) }).complain(strings.TrimPrefix(err.Error(), "yaml: "))
}
