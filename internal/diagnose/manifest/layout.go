package manifest

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// layout knows from the kustomizations which files are applied together, and which are patches.
type layout struct {
	// members holds, for each folder that has been looked at, the files that its kustomization applies. It is nil for one with none.
	members map[string]map[string]renaming
	// appliedBy is the reverse of members.
	appliedBy map[string][]string
	patches   map[string]bool
	// patched holds the text of the patches on each target. A target with no name stands for all of its kind.
	patched map[identity]string
	deleted map[identity]bool
}

// renaming is what a kustomization does to the namespaces and the names in a file.
type renaming struct{ namespace, affixes string }

type identity struct{ Kind, Name string }

func newLayout() *layout {
	return &layout{
		members: map[string]map[string]renaming{}, appliedBy: map[string][]string{}, patches: map[string]bool{},
		patched: map[identity]string{}, deleted: map[identity]bool{},
	}
}

type patch struct {
	Path, Patch string
	Target      identity
}

type kustomization struct {
	Resources, Bases, Components      []string
	Patches, PatchesJSON6902          []patch
	PatchesStrategicMerge             []string
	Namespace, NamePrefix, NameSuffix string
	Replacements                      []struct {
		Targets []struct {
			Select     identity
			FieldPaths []string
		}
	}
}

// load reads the kustomizations that may refer to the files in a folder: its own, and its parent's.
func (l *layout) load(folder string) {
	l.membersOf(absolute(folder))
	l.membersOf(filepath.Dir(absolute(folder)))
}

func (l *layout) membersOf(folder string) map[string]renaming {
	if members, known := l.members[folder]; known {
		return members
	}
	l.members[folder] = nil // which also ends a loop
	var read kustomization
	if !slices.ContainsFunc([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, func(name string) bool {
		text := small(filepath.Join(folder, name))
		return text != nil && yaml.Unmarshal(text, &read) == nil
	}) {
		return nil
	}
	members := map[string]renaming{}
	for _, resource := range slices.Concat(read.Resources, read.Bases, read.Components) {
		inner := l.membersOf(filepath.Join(folder, resource))
		if inner == nil {
			inner = map[string]renaming{filepath.Join(folder, resource): {}}
		}
		for file, so := range inner {
			members[file] = renaming{cmp.Or(read.Namespace, so.namespace), read.NamePrefix + so.affixes + read.NameSuffix}
		}
	}
	for member := range members {
		l.appliedBy[member] = append(l.appliedBy[member], folder)
	}
	for _, replacement := range read.Replacements {
		for _, target := range replacement.Targets {
			l.patched[target.Select] += strings.Join(target.FieldPaths, " ")
		}
	}
	for _, merged := range read.PatchesStrategicMerge {
		if strings.Contains(merged, "\n") {
			read.Patches = append(read.Patches, patch{Patch: merged})
		} else {
			read.Patches = append(read.Patches, patch{Path: merged})
		}
	}
	for _, each := range slices.Concat(read.Patches, read.PatchesJSON6902) {
		l.note(folder, each)
	}
	l.members[folder] = members
	return members
}

// small returns nil for a file that cannot be read, or is not a plain one of modest size with no aliases to expand.
func small(path string) []byte {
	const largest = 1 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return nil
	}
	text, _ := os.ReadFile(path) // the rules then do without it
	if (&Set{}).checkAliases(&document{text: text}) != nil {
		return nil
	}
	return text
}

var plainName = regexp.MustCompile(`^[a-z0-9-]+$`)

func (l *layout) note(folder string, each patch) {
	text := []byte(each.Patch)
	if each.Path != "" {
		l.patches[filepath.Join(folder, each.Path)], text = true, small(filepath.Join(folder, each.Path))
	}
	documents, _ := split(text) // kustomize reports a broken patch itself
	for _, doc := range documents {
		var head struct {
			Kind     string
			Metadata struct{ Name string }
			Patch    string `json:"$patch"`
		}
		if !bytes.ContainsRune(doc.text, '&') {
			_ = yaml.Unmarshal(doc.text, &head) // a list of operations names no object
		}
		target := each.Target
		if target == (identity{}) {
			target = identity{head.Kind, head.Metadata.Name}
		} else if !plainName.MatchString(target.Name) {
			target.Name = ""
		}
		l.patched[target], l.deleted[target] = l.patched[target]+string(doc.text), l.deleted[target] || head.Patch == "delete"
	}
}

func (l *layout) patchesOn(object identity) string {
	return l.patched[object] + l.patched[identity{Kind: object.Kind}] + l.patched[identity{Name: object.Name}]
}

func (l *layout) deletes(object identity) bool {
	return l.deleted[object] || l.deleted[identity{Kind: object.Kind}]
}

func (l *layout) isPatch(path string) bool {
	return l.patches[absolute(path)] && l.appliedBy[absolute(path)] == nil
}

// together reports whether two files, given by absolute path, are applied together: they are the same file, share a folder
// that has no kustomization, or share a kustomization that renames both alike.
func (l *layout) together(a, b string) bool {
	alike := func(folder string) bool {
		other, applied := l.members[folder][b]
		return applied && other == l.members[folder][a]
	}
	if a == b || slices.ContainsFunc(l.appliedBy[a], alike) {
		return true
	}
	return filepath.Dir(a) == filepath.Dir(b) && l.appliedBy[a] == nil && l.appliedBy[b] == nil
}
