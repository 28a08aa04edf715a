package manifest

import (
	"cmp"
	"path/filepath"
	"slices"
)

// located is what every object in a Set has.
type located struct {
	identity
	namespace string
	place     Place
	// path is that of its file, made absolute.
	path string
	// order counts the objects that were read before it.
	order int
}

func (l *located) at() *located { return l }

type key struct {
	by              way
	namespace, name string
}

// way says what the name in a key refers to.
type way int

const (
	byName way = iota
	byTarget
	byPodLabel
	bySelector
	// byNameAlone has no namespace.
	byNameAlone
)

// index finds objects by key. A repository may define one name hundreds of times, so it keeps only a few overall, and a few
// from each folder.
type index[T interface {
	comparable
	at() *located
}] struct {
	anywhere map[key][]T
	inFolder map[folderKey][]T
}

type folderKey struct {
	key
	folder string
}

func (x *index[T]) add(at key, object T) {
	const few = 40
	if x.anywhere == nil {
		x.anywhere, x.inFolder = map[key][]T{}, map[folderKey][]T{}
	}
	if local := (folderKey{at, filepath.Dir(object.at().path)}); len(x.anywhere[at]) < few {
		x.anywhere[at] = append(x.anywhere[at], object)
	} else if len(x.inFolder[local]) < few {
		x.inFolder[local] = append(x.inFolder[local], object)
	}
}

// near lists the objects under some keys: first those in the same file, then those applied together with it. Of equals, the
// later comes first.
func (x *index[T]) near(from *located, files *layout, keys ...key) (found []T) {
	for _, at := range keys {
		found = slices.Concat(found, x.anywhere[at], x.inFolder[folderKey{at, filepath.Dir(from.path)}])
	}
	distance := func(object T) int {
		switch path := object.at().path; {
		case path == from.path:
			return 0
		case files.together(path, from.path):
			return 1
		}
		return 2
	}
	slices.SortFunc(found, func(a, b T) int { return cmp.Or(distance(a)-distance(b), b.at().order-a.at().order) })
	return slices.Compact(found)
}
