package manifest

import (
	"cmp"
	"path/filepath"
	"slices"
)

type identity struct{ Kind, Name string }

// located is what every object in a Set has.
type located struct {
	identity
	namespace string
	place     Place
	// path is that of its file, made absolute.
	path string
	// build is nil for a loose file.
	build *build
	// order counts the objects that were read before it.
	order int
}

func (l *located) at() *located { return l }

// group is the same for objects that are applied together: by one kustomization, or as loose files in one folder.
func (l *located) group() string {
	if l.build != nil {
		return l.build.path
	}
	return filepath.Dir(l.path)
}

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
	// byNameAlone and byTopic have no namespace.
	byNameAlone
	byTopic
)

// index finds objects by key. A repository may define one name hundreds of times, so it keeps only a few overall, and a few
// from each group.
type index[T interface {
	comparable
	at() *located
}] struct {
	anywhere map[key][]T
	inGroup  map[groupKey][]T
}

type groupKey struct {
	key
	group string
}

func (x *index[T]) add(at key, object T) {
	const few = 40
	if x.anywhere == nil {
		x.anywhere, x.inGroup = map[key][]T{}, map[groupKey][]T{}
	}
	if local := (groupKey{at, object.at().group()}); len(x.anywhere[at]) < few {
		x.anywhere[at] = append(x.anywhere[at], object)
	} else if len(x.inGroup[local]) < few {
		x.inGroup[local] = append(x.inGroup[local], object)
	}
}

// near lists the objects under some keys: first those in the same file, then those applied together with it. Of equals, the
// later comes first.
func (x *index[T]) near(from *located, keys ...key) (found []T) {
	for _, at := range keys {
		found = slices.Concat(found, x.anywhere[at], x.inGroup[groupKey{at, from.group()}])
	}
	found = slices.DeleteFunc(found, func(object T) bool { return from.build.isAlternativeTo(object.at().build) })
	distance := func(object T) int {
		switch other := object.at(); {
		case other.group() != from.group():
			return 2
		case other.path != from.path:
			return 1
		}
		return 0
	}
	slices.SortFunc(found, func(a, b T) int { return cmp.Or(distance(a)-distance(b), b.at().order-a.at().order) })
	return slices.Compact(found)
}
