package kube

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// Step does what is due for one key, and says how soon to come back. Zero means only when the key is added again.
type Step[Key comparable] func(ctx context.Context, key Key) (again time.Duration, err error)

// Queue runs a Step for each key added, never twice at once for one key, and retries failures with backoff.
type Queue[Key comparable] struct {
	keys workqueue.TypedRateLimitingInterface[Key]
	step Step[Key]
	log  *slog.Logger
}

const (
	firstRetry  = 250 * time.Millisecond
	lastRetry   = 15 * time.Second
	stepTimeout = 30 * time.Second
)

// NewQueue returns a queue that holds its keys until Run is called.
func NewQueue[Key comparable](step Step[Key], log *slog.Logger) *Queue[Key] {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[Key](firstRetry, lastRetry)
	return &Queue[Key]{keys: workqueue.NewTypedRateLimitingQueue(backoff), step: step, log: log}
}

// Add asks for a step soon.
func (q *Queue[Key]) Add(key Key) { q.keys.Add(key) }

// AddAfter asks for a step by then, unless one is due sooner.
func (q *Queue[Key]) AddAfter(key Key, delay time.Duration) { q.keys.AddAfter(key, delay) }

// Feed adds keys only as fast as they are processed, so that a key that is added meanwhile does not wait behind them all.
func (q *Queue[Key]) Feed(ctx context.Context, keys []Key) {
	const ahead = 500
	for _, key := range keys {
		if !Await(ctx, func() bool { return q.Len() < ahead }) {
			return
		}
		q.Add(key)
	}
}

// Len counts the keys that wait for a worker.
func (q *Queue[Key]) Len() int { return q.keys.Len() }

// Run works until ctx ends, and lets the steps that have begun finish.
func (q *Queue[Key]) Run(ctx context.Context, workers int) {
	var running parallel.Group
	for range workers {
		running.Go(ctx, func(ctx context.Context) {
			for {
				key, closed := q.keys.Get()
				if closed || ctx.Err() != nil {
					return
				}
				q.work(ctx, key)
			}
		})
	}
	<-ctx.Done()
	q.keys.ShutDown()
	running.Wait()
}

// Workers returns Run as a loop with that many workers.
func (q *Queue[Key]) Workers(count int) parallel.Loop {
	return func(ctx context.Context) { q.Run(ctx, count) }
}

func (q *Queue[Key]) work(ctx context.Context, key Key) {
	defer q.keys.Done(key)
	// A step cut short between posting a message and noting that would post it again.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepTimeout)
	defer cancel()
	var again time.Duration
	var err error
	// One odd object must not take every reminder down with the process.
	if panicked := parallel.Guard(func() { again, err = q.step(ctx, key) }); panicked != nil {
		err = panicked
	}
	if again > 0 {
		q.keys.AddAfter(key, again)
	}
	if err != nil {
		q.log.WarnContext(ctx, "will retry", "key", key, "error", err)
		q.keys.AddRateLimited(key)
		return
	}
	q.keys.Forget(key)
}

// Backlog counts the keys that wait in the queues of one term of leading.
type Backlog struct{ lengths atomic.Pointer[[]func() int] }

// Follow replaces the queues that are counted.
func (b *Backlog) Follow(lengths ...func() int) { b.lengths.Store(&lengths) }

// Len is the sum of their lengths.
func (b *Backlog) Len() (sum int) {
	for _, length := range ptr.Deref(b.lengths.Load(), nil) {
		sum += length()
	}
	return sum
}
