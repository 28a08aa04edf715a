package send

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slack-go/slack"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/bot/internal/view"
)

const secretPath = "/respond/secret"

// replierTo answers through a response URL that handler serves.
func replierTo(t *testing.T, prompt bool, handler http.HandlerFunc) *Replier {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := NewClient(server.URL+"/api/", "", "")
	require.NoError(t, err)
	return client.Replier(Caller{User: "U1", Channel: "C1", ResponseURL: server.URL + secretPath, Prompt: prompt})
}

func TestEveryReplySaysWhetherItReplaces(t *testing.T) {
	bodies := make(chan string, 1)
	keep := func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		bodies <- string(body)
	}
	hello := view.Message{Text: "hello"}

	replier := replierTo(t, true, keep)
	require.NoError(t, replier.InChannel(t.Context(), view.Message{Text: "hello", Blocks: []slack.Block{slack.NewDividerBlock()}}))
	assert.JSONEq(t, `{"response_type": "in_channel", "replace_original": false, "delete_original": false, "text": "hello",
		"blocks": [{"type": "divider"}]}`, <-bodies)
	require.NoError(t, replier.Privately(t.Context(), hello))
	assert.JSONEq(t, `{"response_type": "ephemeral", "replace_original": true, "delete_original": false, "text": "hello"}`, <-bodies)
	require.NoError(t, replier.Privately(t.Context(), hello))
	assert.JSONEq(t, `{"response_type": "ephemeral", "replace_original": false, "delete_original": false, "text": "hello"}`, <-bodies)

	require.NoError(t, replierTo(t, true, keep).Dismiss(t.Context()))
	assert.JSONEq(t, `{"replace_original": false, "delete_original": true}`, <-bodies)
}

func TestARateLimitedReplyWaits(t *testing.T) {
	for header, want := range map[string]string{"30": "30s", "": "2s", "Mon, 01 Jun 2026 09:00:00 GMT": "2s"} {
		replier := replierTo(t, false, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", header)
			w.WriteHeader(http.StatusTooManyRequests)
		})
		// The wait would outlast this deadline, so the error names it at once.
		hurried, cancel := context.WithTimeout(t.Context(), 1900*time.Millisecond)
		err := replier.InChannel(hurried, view.Message{Text: "hello"})
		cancel()
		assert.ErrorContains(t, err, "rate limited for another "+want, header)
	}
}

func TestAReplyFollowsNoRedirect(t *testing.T) {
	var requests atomic.Int32
	replier := replierTo(t, false, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})
	assert.ErrorContains(t, replier.InChannel(t.Context(), view.Message{Text: "hello"}), "307")
	assert.EqualValues(t, 1, requests.Load())
}

func TestAFailedReplyDoesNotNameItsURL(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"a refusal":         func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.Path, http.StatusNotFound) },
		"a lost connection": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		err := replierTo(t, false, handler).InChannel(t.Context(), view.Message{Text: "hello"})
		require.Error(t, err, name)
		assert.NotContains(t, err.Error(), secretPath, name)
	}
}
