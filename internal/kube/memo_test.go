package kube_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/internal/kube"
)

func TestAMemoForgetsAndKeepsNoFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memo := kube.NewMemo[string](time.Minute)
		get := func(value string, err error) string {
			got, _ := memo.Get(t.Context(), "U1", func(context.Context) (string, error) { return value, err })
			return got
		}
		assert.Equal(t, "member", get("member", nil))
		time.Sleep(59 * time.Second)
		assert.Equal(t, "member", get("removed", nil))
		time.Sleep(2 * time.Second)
		assert.Empty(t, get("partial", errors.New("down")), "an old answer does not stand in for a failed lookup")
		assert.Equal(t, "removed", get("removed", nil))
	})
}

func TestOneCallersTimeOutDoesNotFailAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memo, calls := kube.NewMemo[string](time.Minute), 0
		slow := func(ctx context.Context) (string, error) {
			calls++
			kube.Sleep(ctx, 5*time.Second)
			return "member", ctx.Err()
		}
		var hurried sync.WaitGroup
		hurried.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
			defer cancel()
			began := time.Now()
			_, err := memo.Get(ctx, "U1", slow)
			assert.ErrorIs(t, err, context.DeadlineExceeded)
			assert.Equal(t, 2*time.Second, time.Since(began))
		})
		time.Sleep(time.Second)
		got, err := memo.Get(t.Context(), "U1", slow)
		hurried.Wait()
		assert.NoError(t, err)
		assert.Equal(t, "member", got)
		assert.Equal(t, 1, calls)
	})
}
