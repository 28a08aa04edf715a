package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// interruptible returns a context that Ctrl-C or SIGTERM ends. A second signal ends the process at once.
func interruptible(ctx context.Context) context.Context {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx
}

// postponeSignal lets a command say how things stand before a signal ends it, which finish then does.
// An exit status would not do: after Ctrl-C, a shell goes on with its script unless the command has died of the signal.
func postponeSignal(ctx context.Context) (_ context.Context, finish func()) {
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, os.Interrupt, syscall.SIGTERM)
	ctx = interruptible(ctx)
	context.AfterFunc(ctx, func() { signal.Stop(caught) })
	return ctx, func() {
		signal.Reset(os.Interrupt, syscall.SIGTERM)
		if len(caught) == 0 {
			return
		}
		if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(<-caught) == nil {
			time.Sleep(time.Second) // it may reach another thread
		}
	}
}
