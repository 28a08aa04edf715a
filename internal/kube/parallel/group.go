package parallel

import (
	"context"
	"sync"
	"time"

	"k8s.io/klog/v2"
)

// restartAfter keeps a loop that panics at once from filling the log.
const restartAfter = 5 * time.Second

// Loop works until its context ends.
type Loop = func(context.Context)

// Group runs loops. The zero value is ready to use.
type Group struct{ running sync.WaitGroup }

// Go starts a loop. If it panics, that is logged to the context's logger, and it starts again with a fresh context.
func (g *Group) Go(ctx context.Context, loop Loop) {
	g.running.Go(func() {
		for {
			// Cancelling stops whatever the failed run had started, so that nothing runs twice.
			attempt, cancel := context.WithCancel(ctx)
			err := Guard(func() { loop(attempt) })
			cancel()
			if err == nil {
				return
			}
			klog.FromContext(ctx).Error(err, "restarting a background task")
			select {
			case <-ctx.Done():
				return
			case <-time.After(restartAfter):
			}
		}
	})
}

// Wait returns once every loop has.
func (g *Group) Wait() { g.running.Wait() }

// Run starts the loops in a Group, and waits for them.
func Run(ctx context.Context, loops ...Loop) {
	var group Group
	for _, loop := range loops {
		group.Go(ctx, loop)
	}
	group.Wait()
}
