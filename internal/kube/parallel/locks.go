package parallel

import (
	"context"
	"sync"
)

// Locks holds one lock for each key. The zero value is ready to use.
type Locks struct {
	mutex sync.Mutex
	// held has, for each key that is locked, a channel that closes when it is unlocked.
	held map[string]chan struct{}
}

// Lock waits for the key, or for ctx to end.
func (l *Locks) Lock(ctx context.Context, key string) (unlock func(), _ error) {
	for {
		unlock, released := l.take(key)
		if unlock != nil {
			return unlock, nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// TryLock takes the key only if it is free.
func (l *Locks) TryLock(key string) (unlock func(), locked bool) {
	unlock, _ = l.take(key)
	return unlock, unlock != nil
}

func (l *Locks) take(key string) (unlock func(), released <-chan struct{}) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if other, busy := l.held[key]; busy {
		return nil, other
	}
	if l.held == nil {
		l.held = map[string]chan struct{}{}
	}
	own := make(chan struct{})
	l.held[key] = own
	return func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		delete(l.held, key)
		close(own)
	}, nil
}
