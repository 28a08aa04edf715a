package transport

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slack-go/slack"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

type handlerFunc func(Request)

func (h handlerFunc) Handle(_ context.Context, request Request)                 { h(request) }
func (handlerFunc) CheckForm(context.Context, Request) map[string]string        { return nil }
func (handlerFunc) Suggest(context.Context, Request) []*slack.OptionBlockObject { return nil }

func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

func TestOnlyWhatSlackSignedIsServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var served []Request
		dispatcher := NewDispatcher(handlerFunc(func(request Request) { served = append(served, request) }), quiet())
		post := func(path, body string, header http.Header) *httptest.ResponseRecorder {
			request, answer := httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
			request.Header = header
			HTTP("secret", dispatcher).ServeHTTP(answer, request)
			dispatcher.Wait()
			return answer
		}
		signed := func(path, body string) *httptest.ResponseRecorder {
			return post(path, body, fakeslack.Sign("secret", body, time.Now()))
		}
		const command = "trigger_id=1&user_id=U1&channel_id=C1&text=list"

		for _, path := range []string{"/slack/commands", "/slack/interactions", "/slack/events"} {
			for name, header := range map[string]http.Header{
				"unsigned":     {},
				"wrong secret": fakeslack.Sign("guess", command, time.Now()),
				"another body": fakeslack.Sign("secret", command+"x", time.Now()),
				"stale":        fakeslack.Sign("secret", command, time.Now().Add(-6*time.Minute)),
			} {
				assert.Equal(t, http.StatusUnauthorized, post(path, command, header).Code, name)
			}
		}
		assert.Equal(t, http.StatusOK, post("/slack/commands", command+"&ssl_check=1", http.Header{}).Code)
		assert.Equal(t, http.StatusRequestEntityTooLarge, signed("/slack/commands", command+strings.Repeat("x", maxPayload)).Code)
		assert.Equal(t, http.StatusBadRequest, signed("/slack/commands", "text=list").Code)
		assert.Equal(t, http.StatusBadRequest, signed("/slack/interactions", "payload={").Code)
		assert.Equal(t, http.StatusOK, signed("/slack/interactions", `payload={"type":"view_closed"}`).Code)
		assert.Equal(t, "abc", signed("/slack/events", `{"type":"url_verification","challenge":"abc"}`).Body.String())
		assert.Empty(t, served)

		// A replay verifies for as long as its timestamp is within five minutes of ours.
		ahead := fakeslack.Sign("secret", command, time.Now().Add(5*time.Minute))
		assert.Equal(t, http.StatusOK, post("/slack/commands", command, ahead).Code)
		time.Sleep(10 * time.Minute)
		assert.Equal(t, http.StatusOK, post("/slack/commands", command, ahead).Code)
		assert.Equal(t, []Request{{ID: "1", User: "U1", Channel: "C1", Text: "list"}}, served)
	})
}

func TestOverloadIsRefusedAndAPanicIsSurvived(t *testing.T) {
	release := make(chan struct{})
	dispatcher := NewDispatcher(handlerFunc(func(Request) { <-release; panic("a bug") }), quiet())
	for i := range maxInFlight {
		require.Nil(t, dispatcher.accept(t.Context(), Request{ID: fmt.Sprint(i), User: fmt.Sprint(i / maxPerUser)}, nil))
		if i == maxPerUser-1 {
			require.Contains(t, dispatcher.accept(t.Context(), Request{ID: "one more", User: "0"}, nil).Text, "too many requests")
		}
	}
	assert.Contains(t, dispatcher.accept(t.Context(), Request{ID: "late"}, nil).Text, "too many requests")
	close(release)
	dispatcher.Wait()
	assert.Nil(t, dispatcher.accept(t.Context(), Request{ID: "late"}, nil))
	dispatcher.Wait()
}

func TestOneUsersRequestsTakeTurnsAndHoldUpNobodyElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started sync.Map
		began := time.Now()
		dispatcher := NewDispatcher(handlerFunc(func(request Request) {
			started.Store(request.ID, time.Since(began))
			takes, _ := time.ParseDuration(request.Text)
			time.Sleep(takes)
		}), quiet())
		for i, takes := range []string{"100ms", "1m", "100ms", "100ms"} {
			dispatcher.accept(t.Context(), Request{ID: fmt.Sprint(i), User: "U1", Text: takes}, nil)
		}
		dispatcher.accept(t.Context(), Request{ID: "other", User: "U2"}, nil)
		dispatcher.Wait()
		for id, want := range map[string]time.Duration{"0": 0, "1": 100, "2": 350, "3": 450, "other": 0} {
			got, _ := started.Load(id)
			assert.Equal(t, want*time.Millisecond, got, id)
		}
	})
}

type unreachable struct{ tries []time.Time }

func (u *unreachable) SocketURL(context.Context) (string, error) {
	u.tries = append(u.tries, time.Now())
	return "", errors.New("no route")
}

func TestReconnectingBacksOffAndNeverGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		slack := &unreachable{}
		require.NoError(t, NewSocket(slack, nil, quiet()).Run(ctx))

		gap := func(i int) time.Duration { return slack.tries[i].Sub(slack.tries[i-1]) }
		assert.Less(t, gap(1), time.Second)
		assert.Greater(t, gap(5), 2*time.Second)
		assert.InDelta(t, 34, gap(len(slack.tries)-1).Seconds(), 4)
		assert.Less(t, time.Since(slack.tries[len(slack.tries)-1]), time.Minute)
	})
}

func FuzzRequests(f *testing.F) {
	f.Add(`trigger_id=1&user_id=U1&channel_id=C1&text=list`)
	f.Add(`{"trigger_id":"1","user_id":"U1","channel_id":"C1","text":"list","is_enterprise_install":"false"}`)
	f.Add(`{"type":"block_actions","trigger_id":"1","user":{"id":"U1"},"container":{"channel_id":"C1"},"actions":[{"value":"v1:resume:op-1"}]}`)
	f.Add(`{"type":"view_submission","trigger_id":"1","user":{"id":"U1"},"view":{"state":{"values":{"a":{"a":{"selected_options":[{"value":"x"}]}}}}}}`)
	f.Add(`{"type":"block_suggestion","user":{"id":"U1"},"value":"che"}`)
	f.Add(`{"type":"event_callback","event_id":"Ev1","event":{"type":"app_mention","user":"U1","channel":"C1","ts":"1.2","text":"<@U2> list"}}`)
	f.Fuzz(func(t *testing.T, body string) {
		dispatcher := NewDispatcher(handlerFunc(func(request Request) {
			assert.True(t, request.ID != "" && request.User != "" && (request.Channel != "" || request.Form != nil), request)
		}), quiet())
		defer dispatcher.Wait()
		for _, kind := range []string{"slash_commands", "interactive", "events_api"} {
			request, err := envelope{Type: kind, Payload: []byte(body)}.request()
			dispatcher.accept(t.Context(), request, err)
		}
		for path, body := range map[string]string{"commands": body, "events": body, "interactions": "payload=" + url.QueryEscape(body)} {
			request, answer := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/slack/"+path, strings.NewReader(body)),
				httptest.NewRecorder()
			request.Header = fakeslack.Sign("secret", body, time.Now())
			HTTP("secret", dispatcher).ServeHTTP(answer, request)
			assert.Less(t, answer.Code, http.StatusInternalServerError)
		}
	})
}
