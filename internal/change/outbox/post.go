package outbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
)

// Content is what one message shows.
type Content interface {
	// Digest is the same for two contents that need not both be shown. Records store it.
	Digest() string
}

// Notifier is the only way out to people.
type Notifier interface {
	// Show posts content in the channel of at, or edits at if that has a TS. It returns where the message is.
	// It succeeds for a message that can never be edited again, too.
	Show(ctx context.Context, at api.Message, content Content) (api.Message, error)
}

// ErrBusy means that another worker is posting in the channel, or that the record has only just caught up with an earlier message.
// Read the record again after RetryBusy. A channel takes one message a second, and workers that waited would hold up all others.
var ErrBusy = errors.New("the channel is busy")

// ErrNotPosted means that the message was not taken, as far as is known.
var ErrNotPosted = errors.New("could not post")

// RetryBusy is when to come back after ErrBusy.
func RetryBusy() time.Duration { return wait.Jitter(300*time.Millisecond, 1) }

// Poster is the one way to keep a message posted and up to date: send it, and then note that in a record.
// A crash between the two repeats the message, since no chat service can say whether it has a message already.
type Poster struct {
	notifier Notifier
	// unnoted holds, by Post.Key, the note of a message that was sent but could not be noted yet.
	unnoted *utilcache.Expiring
}

// NewPoster makes no request.
func NewPoster(notifier Notifier) *Poster {
	return &Poster{notifier: notifier, unnoted: utilcache.NewExpiring()}
}

// Post is a message, and what it should show.
type Post struct {
	// Key names the record that says what is owed. Nothing is sent under a key until all before it has been noted.
	Key string
	// Message is as that record has it. Without a TS, it is still to be posted.
	Message api.Message
	// Also lists further channels to post in. If some take the message, the others go without.
	Also    []string
	Content Content
	// Note stores what has been sent, in so many Records. It may run again, and later.
	Note    func(context.Context, []api.Message) error
	Records int
	// Through, if it is set, sends in place of the Poster's own Notifier.
	Through Notifier
}

// Keep posts or edits a message, unless it shows that content already.
func (p *Poster) Keep(ctx context.Context, post Post) error {
	if _, waiting := p.unnoted.Get(post.Key); waiting {
		return cmp.Or(p.Flush(ctx, post.Key), ErrBusy)
	}
	shows := post.Content.Digest()
	if post.Message.TS != "" && post.Message.Shows == shows {
		return nil
	}
	var sent []api.Message
	var failures error
	for _, channel := range append([]string{post.Message.Channel}, post.Also...) {
		message := post.Message
		message.Channel = channel
		shown, err := cmp.Or(post.Through, p.notifier).Show(ctx, message, post.Content)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%w in %s: %w", ErrNotPosted, channel, err))
			continue
		}
		message.Channel, message.TS, message.Shows = shown.Channel, shown.TS, shows
		sent = append(sent, message)
	}
	if len(sent) == 0 {
		return failures
	}
	p.unnoted.Set(post.Key, func(ctx context.Context) error {
		return journal.Afterwards(ctx, post.Records, func(ctx context.Context) error { return post.Note(ctx, sent) })
	}, journal.PostedFor)
	return errors.Join(failures, p.Flush(ctx, post.Key))
}

// Flush notes the message that was last sent under a key, exactly as it was sent, if that is still to do.
func (p *Poster) Flush(ctx context.Context, key string) error {
	waiting, _ := p.unnoted.Get(key)
	if note, is := waiting.(func(context.Context) error); is {
		if err := note(ctx); err != nil {
			return err
		}
		p.unnoted.Delete(key)
	}
	return nil
}

// DigestOf sums up some facts, which must be plain data.
func DigestOf[T any](facts T) string {
	encoded, _ := json.Marshal(facts) // plain data always encodes
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:8])
}
