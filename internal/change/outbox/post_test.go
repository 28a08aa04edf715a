package outbox_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
)

type text string

func (t text) Digest() string { return string(t) }

// channel keeps what it is shown. during, if it is set, runs in each call and decides its outcome.
type channel struct {
	shown  []string
	during func() error
}

func (c *channel) Show(_ context.Context, at api.Message, content outbox.Content) (api.Message, error) {
	if c.during != nil {
		if err := c.during(); err != nil {
			return at, err
		}
	}
	c.shown, at.TS = append(c.shown, content.Digest()), "1"
	return at, nil
}

func TestAMessageIsEditedOnlyWhenItsContentChanges(t *testing.T) {
	var out channel
	var noted api.Message
	poster := outbox.NewPoster(&out)
	for _, content := range []text{"a", "a", "b", "b"} {
		require.NoError(t, poster.Keep(t.Context(), outbox.Post{Message: noted, Content: content, Note: func(_ context.Context, sent []api.Message) error {
			noted = sent[0]
			return nil
		}}))
	}
	assert.Equal(t, []string{"a", "b"}, out.shown)
}

func TestANoteThatFailedNotesWhatWasSentAndNothingLater(t *testing.T) {
	var out channel
	var noted []text
	poster, noteErr := outbox.NewPoster(&out), errors.New("the API server is down")
	keep := func(content text) error {
		return poster.Keep(t.Context(), outbox.Post{Key: "op", Content: content, Note: func(context.Context, []api.Message) error {
			if noteErr == nil {
				noted = append(noted, content)
			}
			return noteErr
		}})
	}
	require.ErrorIs(t, keep("a"), noteErr)
	require.ErrorIs(t, keep("a and b"), noteErr)
	noteErr = nil
	require.ErrorIs(t, keep("a and b"), outbox.ErrBusy)
	require.NoError(t, keep("b"))
	assert.Equal(t, []string{"a", "b"}, out.shown)
	assert.Equal(t, []text{"a", "b"}, noted)
}

func TestOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		records, err := api.NewRecords(&rest.Config{Host: "http://cluster.invalid", Transport: fakecluster.New(), QPS: -1}, "bot")
		require.NoError(t, err)
		var out channel
		instance := func() func() error {
			announcer := outbox.NewAnnouncer(journal.New(records.Operations), outbox.NewPoster(&out), slog.Default())
			t.Cleanup(func() { announcer.Run(t.Context()) }) // that context has ended, so this only stops its queue
			return func() error { return announcer.Once(t.Context(), "C1", text("digest")) }
		}
		first, second := instance(), instance()
		out.during = func() error { return errors.New("no answer") }
		require.Error(t, first())
		out.during = func() error {
			assert.ErrorIs(t, second(), outbox.ErrBusy)
			return nil
		}
		require.NoError(t, first())
		out.during = nil
		require.NoError(t, second())
		assert.Len(t, out.shown, 1)
		time.Sleep(25 * time.Hour)
		require.NoError(t, second())
		assert.Len(t, out.shown, 2)
	})
}
