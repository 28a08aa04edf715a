package manifest

import (
	"encoding/json"
	"sync"

	"go.yaml.in/yaml/v3"
)

// source is a value in a document, with a way to find its line numbers, which JSON loses. They are looked up only when needed.
type source struct {
	encoded json.RawMessage
	doc     *document
	// node gives nil where the text has no such place of its own, as under an alias.
	node func() *yaml.Node
	// build is set if encoded is what a kustomization has made of that text. name is then the object's name in the text.
	build *build
	name  string
	// unasked is true for a part of a build that only serves to check the rest.
	unasked bool
}

// Origin is where an object is written, and what has built it.
type Origin struct {
	Place
	// Build is the folder of a kustomization, or empty. Name is then the object's name before that.
	Build, Name string
}

func (s source) origin() Origin {
	if s.build == nil {
		return Origin{Place: s.place()}
	}
	return Origin{s.place(), s.build.folder(), s.name}
}

func parseTree(text []byte) (*yaml.Node, error) {
	var whole yaml.Node
	if err := yaml.Unmarshal(text, &whole); err != nil || len(whole.Content) == 0 {
		return nil, err
	}
	return whole.Content[0], nil
}

func (d *document) root(encoded []byte) source {
	return source{encoded: encoded, doc: d, node: sync.OnceValue(func() *yaml.Node {
		root, _ := parseTree(d.text) // some JSON is no YAML, and then the document's line will do
		return root
	})}
}

// entry returns the last of a mapping's entries with a key, which is the one that counts.
func entry(node *yaml.Node, name string) (key, value *yaml.Node) {
	for i := 0; node != nil && node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == name {
			key, value = node.Content[i], node.Content[i+1]
		}
	}
	return key, value
}

func item(node *yaml.Node, index int) *yaml.Node {
	if node == nil || node.Kind != yaml.SequenceNode || index >= len(node.Content) {
		return nil
	}
	return node.Content[index]
}

// lineOf takes a node of the document, or nil for the value itself.
func (s source) lineOf(node *yaml.Node) int {
	if node == nil {
		node = s.node()
	}
	if node == nil {
		return s.doc.line
	}
	return s.doc.line + node.Line - 1
}

func (s source) place() Place { return Place{s.doc.file, s.lineOf(nil)} }

// repeats lists the keys of a mapping that come a second time.
func repeats(node *yaml.Node) (again []*yaml.Node) {
	seen := map[string]bool{}
	for i := 0; node != nil && node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if key := node.Content[i]; seen[key.Value] && key.Value != "<<" {
			again = append(again, key)
		} else {
			seen[key.Value] = true
		}
	}
	return again
}
