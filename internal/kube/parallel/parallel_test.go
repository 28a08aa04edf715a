package parallel_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/klog/v2"

	"github.com/kedabot/kedabot/internal/kube/parallel"
)

var errOdd = errors.New("odd")

func TestEachGoesOnAfterAFailureAndNamesOne(t *testing.T) {
	var calls atomic.Int32
	err := parallel.Each(100, func(i int) error {
		calls.Add(1)
		if i%2 == 1 {
			return errOdd
		}
		return nil
	})
	require.ErrorIs(t, err, errOdd)
	assert.EqualError(t, err, "odd (and 49 more errors)")
	assert.EqualValues(t, 100, calls.Load())
}

func TestAPanicReachesTheCaller(t *testing.T) {
	err := parallel.Guard(func() { parallel.Do(func() {}, func() { panic("a bug") }) })
	assert.ErrorContains(t, err, "a bug")
}

func TestFilter(t *testing.T) {
	even, err := parallel.Filter(t.Context(), []int{1, 2, 3, 4}, func(_ context.Context, n int) (bool, error) { return n%2 == 0, nil })
	require.NoError(t, err)
	assert.Equal(t, []int{2, 4}, even)

	_, err = parallel.Filter(t.Context(), []int{2, 1}, func(ctx context.Context, n int) (bool, error) {
		if n == 1 {
			return false, errOdd
		}
		<-ctx.Done()
		return false, ctx.Err()
	})
	assert.Equal(t, errOdd, err, "the cause, and not the checks that it called off")
}

func TestALoopThatPanicsStartsAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runs []context.Context
		parallel.Run(klog.NewContext(t.Context(), logr.Discard()), func(ctx context.Context) {
			runs = append(runs, ctx)
			if len(runs) == 1 {
				panic("a bug")
			}
			assert.Error(t, runs[0].Err(), "what the first run started has been stopped")
			assert.NoError(t, ctx.Err())
		})
		assert.Len(t, runs, 2)
	})
}

func TestLocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var locks parallel.Locks
		unlock, err := locks.Lock(t.Context(), "a")
		require.NoError(t, err)
		_, locked := locks.TryLock("a")
		assert.False(t, locked)
		_, locked = locks.TryLock("b")
		assert.True(t, locked)

		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = locks.Lock(impatient, "a")
		require.ErrorIs(t, err, context.DeadlineExceeded)

		time.AfterFunc(time.Second, unlock)
		_, err = locks.Lock(t.Context(), "a")
		assert.NoError(t, err)
	})
}
