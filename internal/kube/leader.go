package kube

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

const (
	leaseName = "kedabot"
	// leaseFor is how long timers can stand still after the leader dies.
	leaseFor    = 10 * time.Second
	renewWithin = 6 * time.Second
	tryEvery    = time.Second
	// trustFor is how long after a renewal we assume that we lead. It ends before another instance can take over.
	trustFor = leaseFor - 2*time.Second
)

// Elector runs leader election for one instance.
type Elector struct {
	lock *lock
	log  *slog.Logger
}

// lock notes when the Lease was last known to be ours.
type lock struct {
	resourcelock.Interface
	renewed atomic.Pointer[time.Time]
	ours    atomic.Bool
}

// NewElector makes no request. An instance that comes back under the same identity leads again at once.
func NewElector(config *rest.Config, namespace, identity string, log *slog.Logger) (*Elector, error) {
	client, err := coordinationclient.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("create Lease client: %w", err)
	}
	return &Elector{log: log, lock: &lock{Interface: &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: namespace, Name: leaseName}, Client: client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
	}}}, nil
}

func (l *lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	// The library would wait for ever on an API server that has gone silent.
	ctx, cancel := context.WithTimeout(ctx, renewWithin/2)
	defer cancel()
	record, raw, err := l.Interface.Get(ctx)
	if err == nil {
		l.ours.Store(record.HolderIdentity == l.Identity())
	}
	return record, raw, err
}

func (l *lock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Create)
}

func (l *lock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Update)
}

func (l *lock) write(
	ctx context.Context, record resourcelock.LeaderElectionRecord, store func(context.Context, resourcelock.LeaderElectionRecord) error,
) error {
	ctx, cancel := context.WithTimeout(ctx, renewWithin/2)
	defer cancel()
	began := time.Now()
	err := store(ctx, record)
	if err == nil {
		l.renewed.Store(&began)
		l.ours.Store(record.HolderIdentity == l.Identity())
	}
	return err
}

// Leading reports whether no other instance can be the leader now.
func (e *Elector) Leading() bool {
	renewed := e.lock.renewed.Load()
	return e.lock.ours.Load() && renewed != nil && time.Since(*renewed) < trustFor
}

// LedLast reports whether this instance held the Lease when it could last be read.
func (e *Elector) LedLast() bool { return e.lock.ours.Load() }

// Run calls lead each time this instance becomes the leader, until ctx ends. The Lease is released only once lead has returned.
func (e *Elector) Run(ctx context.Context, lead func(context.Context)) error {
	for ctx.Err() == nil {
		if err := e.term(ctx, lead); err != nil {
			return err
		}
	}
	e.release(ctx)
	return nil
}

func (e *Elector) term(ctx context.Context, lead func(context.Context)) error {
	elected := make(chan context.Context, 1)
	election, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: e.lock, LeaseDuration: leaseFor, RenewDeadline: renewWithin, RetryPeriod: tryEvery,
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: func(term context.Context) { elected <- term }, OnStoppedLeading: func() {}},
	})
	if err != nil {
		return fmt.Errorf("set up the election: %w", err)
	}
	var running sync.WaitGroup
	defer running.Wait()
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	running.Go(func() { election.Run(renewing) })

	select {
	case <-ctx.Done():
	case term := <-elected:
		working, cancel := context.WithCancel(context.WithValue(ctx, fenceKey{}, e))
		defer cancel()
		context.AfterFunc(term, cancel)
		e.log.InfoContext(ctx, "leading")
		lead(working)
		e.log.InfoContext(ctx, "stepped down")
	}
	return nil
}

// release lets another instance take over without waiting for the Lease to run out.
func (e *Elector) release(ctx context.Context) {
	if !e.LedLast() {
		return
	}
	ctx = context.WithoutCancel(ctx)
	record, _, err := e.lock.Get(ctx)
	if err == nil && e.LedLast() {
		record.HolderIdentity, record.LeaseDurationSeconds = "", 1
		err = e.lock.Update(ctx, *record)
	}
	if err != nil {
		e.log.WarnContext(ctx, "could not give up the Lease", "error", err)
	}
}

type fenceKey struct{}

// ErrDeposed means that this instance lost the Lease during work that only the leader may do.
var ErrDeposed = errors.New("this instance no longer leads")

// CheckLeading fails if ctx belongs to the leader's work and another instance may now lead. Call it before an irreversible step:
// a process that was frozen can wake up in the middle of such work. For any other ctx it returns nil.
func CheckLeading(ctx context.Context) error {
	if e, ok := ctx.Value(fenceKey{}).(*Elector); ok && !e.Leading() {
		return ErrDeposed
	}
	return nil
}
