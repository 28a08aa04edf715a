package manifest

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// kustomization is one that is among the files, or beside them.
type kustomization struct {
	// path is as it would be typed.
	path string
	// given is false if it was found only beside a file, or in the folder above.
	given bool
	refs  *references
}

func (k *kustomization) folder() string { return filepath.Dir(k.path) }

// named resolves the files and folders that some of its fields name.
func (k *kustomization) named(fields string) (paths []string) {
	for _, path := range k.refs.in(fields) {
		paths = append(paths, resolved(filepath.Join(k.folder(), path)))
	}
	return paths
}

// build is what one kustomization deploys.
type build struct {
	*kustomization
	// read holds the files that have gone into it.
	read map[string]bool
}

// isAlternativeTo reports whether two builds, which may be nil, are overlays of one base. Those go to different places.
func (b *build) isAlternativeTo(other *build) bool {
	if b == nil || other == nil || b == other {
		return false
	}
	for path := range b.read {
		if other.read[path] && !isKustomization(path) {
			return true
		}
	}
	return false
}

// builder builds the outermost kustomizations that it can.
type builder struct {
	*Set
	exclude *regexp.Regexp
	// given holds the files that were asked for, built those that are in a build, and patches those that are no whole object.
	given, built, patches map[string]bool
	// written holds the objects of each file as they are there.
	written map[string][]writtenObject
}

// resolved is a path as kustomize has it.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(absolute(path)); err == nil {
		return target
	}
	return absolute(path)
}

func (s *Set) buildAll(files []file, exclude *regexp.Regexp) *builder {
	b := &builder{
		Set: s, exclude: exclude, given: map[string]bool{}, built: map[string]bool{}, patches: map[string]bool{},
		written: map[string][]writtenObject{},
	}
	folders := map[string]string{}
	for _, found := range files {
		b.given[resolved(found.path)] = true
		for _, folder := range []string{filepath.Dir(found.path), filepath.Join(found.path, "..", "..")} {
			folders[absolute(folder)] = cmp.Or(folders[absolute(folder)], folder)
		}
	}
	var waiting []*kustomization
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		if found := b.find(folders[folder]); found != nil {
			waiting = append(waiting, found)
		}
	}
	for len(waiting) > 0 {
		var outermost []*kustomization
		outermost, waiting = splitOutermost(waiting)
		for _, next := range outermost {
			if !b.built[resolved(next.path)] && !next.refs.component {
				b.build(next)
			}
		}
	}
	return b
}

// find returns nil for a folder with no kustomization.
func (b *builder) find(folder string) *kustomization {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		path := filepath.Join(folder, name)
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || b.exclude.MatchString(filepath.ToSlash(path)) {
			continue
		}
		var text []byte
		if info.Size() < maxEntries { // its build says why a larger one is not read
			text, _ = os.ReadFile(path)
		}
		found := &kustomization{path: path, given: b.given[resolved(path)], refs: b.referencesIn(text)}
		if slices.ContainsFunc(found.refs.in("apiversion"), func(version string) bool { return strings.Contains(version, "fluxcd.io") }) {
			return nil // Flux has a kind of that name
		}
		for _, patch := range found.named(patchFields) {
			b.patches[patch] = true
		}
		return found
	}
	return nil
}

// splitOutermost sets apart those that no other includes. Of a cycle, it takes all.
func splitOutermost(all []*kustomization) (outermost, rest []*kustomization) {
	included := map[string]bool{}
	for _, one := range all {
		for _, folder := range one.named("resources bases components") {
			included[folder] = true
		}
	}
	for _, one := range all {
		if included[resolved(one.folder())] {
			rest = append(rest, one)
		} else {
			outermost = append(outermost, one)
		}
	}
	if len(outermost) == 0 {
		return rest, nil
	}
	return outermost, rest
}

func (b *builder) build(from *kustomization) {
	disk := &localFiles{FileSystem: filesys.MakeFsOnDisk(), set: b.Set, root: resolved(from.path), read: map[string]bool{}}
	options := krusty.MakeDefaultOptions()                // which has plugins and Helm off
	options.LoadRestrictions = types.LoadRestrictionsNone // as in Flux
	var objects resmap.ResMap
	var err error
	// A build's aliases count only while it runs, or overlays would add up those of their base.
	repeated := b.repeated
	run := func() { objects, err = krusty.MakeKustomizer(options).Run(disk, absolute(from.folder())) }
	if panicked := parallel.Guard(run); panicked != nil {
		err = panicked
	}
	if b.repeated = repeated; err != nil || disk.refused != nil {
		if from.given {
			b.passOver(Problem{Place{File: from.path}, "it cannot be built, so its files are checked alone: " + whyNotBuilt(disk, err) +
				"; try: kustomize build " + from.folder() + " | kedabot check -"}, true)
		}
		return
	}
	asked := slices.DeleteFunc(slices.Collect(maps.Keys(disk.read)), func(path string) bool { return !b.given[path] })
	if len(asked) == 0 {
		return
	}
	// What a patch does shows only in the objects of other files.
	from.given = from.given || slices.ContainsFunc(asked, func(path string) bool {
		return slices.Contains(from.named(patchFields), path)
	})
	maps.Copy(b.built, disk.read)
	made := &build{from, disk.read}
	for _, object := range objects.Resources() {
		b.addBuilt(made, object)
	}
}

// whyNotBuilt does not repeat kustomize's error, which may quote a patch or a generator's secret.
func whyNotBuilt(disk *localFiles, err error) string {
	if disk.refused != nil {
		return disk.refused.Error()
	}
	if missing := missingFile.FindStringSubmatch(err.Error()); missing != nil {
		return filepath.Base(missing[1]) + " does not exist"
	}
	for _, known := range [][2]string{
		{"enable-helm", "it inflates a Helm chart"}, {"plugin", "it needs a plugin, and those are off"},
		{"cycle detected", "it includes itself"}, {"already registered id", "it has the same object twice"},
		{"invalid Kustomization", "a kustomization is not valid"}, {"is empty", "a kustomization is empty"},
		{"unable to find one of", "a folder that it names has no kustomization"}, {"no matches for", "a patch matches no object"},
		{"no resource matches", "a patch matches no object"}, {"yaml:", "a file is broken YAML"}, {"YAML", "a file is broken YAML"},
		{"operation does not apply", "a patch does not apply"}, {"missing metadata.name", "an object has no name"},
		{"missing kind", "a file holds no object"}, {"patch", "a patch is not valid"},
	} {
		if strings.Contains(err.Error(), known[0]) {
			return known[1]
		}
	}
	return "kustomize refuses it"
}

var missingFile = regexp.MustCompile(`stat ([^\s:]+\.(?:ya?ml|json|env)|[\w./-]+): no such file`)

// writtenObject is an object as its file has it.
type writtenObject struct {
	identity
	source
}

func (b *builder) addBuilt(made *build, object *resource.Resource) {
	file := made.path
	if origin, _ := object.GetOrigin(); origin != nil && origin.Path != "" { // a patch can remove the note of it
		file = filepath.Join(made.folder(), origin.Path)
	}
	encoded, err := object.MarshalJSON()
	if b.exclude.MatchString(filepath.ToSlash(file)) {
		return
	}
	// A build may add to a name, so the longest that fits is the one.
	from := writtenObject{source: (&document{file: file, line: 1}).root(nil)}
	for _, written := range b.writtenIn(file) {
		if written.Kind == object.GetKind() && strings.Contains(object.GetName(), written.Name) && len(written.Name) > len(from.Name) {
			from = written
		}
	}
	from.encoded, from.build, from.name, from.unasked = encoded, made, from.Name, !made.given && !b.given[resolved(file)]
	if err == nil {
		err = b.addAll(from.source, metav1.TypeMeta{}, 0)
	}
	if err != nil && !from.unasked {
		if problem := problemAt(from.place(), err); !slices.Contains(b.Problems, problem) {
			b.Problems = append(b.Problems, problem)
		}
	}
}

func (b *builder) writtenIn(file string) []writtenObject {
	if objects, known := b.written[file]; known {
		return objects
	}
	var objects []writtenObject
	text, _ := os.ReadFile(file) // kustomize has just read it, and without it a finding has only no line
	documents, _ := split(text)
	for i := range documents {
		documents[i].file = file
		written := writtenObject{source: documents[i].root(nil)}
		_, kind := entry(written.node(), "kind")
		_, metadata := entry(written.node(), "metadata")
		if _, name := entry(metadata, "name"); kind != nil && name != nil {
			written.identity = identity{kind.Value, name.Value}
			objects = append(objects, written)
		}
	}
	b.written[file] = objects
	return objects
}
