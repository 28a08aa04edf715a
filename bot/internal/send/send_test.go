package send

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slack-go/slack"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhichResponseURLsAreTrusted(t *testing.T) {
	client, err := NewClient("http://127.0.0.1:9000/api/", "", "")
	require.NoError(t, err)
	for address, want := range map[string]bool{
		"https://hooks.slack.com/commands/1":   true,
		"https://hooks.slack-gov.com/actions":  true,
		"http://127.0.0.1:9000/respond/1":      true,
		"http://127.0.0.1:9001/respond/1":      false,
		"http://hooks.slack.com/commands/1":    false,
		"https://hooks.slack.com:8443/":        false,
		"https://notslack.com/":                false,
		"https://hooks.slack.com.example/":     false,
		"https://hooks.slack.com@example.com/": false,
		"https://example.com/hooks.slack.com":  false,
		"":                                     false,
	} {
		assert.Equal(t, want, client.trusts(address), address)
	}
}

func TestThrottleWaitsAsLongAsSlackSays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var limits throttle
		start, answers := time.Now(), []error{
			&slack.RateLimitedError{RetryAfter: 30 * time.Second}, slack.StatusCodeError{Code: http.StatusTooManyRequests}, nil,
		}
		var calledAt []time.Duration
		call := func() error {
			calledAt = append(calledAt, time.Since(start))
			return answers[min(len(calledAt), len(answers))-1]
		}
		hurried, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()

		require.ErrorContains(t, limits.run(hurried, "a", call), "rate limited for another 30s")
		require.NoError(t, limits.run(hurried, "b", func() error { return nil }), "another key is not held up")
		require.NoError(t, limits.run(t.Context(), "a", call))
		assert.Equal(t, []time.Duration{0, 30 * time.Second, 32 * time.Second}, calledAt)
	})
}

func TestWhoIsBarred(t *testing.T) {
	workspace, grid := &slack.AuthTestResponse{TeamID: "T1"}, &slack.AuthTestResponse{TeamID: "T1", EnterpriseID: "E1"}
	sibling := &slack.User{TeamID: "T2", Enterprise: slack.EnterpriseUser{EnterpriseID: "E1"}}
	assert.Empty(t, barred(sibling, grid))
	assert.Empty(t, barred(&slack.User{TeamID: "E1"}, grid))
	assert.Contains(t, barred(sibling, workspace), "another organisation")
	assert.Contains(t, barred(&slack.User{}, workspace), "another organisation")
	assert.Contains(t, barred(&slack.User{TeamID: "T1", IsStranger: true}, workspace), "another organisation")
	assert.Contains(t, barred(&slack.User{TeamID: "T1", IsUltraRestricted: true}, workspace), "guest")
}

func TestWhatCanWaitYields(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var limits throttle
		var order []string
		var calls sync.WaitGroup
		limits.holdBack("post", time.Minute)
		calls.Go(func() {
			assert.NoError(t, limits.runYielding(t.Context(), "post", time.Second, 1, func() error { order = append(order, "alert"); return nil }))
		})
		time.Sleep(time.Second)
		assert.NoError(t, limits.run(t.Context(), "post",
			func() error { time.Sleep(time.Second); order = append(order, "reminder"); return nil }))
		calls.Wait()
		assert.Equal(t, []string{"reminder", "alert"}, order)
	})
}
