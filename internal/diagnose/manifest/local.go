package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

// Kustomize's time grows with the square of a build's objects, and a kustomization can include another any number of times.
const (
	maxBuildDocuments = 5000
	maxBuildBytes     = maxFile
)

// localFiles is the disk as one build sees it. Kustomize cannot be told to stay off the network, so it is handed no file that names
// a remote one, and none that is over our limits.
type localFiles struct {
	filesys.FileSystem
	set *Set
	// root is the path of the kustomization that is built.
	root             string
	read             map[string]bool
	bytes, documents int
	// refused is the first file that was kept back, and why.
	refused error
}

func isKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// ReadFile implements filesys.FileSystem.
func (l *localFiles) ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil || info.IsDir() { // kustomize tries each name as a file first
		return nil, cmp.Or(err, errors.New("it is a folder"))
	}
	text, err := l.check(path, info)
	if err != nil {
		l.refused = cmp.Or(l.refused, fmt.Errorf("%s: %w", filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path)), err))
		return nil, err
	}
	if l.read[path] = true; path != l.root {
		return text, nil
	}
	// This makes kustomize note which file each object is from.
	var fields map[string]json.RawMessage
	if err := yaml.Unmarshal(text, &fields); err != nil || len(fields) == 0 {
		return text, nil //nolint:nilerr // kustomize refuses it
	}
	fields["buildMetadata"] = json.RawMessage(`["originAnnotations"]`)
	return json.Marshal(fields)
}

func (l *localFiles) check(path string, info fs.FileInfo) ([]byte, error) {
	if l.bytes += int(info.Size()); l.bytes > maxBuildBytes || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("a build takes plain files of up to %d MiB in all", maxBuildBytes>>20)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	plain, _ := readText(bytes.NewReader(text))
	documents, err := split(plain)
	if err != nil && ours.Match(plain) { // a file for a ConfigMap need not be YAML
		return nil, err
	}
	if l.documents += max(len(documents), 1); l.documents > maxBuildDocuments {
		return nil, fmt.Errorf("a build takes up to %d documents", maxBuildDocuments)
	}
	for i := range documents {
		doc := &documents[i]
		if err := checkEntries(doc); err != nil {
			return nil, err
		}
		if tooMany, is := errors.AsType[*fault](l.set.checkAliases(doc)); is {
			return nil, tooMany
		}
		// Kustomize's own plugins name files too. An escape or a tag could hide the word.
		if !isKustomization(path) && !bytes.Contains(doc.text, []byte("builtin")) && !bytes.ContainsAny(doc.text, `\!`) {
			continue
		}
		if refs := l.set.referencesIn(doc.text); isKustomization(path) || refs.builtin {
			if err := refs.check(filepath.Dir(path)); err != nil {
				return nil, err
			}
		}
	}
	return text, nil
}

// references are the files that a kustomization, or the config of one of kustomize's plugins, names.
type references struct {
	// byField has the fields' names in lower case, since kustomize takes them in any.
	byField map[string][]string
	builtin bool
	// component is true for a kustomization that is only ever a part of another.
	component bool
	unsafe    error
}

func (s *Set) referencesIn(text []byte) *references {
	refs := &references{byField: map[string][]string{}}
	refs.collect(s, text)
	return refs
}

func (r *references) collect(set *Set, text []byte) {
	documents, _ := split(text) // kustomize refuses what is broken
	for i := range documents {
		if tooMany, is := errors.AsType[*fault](set.checkAliases(&documents[i])); is {
			r.unsafe = tooMany
			return
		}
		var decoded any
		_ = yaml.Unmarshal(documents[i].text, &decoded) // as above
		r.walk(set, "", decoded)
	}
}

func (r *references) walk(set *Set, field string, decoded any) {
	switch value := decoded.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			// Unicode's folding of case, by which kustomize compares, maps a few more letters to these.
			r.walk(set, strings.ToLower(strings.ToUpper(key)), value[key])
		}
	case []any:
		for _, item := range value {
			r.walk(set, field, item)
		}
	case string:
		r.builtin = r.builtin || field == "apiversion" && value == "builtin"
		r.component = r.component || field == "kind" && value == "Component"
		r.byField[field] = append(r.byField[field], value)
		if strings.ContainsAny(value, "\n{") && slices.Contains(strings.Fields(inlineFields), field) {
			inner := set.referencesIn([]byte(value))
			if r.unsafe = cmp.Or(r.unsafe, inner.unsafe); inner.builtin {
				r.unsafe = cmp.Or(r.unsafe, inner.check(""))
			}
		}
	}
}

const (
	patchFields  = "path patchesstrategicmerge"
	pluginFields = "generators transformers validators"
	inlineFields = pluginFields + " patch patches patchesstrategicmerge paths jsonop"
	fileFields   = pluginFields + " resources bases components crds configurations patchesstrategicmerge " +
		"path paths files envs env targetfilepath"
)

// remote matches the addresses that kustomize fetches or clones, perhaps after the key of a generator's file.
var remote = regexp.MustCompile(`(?i)^(?:[^=\s]*=)?(?:git::|[a-z][a-z0-9+.-]*://|https?:|[\w.-]+@|github\.com[:/])`)

func (r *references) in(fields string) (all []string) {
	for field := range strings.FieldsSeq(fields) {
		all = append(all, r.byField[field]...)
	}
	return all
}

// check does not quote an address, which may hold a token.
func (r *references) check(folder string) error {
	if slices.ContainsFunc(r.in(fileFields), remote.MatchString) {
		return errors.New("it names a remote file or repository, and only local files are read")
	}
	for _, plugin := range r.in(pluginFields) {
		// Their configs would then be built too, and could be patched into naming anything.
		if info, err := os.Stat(filepath.Join(folder, plugin)); err == nil && info.IsDir() {
			return errors.New("it takes generators or transformers from a folder")
		}
	}
	return r.unsafe
}
