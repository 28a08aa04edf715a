package kube

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// atOnce keeps a long list from flooding the API server.
const atOnce = 16

// Each calls do for every index below count, several at once, and joins the errors. One failure stops no other.
// A panic goes on in the caller, where a queue or a command recovers from it. As an error, it could be ignored.
func Each(count int, do func(index int) error) error {
	errs := make([]error, count)
	var panicked atomic.Pointer[string]
	var calls errgroup.Group
	calls.SetLimit(atOnce)
	for i := range count {
		calls.Go(func() error {
			defer func() {
				if cause := recover(); cause != nil {
					panicked.Store(new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
				}
			}()
			errs[i] = do(i)
			return nil
		})
	}
	err := calls.Wait()
	if cause := panicked.Load(); cause != nil {
		panic(*cause)
	}
	return errors.Join(append(errs, err)...)
}
