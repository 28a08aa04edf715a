package scheduler_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/scheduler"
)

func TestFormat(t *testing.T) {
	for length, want := range map[time.Duration]string{90 * time.Second: "1m30s", 4 * time.Hour: "4h", 36 * time.Hour: "1d12h", 0: "0s"} {
		assert.Equal(t, want, scheduler.FormatDuration(length))
	}
}
