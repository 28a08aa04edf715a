package kube

import (
	"context"
	"time"
)

// Sleep waits, and returns false if ctx ends first.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// Await waits until ready, and returns false if ctx ends first.
func Await(ctx context.Context, ready func() bool) bool {
	for !ready() {
		if !Sleep(ctx, 20*time.Millisecond) {
			return false
		}
	}
	return true
}

// Soonest is the shortest of the delays that are above zero, or zero.
func Soonest(delays ...time.Duration) time.Duration {
	var soonest time.Duration
	for _, delay := range delays {
		if delay > 0 && (soonest == 0 || delay < soonest) {
			soonest = delay
		}
	}
	return soonest
}
