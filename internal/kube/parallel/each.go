// Package parallel starts goroutines that cannot take the process down by panicking.
package parallel

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
)

// atOnce keeps a long list from flooding the API server.
const atOnce = 16

// Each calls do for every index below count, several at once. One failure stops no other call.
// It returns the error with the lowest index, since the others mostly say the same.
//
// A panic is raised again in the caller, where a queue or a request recovers from it. As an error, it could be ignored.
func Each(count int, do func(index int) error) error {
	if count == 1 {
		return do(0)
	}
	errs := make([]error, count)
	var next atomic.Int64
	var panicked atomic.Pointer[error]
	var workers sync.WaitGroup
	for range min(count, atOnce) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				if err := Guard(func() { errs[i] = do(i) }); err != nil {
					panicked.Store(&err)
				}
			}
		})
	}
	workers.Wait()
	if cause := panicked.Load(); cause != nil {
		panic(*cause)
	}
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	switch len(errs) {
	case 0:
		return nil
	case 1:
		return errs[0]
	}
	return fmt.Errorf("%w (and %d more errors)", errs[0], len(errs)-1)
}

// Do is Each for calls that have no error to return.
func Do(calls ...func()) {
	_ = Each(len(calls), func(i int) error { // it is always nil
		calls[i]()
		return nil
	})
}

// Map converts the items, several at once, and keeps their order.
func Map[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	_ = Each(len(items), func(i int) error { // it is always nil
		converted[i] = convert(items[i])
		return nil
	})
	return converted
}

// Filter returns the items that pass a check, in order. The first error calls off the other checks.
func Filter[T any](ctx context.Context, items []T, check func(context.Context, T) (bool, error)) ([]T, error) {
	ctx, callOff := context.WithCancelCause(ctx)
	defer callOff(nil)
	passed := make([]bool, len(items))
	err := Each(len(items), func(i int) (err error) {
		err = context.Cause(ctx)
		if err == nil {
			passed[i], err = check(ctx, items[i])
		}
		if err != nil {
			callOff(err)
		}
		return err
	})
	if err != nil {
		return nil, context.Cause(ctx)
	}
	var kept []T
	for i, item := range items {
		if passed[i] {
			kept = append(kept, item)
		}
	}
	return kept, nil
}

// Guard calls do, and returns its panic as an error that holds the stack.
func Guard(do func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	do()
	return nil
}
