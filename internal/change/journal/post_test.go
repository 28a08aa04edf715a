package journal_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
)

func newJournal(t *testing.T) *journal.Journal {
	t.Helper()
	records, err := api.NewRecords(&rest.Config{Host: "http://cluster.invalid", Transport: fakecluster.New(), QPS: -1}, "bot")
	require.NoError(t, err)
	return journal.New(records.Operations)
}

func TestAPostWhoseNoteFailsIsNotSentAgain(t *testing.T) {
	poster, sent, noteErr := journal.NewPoster(newJournal(t)), 0, errors.New("the API server is down")
	post := journal.Post{
		Key: "reminder",
		Send: func(context.Context) (api.Message, error) {
			sent++
			return api.Message{TS: "1"}, nil
		},
		Note: func(_ context.Context, message api.Message) error {
			assert.Equal(t, "1", message.TS)
			return noteErr
		},
	}
	require.Error(t, poster.Post(t.Context(), post))
	noteErr = nil
	require.NoError(t, poster.Post(t.Context(), post))
	assert.Equal(t, 1, sent)
}

func TestPostOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := newJournal(t)
		first, second, sent := journal.NewPoster(shared), journal.NewPoster(shared), 0
		send := func(ctx context.Context) error {
			sent++
			return ctx.Err()
		}
		require.Error(t, first.PostOnce(t.Context(), "digest", "C1", func(context.Context) error { return errors.New("no answer from Slack") }))
		require.NoError(t, first.PostOnce(t.Context(), "digest", "C1", func(ctx context.Context) error {
			assert.ErrorIs(t, second.PostOnce(ctx, "digest", "C1", send), journal.ErrPosting)
			return send(ctx)
		}))
		require.NoError(t, second.PostOnce(t.Context(), "digest", "C1", send))
		assert.Equal(t, 1, sent)

		time.Sleep(25 * time.Hour)
		require.NoError(t, second.PostOnce(t.Context(), "digest", "C1", send))
		assert.Equal(t, 2, sent)
	})
}
