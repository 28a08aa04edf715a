package journal

import (
	"context"
	"errors"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
)

const (
	// postedFor is how long a Poster remembers an occurrence. It keeps a GitOps tool's retries out of Slack.
	postedFor = 24 * time.Hour
	// postWithin is how long an instance has an occurrence to itself.
	postWithin = time.Minute
)

// ErrPosting means that another instance is posting the same message, or died doing so. Ask again later.
var ErrPosting = errors.New("it is being posted already")

// Poster is the one way to post a message once: send it, and then note that in a record.
// A crash between the two repeats the message. Slack offers no way round that.
type Poster struct {
	journal *Journal

	mutex sync.Mutex
	// unnoted holds the messages that were sent, but could not be noted yet.
	unnoted map[string]api.Message
}

// NewPoster makes no request.
func NewPoster(journal *Journal) *Poster {
	return &Poster{journal: journal, unnoted: map[string]api.Message{}}
}

// Post is a message that the caller's own record says is owed.
type Post struct {
	// Key is the same for each try of this message, and for no other message.
	Key  string
	Send func(context.Context) (api.Message, error)
	// Note stores that it has been sent, in so many Records.
	Note    func(context.Context, api.Message) error
	Records int
}

// Post sends a message and notes that. If only the note fails, the next try skips the send.
func (p *Poster) Post(ctx context.Context, post Post) error {
	p.mutex.Lock()
	message, sent := p.unnoted[post.Key]
	p.mutex.Unlock()
	if !sent {
		var err error
		if message, err = post.Send(ctx); err != nil {
			return err
		}
	}
	err := Afterwards(ctx, post.Records, func(ctx context.Context) error { return post.Note(ctx, message) })
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if err != nil {
		p.unnoted[post.Key] = message
	} else {
		delete(p.unnoted, post.Key)
	}
	return err
}

// PostOnce is Post for a message that has no record of its own, such as a digest. It does nothing if that occurrence
// has been posted in the channel within a day, by any instance.
func (p *Poster) PostOnce(ctx context.Context, occurrence, channel string, send func(context.Context) error) error {
	record, err := p.claim(ctx, api.NewPost(occurrence, channel))
	if record == nil {
		return err
	}
	return p.Post(ctx, Post{
		Key: record.Name,
		Send: func(ctx context.Context) (api.Message, error) {
			sending, cancel := context.WithTimeout(ctx, postWithin)
			defer cancel()
			err := send(sending)
			if err != nil {
				err = errors.Join(err, Afterwards(ctx, 0, func(ctx context.Context) error { return p.journal.Delete(ctx, record) }))
			}
			return api.Message{}, err
		},
		Note: func(ctx context.Context, _ api.Message) error { return p.journal.Release(ctx, record) },
	})
}

// claim comes before the post, since two instances can meet one occurrence at once. It returns nil if there is nothing to post.
func (p *Poster) claim(ctx context.Context, record *api.Operation) (*api.Operation, error) {
	stored, err := p.journal.Get(ctx, record.Name)
	switch {
	case err != nil:
		return nil, err
	case stored == nil:
	case stored.Status.ClaimedUntil == nil && time.Since(stored.Spec.AskedAt.Time) < postedFor:
		return nil, nil
	case ClaimedFor(stored) > 0:
		return nil, ErrPosting
	default:
		record.ObjectMeta = stored.ObjectMeta
	}
	record.Status.ClaimedUntil = new(metav1.NewTime(time.Now().Add(postWithin)))
	switch err := p.journal.Store(ctx, record); {
	case errors.Is(err, ErrHandled):
		return nil, ErrPosting
	case err != nil:
		return nil, err
	}
	return record, nil
}
