package kube

import (
	"context"
	"errors"
	"sync/atomic"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

const (
	pageSize       = 500
	longestBackoff = 8 * time.Second
)

// feed fills a Cache from one namespace, or from all. It is the store of a reflector.
type feed[T any] struct {
	cache     *Cache[T]
	namespace string
	reflector *cache.Reflector
	slim      func(any) *T
	synced    atomic.Bool
	// failure is nil while the API server answers.
	failure atomic.Pointer[failure]
}

type failure struct {
	since time.Time
	// denied is true if waiting will not help: the right or the resource is missing.
	denied bool
}

// listed carries a slim object through the reflector, which takes only API objects from a list.
type listed[T any] struct {
	runtime.Object
	slim *T
}

func newFeed[Raw, T any, List runtime.Object](into *Cache[T], namespace string, source Source[List], slim func(*Raw) *T) *feed[T] {
	f := &feed[T]{cache: into, namespace: namespace}
	f.slim = func(object any) *T {
		switch object := object.(type) {
		case *listed[T]:
			return object.slim
		case *Raw:
			return slim(object)
		}
		already, _ := object.(*T)
		return already
	}
	f.reflector = cache.NewReflectorWithOptions(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			list, err := f.list(func(options metav1.ListOptions) (runtime.Object, error) { return source.List(ctx, options) })
			return list, f.note(err)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			events, err := source.Watch(ctx, options)
			if errors.Is(f.note(err), syscall.ECONNREFUSED) {
				return nil, errors.New(err.Error()) // or the reflector would retry it by itself, up to a minute apart
			}
			return events, err
		},
	}, new(Raw), f, cache.ReflectorOptions{})
	return f
}

// list is for an API server that cannot stream the first list. No more than a page of it is ever held whole.
func (f *feed[T]) list(page func(metav1.ListOptions) (runtime.Object, error)) (*metav1.List, error) {
	all := &metav1.List{}
	for {
		got, err := page(metav1.ListOptions{Limit: pageSize, Continue: all.Continue})
		if err != nil {
			return nil, err
		}
		position, err := meta.ListAccessor(got)
		if err == nil {
			err = meta.EachListItemWithAlloc(got, func(object runtime.Object) error {
				all.Items = append(all.Items, runtime.RawExtension{Object: &listed[T]{slim: f.slim(object)}})
				return nil
			})
		}
		if err != nil {
			return nil, err
		}
		all.ResourceVersion, all.Continue = position.GetResourceVersion(), position.GetContinue()
		if all.Continue == "" {
			return all, nil
		}
	}
}

func (f *feed[T]) note(err error) error {
	if err == nil {
		f.failure.Store(nil)
		return nil
	}
	since := time.Now()
	if earlier := f.failure.Load(); earlier != nil {
		since = earlier.since
	}
	f.failure.Store(&failure{since: since, denied: apierrors.IsForbidden(err) || apierrors.IsNotFound(err)})
	return err
}

func (f *feed[T]) denied() bool {
	failed := f.failure.Load()
	return failed != nil && failed.denied
}

// run retries after a failure, with a delay that grows with the length of the outage.
func (f *feed[T]) run(ctx context.Context) {
	for ctx.Err() == nil {
		err := f.reflector.ListAndWatchWithContext(ctx)
		rest, longest := time.Second, longestBackoff
		if f.denied() && !f.synced.Load() {
			longest = time.Hour // start-up has named the missing right, which is enough
		} else if err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "cannot watch")
		}
		if failed := f.failure.Load(); failed != nil {
			rest = min(max(time.Since(failed.since)/4, rest), longest)
		}
		Sleep(ctx, wait.Jitter(rest, 0.5))
	}
}

func (f *feed[T]) changeTo(object any) change[T] {
	slim := f.slim(object)
	return change[T]{name: cache.MetaObjectToName(metaOf(slim)), after: slim}
}

// Transformer slims each object of a streamed list as it arrives.
func (f *feed[T]) Transformer() cache.TransformFunc {
	return func(object any) (any, error) { return f.slim(object), nil }
}

func (f *feed[T]) Add(object any) error { return f.Update(object) }

func (f *feed[T]) Update(object any) error {
	f.cache.apply(f.changeTo(object))
	return nil
}

func (f *feed[T]) Delete(object any) error {
	f.cache.apply(change[T]{name: f.changeTo(object).name})
	return nil
}

func (f *feed[T]) Replace(objects []any, _ string) error {
	var changes []change[T]
	present := make(map[cache.ObjectName]bool, len(objects))
	for _, object := range objects {
		next := f.changeTo(object)
		present[next.name] = true
		if was := f.cache.Get(next.name.Namespace, next.name.Name); was == nil ||
			metaOf(was).GetResourceVersion() != metaOf(next.after).GetResourceVersion() {
			changes = append(changes, next)
		}
	}
	for _, name := range f.cache.names() {
		if !present[name] && (f.namespace == metav1.NamespaceAll || name.Namespace == f.namespace) {
			changes = append(changes, change[T]{name: name})
		}
	}
	f.cache.apply(changes...)
	f.synced.Store(true)
	return nil
}

func (*feed[T]) Resync() error { return nil }
