package manifest

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"
)

const (
	// maxFile is well above the manifests of a large cluster.
	maxFile      = 64 << 20
	maxDocuments = 200_000
	// maxEntries bounds one document, each of whose entries takes some 400 bytes of memory to parse.
	maxEntries = 500_000
	// maxItems bounds a list that the rules read, such as an object's triggers.
	maxItems = 1000
	// maxRepeated bounds what the aliases of all documents repeat, where a node counts as its text and nodeSize.
	maxRepeated = 64 << 20
	nodeSize    = 64
)

// checkEntries overestimates, which it can do before any memory is spent on parsing.
func checkEntries(doc *document) error {
	entries := 0
	for _, mark := range []string{"\n", ",", "[", "{", "- ", "? "} {
		entries += bytes.Count(doc.text, []byte(mark))
	}
	if entries > maxEntries {
		return &fault{doc.line, fmt.Sprintf("this document has over %d lines or entries; split it with ---, or use --cluster", maxEntries)}
	}
	return nil
}

// checkAliases makes a document safe to expand. The library counts only nodes, so one long string could be repeated without end.
func (s *Set) checkAliases(doc *document) error {
	if !bytes.ContainsRune(doc.text, '&') || !bytes.ContainsRune(doc.text, '*') {
		return nil
	}
	root, err := parseTree(doc.text)
	if root == nil {
		return err
	}
	repeated, anchored := s.repeated, map[*yaml.Node]int{}
	var excess *yaml.Node
	var size func(*yaml.Node) int
	size = func(node *yaml.Node) int {
		if excess != nil {
			return 0
		}
		if node.Kind == yaml.AliasNode {
			// An anchor comes before its aliases, so one that has no size yet contains itself.
			whole, known := anchored[node.Alias]
			if repeated += whole; !known || repeated > maxRepeated {
				excess = node
			}
			return whole
		}
		whole := nodeSize + len(node.Value)
		for _, inner := range node.Content {
			whole += size(inner)
		}
		if node.Anchor != "" {
			anchored[node] = whole
		}
		return whole
	}
	if size(root); excess != nil {
		return &fault{doc.line + excess.Line - 1, fmt.Sprintf("its aliases expand the input by more than %d MiB", maxRepeated>>20)}
	}
	s.repeated = repeated
	return nil
}
