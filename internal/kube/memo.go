package kube

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// lookUpWithin bounds a lookup, which continues after its callers have given up.
const lookUpWithin = 20 * time.Second

// Memo caches successful lookups. Concurrent callers of one key share a single call.
type Memo[T any] struct {
	maxAge time.Duration
	values *cache.Expiring
	calls  singleflight.Group
}

// NewMemo forgets each value after maxAge.
func NewMemo[T any](maxAge time.Duration) *Memo[T] {
	return &Memo[T]{maxAge: maxAge, values: cache.NewExpiring()}
}

// Get calls lookUp unless it remembers the key. Each caller waits for as long as its own ctx lasts,
// and none can cut the lookup short for the others.
func (m *Memo[T]) Get(ctx context.Context, key string, lookUp func(context.Context) (T, error)) (value T, _ error) {
	if known, ok := m.values.Get(key); ok {
		value, _ = known.(T)
		return value, nil
	}
	if err := ctx.Err(); err != nil {
		return value, err
	}
	select {
	case result := <-m.calls.DoChan(key, func() (any, error) { return m.fill(ctx, key, lookUp) }):
		value, _ = result.Val.(T)
		return value, result.Err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}

func (m *Memo[T]) fill(ctx context.Context, key string, lookUp func(context.Context) (T, error)) (value T, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookUpWithin)
	defer cancel()
	panicked := parallel.Guard(func() { value, err = lookUp(ctx) })
	if err = errors.Join(err, panicked); err != nil {
		return *new(T), err
	}
	m.values.Set(key, value, m.maxAge)
	return value, nil
}
