package send

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/slack-go/slack"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kedabot/kedabot/internal/kube"
)

// throttle makes every caller of a key wait when Slack rate-limits one of them.
type throttle struct {
	mutex sync.Mutex
	until map[string]time.Time
	// urgent counts the running calls that have priority. paces limits the rate of the other calls.
	urgent map[string]int
	paces  map[string]*rate.Limiter
}

// run calls do, and again after each 429. If the wait would outlast ctx, it gives up at once.
func (t *throttle) run(ctx context.Context, key string, do func() error) error {
	t.countUrgent(key, 1)
	// The next urgent call may be on its way from a queue, so the others keep waiting for a moment.
	defer time.AfterFunc(time.Second, func() { t.countUrgent(key, -1) })
	return t.retry(ctx, key, func() error { return nil }, do)
}

// runYielding is run for low-priority calls. It stays below the rate limit, and lets every other call go first.
func (t *throttle) runYielding(ctx context.Context, key string, every time.Duration, burst int, do func() error) error {
	t.mutex.Lock()
	if t.paces == nil {
		t.paces = map[string]*rate.Limiter{}
	}
	pace := cmp.Or(t.paces[key], rate.NewLimiter(rate.Every(every), burst))
	t.paces[key] = pace
	t.mutex.Unlock()

	return t.retry(ctx, key, func() error {
		if err := pace.Wait(ctx); err != nil {
			return err
		}
		return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(context.Context) (bool, error) {
			return t.countUrgent(key, 0) == 0 && t.remaining(key) <= 0, nil
		})
	}, do)
}

func (t *throttle) countUrgent(key string, change int) int {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.urgent == nil {
		t.urgent = map[string]int{}
	}
	count := t.urgent[key] + change
	if t.urgent[key] = count; count == 0 {
		delete(t.urgent, key)
	}
	return count
}

func (t *throttle) retry(ctx context.Context, key string, awaitTurn, do func() error) error {
	for {
		if wait := t.remaining(key); wait > 0 {
			if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
				return fmt.Errorf("rate limited for another %s", wait.Round(time.Second))
			}
			if !kube.Sleep(ctx, wait) {
				return ctx.Err()
			}
			continue // someone else may have been told to wait longer
		}
		if err := awaitTurn(); err != nil {
			return err
		}
		err := do()
		wait, limited := retryAfter(err)
		if !limited {
			return err
		}
		t.holdBack(key, wait)
	}
}

func (t *throttle) remaining(key string) time.Duration {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return time.Until(t.until[key])
}

func (t *throttle) holdBack(key string, wait time.Duration) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	now := time.Now()
	if t.until == nil {
		t.until = map[string]time.Time{}
	}
	maps.DeleteFunc(t.until, func(_ string, until time.Time) bool { return until.Before(now) })
	if until := now.Add(wait); until.After(t.until[key]) {
		t.until[key] = until
	}
}

func retryAfter(err error) (time.Duration, bool) {
	if limited, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return max(limited.RetryAfter, time.Second), true
	}
	// The library reports a 429 with no Retry-After as a plain status.
	if status, ok := errors.AsType[slack.StatusCodeError](err); ok && status.Code == http.StatusTooManyRequests {
		return 2 * time.Second, true
	}
	return 0, false
}
