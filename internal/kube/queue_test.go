package kube_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

func TestAStepThatPanicsIsLoggedAndTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		var steps []string
		queue := kube.NewQueue(func(_ context.Context, key string) (time.Duration, error) {
			steps = append(steps, key)
			return 0, parallel.Each(3, func(i int) error {
				if len(steps) == 1 && i == 1 {
					panic("an odd object")
				}
				return nil
			})
		}, slog.New(slog.NewTextHandler(&log, nil)))
		queue.Add("odd")
		queue.Add("other")
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		queue.Run(ctx, 1)
		assert.Equal(t, []string{"odd", "other", "odd"}, steps)
		assert.Contains(t, log.String(), "panicked: an odd object")
	})
}
