package manifest

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// kustomization is one that is among the files, or beside them.
type kustomization struct {
	// path is as it would be typed.
	path string
	// given is false if it was found only beside a file, or in a folder above.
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
	// scaled holds the files that its workloads and autoscalers are from.
	scaled map[string]bool
	// names maps each object, as it is written, to its name in the build.
	names map[identity]string
}

// isAlternativeTo reports whether two builds, which may be nil, are overlays of one base. Those go to different places.
func (b *build) isAlternativeTo(other *build) bool {
	if b == nil || other == nil || b == other {
		return false
	}
	for path := range b.scaled {
		if other.scaled[path] {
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
		levels := 2
		if found.named { // a patch may lie a few folders below its kustomization
			levels = 4
		}
		for folder := filepath.Dir(found.path); levels > 0; folder, levels = filepath.Join(folder, ".."), levels-1 {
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
	// What a patch does shows only in the objects of other files.
	from.given = from.given || slices.ContainsFunc(from.named(patchFields), func(path string) bool { return b.given[path] })
	var encoded [][]byte
	for i := 0; err == nil && i < objects.Size(); i++ {
		encoded = append(encoded, nil)
		encoded[i], err = objects.GetByIndex(i).MarshalJSON()
	}
	if b.repeated = repeated; err != nil || disk.refused != nil {
		if from.given {
			b.passOver(Problem{Place{File: from.path}, "it cannot be built, so its files are checked alone: " + whyNotBuilt(disk, err) +
				"; build it yourself, as in: kustomize build --enable-helm " + from.folder() + " | kedabot check -"}, true)
		}
		return
	}
	if !slices.ContainsFunc(slices.Collect(maps.Keys(disk.read)), func(path string) bool { return b.given[path] }) {
		return
	}
	maps.Copy(b.built, disk.read)
	made := &build{from, map[string]bool{}, map[identity]string{}}
	for i, object := range objects.Resources() {
		b.addBuilt(made, object, encoded[i])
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
		{"no such file", "a file or folder that it names does not exist"}, {"literal source", "a generator's literal has no ="},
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

// missingFile takes only what is surely a file's name: a secret may have been written in the place of one.
var missingFile = regexp.MustCompile(`stat ([^\s:]+\.(?:ya?ml|json|env)): no such file`)

// writtenObject is an object as its file has it.
type writtenObject struct {
	identity
	namespace string
	source
}

func (b *builder) addBuilt(made *build, object *resource.Resource, encoded []byte) {
	file := made.path
	if origin, _ := object.GetOrigin(); origin != nil && origin.Path != "" { // a patch can remove the note of it
		file = filepath.Join(made.folder(), origin.Path)
	}
	if b.exclude.MatchString(filepath.ToSlash(file)) {
		return
	}
	// A build may add to a name, so the longest that fits is the one.
	from := writtenObject{source: (&document{file: file, line: 1}).root(nil)}
	for _, written := range b.writtenIn(file) {
		closer := len(written.Name) > len(from.Name) || written.Name == from.Name && written.namespace == object.GetNamespace()
		if written.Kind == object.GetKind() && strings.Contains(object.GetName(), written.Name) && closer {
			from = written
		}
	}
	from.encoded, from.build, from.name, from.unasked = encoded, made, from.Name, !made.given && !b.given[resolved(file)]
	made.note(object, from)
	if err := b.addAll(from.source, metav1.TypeMeta{}, 0); err != nil && !from.unasked {
		if problem := problemAt(from.place(), err); !slices.Contains(b.Problems, problem) {
			b.Problems = append(b.Problems, problem)
		}
	}
}

var generatedHash = regexp.MustCompile(`-[245-9bcdfghkmt]{10}$`)

func (b *build) note(object *resource.Resource, from writtenObject) {
	kind, name := object.GetKind(), object.GetName()
	written := identity{kind, cmp.Or(from.Name, generatedHash.ReplaceAllString(name, ""))}
	if b.names[written] != written.Name {
		b.names[written] = name
	}
	b.names[identity{kind, name}] = name
	if slices.Contains([]string{keda.ScaledObject, keda.ScaledJob, keda.KindHPA, "Deployment", "StatefulSet", "Rollout"}, kind) {
		b.scaled[resolved(from.doc.file)] = true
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
		objects = append(objects, writtenAt(documents[i].root(nil))...)
	}
	b.written[file] = objects
	return objects
}

// writtenAt returns the object at a place, or those of the list that is there.
func writtenAt(at source) (objects []writtenObject) {
	_, kind := entry(at.node(), "kind")
	_, metadata := entry(at.node(), "metadata")
	if _, items := entry(at.node(), "items"); kind != nil && strings.HasSuffix(kind.Value, "List") && items != nil {
		for _, node := range items.Content {
			objects = append(objects, writtenAt(source{doc: at.doc, node: func() *yaml.Node { return node }})...)
		}
	} else if _, name := entry(metadata, "name"); kind != nil && name != nil {
		written := writtenObject{identity: identity{kind.Value, name.Value}, source: at}
		if _, namespace := entry(metadata, "namespace"); namespace != nil {
			written.namespace = namespace.Value
		}
		objects = append(objects, written)
	}
	return objects
}
