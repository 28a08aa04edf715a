package outbox

import (
	"context"
	"errors"
	"log/slog"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilcache "k8s.io/apimachinery/pkg/util/cache"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/kube"
)

const (
	// postWithin is how long an instance has an occurrence to itself.
	postWithin = time.Minute
	// mostWaiting is some minutes of a channel's rate limit. Announcements beyond it are dropped.
	mostWaiting = 200
)

// Announcer posts what has no record of its own and is never edited, such as a digest. Each instance may meet the same occurrence,
// so the same content reaches a channel only once a day.
type Announcer struct {
	journal *journal.Journal
	poster  *Poster
	waiting *kube.Queue[announcement]
	// recent spares the API server a look at the record for each repeat.
	recent *utilcache.LRUExpireCache
}

type announcement struct {
	channel string
	// content is behind a pointer, since a queue's key must be comparable.
	content *Content
	until   time.Time
}

func (a announcement) String() string { return (*a.content).Digest() }

// NewAnnouncer makes no request.
func NewAnnouncer(records *journal.Journal, poster *Poster, log *slog.Logger) *Announcer {
	a := &Announcer{journal: records, poster: poster, recent: utilcache.NewLRUExpireCache(10 * mostWaiting)}
	a.waiting = kube.NewQueue(func(ctx context.Context, next announcement) (time.Duration, error) {
		if time.Now().After(next.until) {
			return 0, nil
		}
		return 0, a.Once(ctx, next.channel, *next.content)
	}, log)
	return a
}

// Soon is Once in the background, tried for a few minutes. It never blocks, and reports false for content that it has just been given.
func (a *Announcer) Soon(content Content, channels ...string) bool {
	const tryFor = 5 * time.Minute
	if _, repeated := a.recent.Get(content.Digest()); repeated {
		return false
	}
	if a.waiting.Len() < mostWaiting {
		a.recent.Add(content.Digest(), true, tryFor)
		for _, channel := range channels {
			a.waiting.Add(announcement{channel, &content, time.Now().Add(tryFor)})
		}
	}
	return true
}

// Run posts what Soon is given, until ctx ends.
func (a *Announcer) Run(ctx context.Context) { a.waiting.Run(ctx, 1) }

// Once returns ErrBusy if another instance is posting the same, or has died doing so.
func (a *Announcer) Once(ctx context.Context, channel string, content Content) error {
	record, err := a.claim(ctx, api.NewPost(content.Digest(), channel))
	if record == nil {
		return err
	}
	sending, cancel := context.WithTimeout(ctx, postWithin)
	defer cancel()
	err = a.poster.Keep(sending, Post{
		Key: record.Name, Message: api.Message{Channel: channel}, Content: content,
		Note: func(ctx context.Context, _ []api.Message) error { return a.journal.Release(ctx, record) },
	})
	if errors.Is(err, ErrNotPosted) {
		err = errors.Join(err, journal.Afterwards(ctx, 0, func(ctx context.Context) error { return a.journal.Delete(ctx, record) }))
	}
	return err
}

// claim comes before the post, since two instances can meet one occurrence at once. It returns nil if there is nothing to post.
func (a *Announcer) claim(ctx context.Context, record *api.Operation) (*api.Operation, error) {
	if err := a.poster.Flush(ctx, record.Name); err != nil {
		return nil, err
	}
	stored, err := a.journal.Get(ctx, record.Name)
	switch {
	case err != nil:
		return nil, err
	case stored == nil:
	case stored.Status.ClaimedUntil == nil && time.Since(stored.Spec.AskedAt.Time) < journal.PostedFor:
		return nil, nil
	case journal.ClaimedFor(stored) > 0:
		return nil, ErrBusy
	default:
		record.ObjectMeta = stored.ObjectMeta
	}
	record.Status.ClaimedUntil = new(metav1.NewTime(time.Now().Add(postWithin)))
	switch err := a.journal.Store(ctx, record); {
	case errors.Is(err, journal.ErrHandled):
		return nil, ErrBusy
	case err != nil:
		return nil, err
	}
	return record, nil
}
