package kube

import (
	"cmp"
	"context"
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// Cache holds a slim copy of one resource, in some namespaces or all. What it returns is shared: do not change it.
// It stands in for a shared informer, whose index and queues would take more memory than the slim objects do.
type Cache[T any] struct {
	// feeds has one entry for each namespace, or one for "" that covers them all.
	feeds map[string]*feed[T]
	keys  func(*T) []string
	seed  maphash.Seed

	mutex    sync.RWMutex
	objects  map[cache.ObjectName]*T
	index    map[uint64][]*T
	handlers []*func(before, after *T)
	// damaged says, for each record that is left out, why it cannot be read.
	damaged map[cache.ObjectName]string
}

// NewCache watches the namespaces given, or all if there are none. slim must accept what it has returned, if Raw is T.
// keys, which may be nil, gives the keys that With finds an object by.
func NewCache[Raw, T any, List runtime.Object](
	namespaces []string, source func(namespace string) Source[List], slim func(*Raw) *T, keys func(*T) []string,
) *Cache[T] {
	c := &Cache[T]{
		feeds: map[string]*feed[T]{}, keys: keys, seed: maphash.MakeSeed(),
		objects: map[cache.ObjectName]*T{}, index: map[uint64][]*T{}, damaged: map[cache.ObjectName]string{},
	}
	if keys == nil {
		c.keys = func(*T) []string { return nil }
	}
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	for _, namespace := range namespaces {
		c.feeds[namespace] = newFeed(c, namespace, source(namespace), slim)
	}
	return c
}

// NewRecords caches one namespace's objects whole, but for their managedFields. It leaves out those whose Damage is not empty.
func NewRecords[T any, List runtime.Object](namespace string, source Source[List], keys func(*T) []string) *Cache[T] {
	return NewCache([]string{namespace}, func(string) Source[List] { return source }, func(record *T) *T {
		metaOf(record).SetManagedFields(nil)
		return record
	}, keys)
}

func metaOf[T any](object *T) metav1.Object {
	accessor, _ := any(object).(metav1.Object) // all that is cached embeds ObjectMeta
	return accessor
}

// Run keeps the cache current until ctx ends.
func (c *Cache[T]) Run(ctx context.Context) {
	var running parallel.Group
	for _, f := range c.feeds {
		running.Go(ctx, f.run)
	}
	running.Wait()
}

// Settled reports whether the cache has been filled, as far as the bot's rights allow.
func (c *Cache[T]) Settled() bool {
	for _, f := range c.feeds {
		if !f.synced.Load() && !f.denied() {
			return false
		}
	}
	return true
}

// Knows reports whether a miss in the cache means that the object does not exist.
func (c *Cache[T]) Knows(namespace string) bool {
	f := cmp.Or(c.feeds[namespace], c.feeds[metav1.NamespaceAll])
	return f != nil && f.synced.Load() && !f.denied()
}

// StaleSince is when the API server stopped answering, or the zero time.
func (c *Cache[T]) StaleSince() time.Time {
	for _, f := range c.feeds {
		if failed := f.failure.Load(); failed != nil {
			return failed.since
		}
	}
	return time.Time{}
}

// Get returns the object, or nil.
func (c *Cache[T]) Get(namespace, name string) *T {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return c.objects[cache.NewObjectName(namespace, name)]
}

// All returns every object.
func (c *Cache[T]) All() []*T {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return slices.AppendSeq(make([]*T, 0, len(c.objects)), maps.Values(c.objects))
}

// With returns, once each, the objects that have any of the keys.
func (c *Cache[T]) With(keys ...string) []*T {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	var all []*T
	for _, key := range keys {
		earlier := all
		for _, object := range c.index[maphash.String(c.seed, key)] {
			if !slices.Contains(earlier, object) {
				all = append(all, object)
			}
		}
	}
	return all
}

// Damaged says, by name, why each record that is left out cannot be read.
func (c *Cache[T]) Damaged() map[string]string {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	byName := map[string]string{}
	for name, damage := range c.damaged {
		byName[name.Name] = damage
	}
	return byName
}

func damageOf[T any](object *T) string {
	if record, is := any(object).(interface{ Damage() string }); is && object != nil {
		return record.Damage()
	}
	return ""
}

// names lists every object, the damaged ones too.
func (c *Cache[T]) names() []cache.ObjectName {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return slices.AppendSeq(slices.Collect(maps.Keys(c.objects)), maps.Keys(c.damaged))
}

// OnChange calls changed, which must not block, for every event. Before is nil for a new object, after for a deleted one.
func (c *Cache[T]) OnChange(changed func(before, after *T)) (stop func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.handlers = append(slices.Clone(c.handlers), &changed)
	return func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.handlers = slices.DeleteFunc(slices.Clone(c.handlers), func(handler *func(before, after *T)) bool { return handler == &changed })
	}
}

// Follow is OnChange until ctx ends, and first calls changed for every object that there is.
func (c *Cache[T]) Follow(ctx context.Context, changed func(before, after *T)) {
	context.AfterFunc(ctx, c.OnChange(changed))
	for _, object := range c.All() {
		changed(nil, object)
	}
}

type change[T any] struct {
	name          cache.ObjectName
	before, after *T
}

// apply stores all of the changes at once, so that a handler never sees half of a list.
func (c *Cache[T]) apply(changes ...change[T]) {
	c.mutex.Lock()
	for i := range changes {
		delete(c.damaged, changes[i].name)
		if damage := damageOf(changes[i].after); damage != "" {
			c.damaged[changes[i].name] = damage
			changes[i].after = nil
		}
		changes[i].before = c.swap(changes[i].name, changes[i].after)
	}
	handlers := c.handlers
	c.mutex.Unlock()
	for _, change := range changes {
		for _, handler := range handlers {
			if change.before != nil || change.after != nil {
				(*handler)(change.before, change.after)
			}
		}
	}
}

func (c *Cache[T]) swap(name cache.ObjectName, after *T) (before *T) {
	before = c.objects[name]
	if before != nil {
		delete(c.objects, name)
		for _, key := range c.keys(before) {
			hash := maphash.String(c.seed, key)
			c.index[hash] = slices.DeleteFunc(c.index[hash], func(object *T) bool { return object == before })
			if len(c.index[hash]) == 0 {
				delete(c.index, hash)
			}
		}
	}
	if after != nil {
		c.objects[name] = after
		for _, key := range slices.Compact(slices.Sorted(slices.Values(c.keys(after)))) {
			hash := maphash.String(c.seed, key)
			c.index[hash] = append(c.index[hash], after)
		}
	}
	return before
}
