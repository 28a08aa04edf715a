package manifest

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// file is one to read. named is false if it was found in a folder.
type file struct {
	path  string
	named bool
}

// ReadPaths reads files, and the YAML and JSON files under folders. It leaves out hidden folders, and the paths that a glob of
// exclude matches.
func (s *Set) ReadPaths(roots, exclude []string) {
	finder := finder{Set: s, exclude: globs(exclude), seen: map[string]bool{}}
	for _, root := range roots {
		finder.find(root)
	}
	builds := s.buildAll(finder.files, finder.exclude)
	for _, found := range finder.files {
		switch path := resolved(found.path); {
		case builds.built[path]:
			s.Files++
		case builds.patches[path]:
			s.passOver(Problem{Place{File: found.path}, "it is a kustomize patch, of nothing that was built"}, false)
		default:
			s.readFile(found)
		}
	}
}

func (s *Set) readFile(found file) {
	stream, err := os.Open(found.path)
	if err != nil {
		s.Problems = append(s.Problems, problemAt(Place{File: found.path}, err))
		return
	}
	defer stream.Close() //nolint:errcheck // only read from
	s.read(found.path, stream, found.named)
}

type finder struct {
	*Set
	exclude *regexp.Regexp
	seen    map[string]bool
	files   []file
}

// globs matches any of the patterns: a glob may begin at any folder, * stays within a name, and ** does not.
func globs(patterns []string) *regexp.Regexp {
	translate := strings.NewReplacer(`\*\*/`, `(?:.*/)?`, `/\*\*`, `(?:/.*)?`, `\*\*`, `.*`, `\*`, `[^/]*`, `\?`, `[^/]`)
	alternatives := []string{`[^\s\S]`}
	for _, pattern := range patterns {
		pattern = strings.TrimPrefix(filepath.ToSlash(filepath.Clean(strings.ToValidUTF8(pattern, "?"))), "/")
		alternatives = append(alternatives, translate.Replace(regexp.QuoteMeta(pattern)))
	}
	return regexp.MustCompile(`(?:^|/)(?:` + strings.Join(alternatives, "|") + `)(?:/|$)`)
}

func (f *finder) find(root string) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		if !f.leavesOut(root, false) {
			f.files = append(f.files, file{root, true})
		}
		return
	}
	// With the separator, a root that is a link is followed.
	root = filepath.Clean(root) + string(filepath.Separator)
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // it returns only our own SkipDir
		switch {
		case err != nil:
			f.Problems = append(f.Problems, problemAt(Place{File: path}, err))
		case entry.IsDir() && (path != root && strings.HasPrefix(entry.Name(), ".") || f.leavesOut(filepath.Clean(path), true)):
			return fs.SkipDir
		case entry.IsDir() || !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) &&
			!isKustomization(path):
		case entry.Type()&fs.ModeSymlink != 0 && !exists(path):
			f.passOver(Problem{Place{File: path}, "it is a link to nothing"}, false)
		case !f.leavesOut(path, false):
			f.files = append(f.files, file{path, false})
		}
		return nil
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (f *finder) leavesOut(path string, folder bool) bool {
	// A file that is named twice, alone and through its folder, is one file.
	if f.seen[absolute(path)] {
		return true
	}
	f.seen[absolute(path)] = true
	switch chart := filepath.Dir(absolute(path)); {
	case f.exclude.MatchString(filepath.ToSlash(path)):
		f.passOver(Problem{Place{File: path}, "it is excluded"}, false)
	case folder && filepath.Base(absolute(path)) == "templates" && exists(filepath.Join(chart, "Chart.yaml")):
		f.passOver(Problem{Place{File: path}, "a Helm chart's templates; check them with: helm template " +
			filepath.Join(path, "..") + " | kedabot check -"}, true)
		f.PassedOver[len(f.PassedOver)-1].Chart = true
	default:
		return false
	}
	return true
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}
