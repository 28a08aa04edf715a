package admission

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
)

const (
	// mostWaiting is some minutes of a channel's rate limit. Rejections beyond it are only logged.
	mostWaiting = 200
	postTries   = 8
)

// Rejection is a write that was denied.
type Rejection struct {
	User, Verb string
	Object     api.ObjectRef
	Findings   []rules.Finding
	address    config.Address
}

// key is the same for each try of one thing by one user.
func (r Rejection) key() string {
	parts := []string{"rejection", r.User, r.Object.Kind, r.Object.Path()}
	for _, finding := range r.Findings {
		parts = append(parts, finding.Rule)
	}
	return strings.Join(parts, " ")
}

// Notifier delivers rejections.
type Notifier interface {
	PostRejection(ctx context.Context, channel string, rejection Rejection) error
}

// Announcer posts each rejection once, whichever instances meet its retries.
type Announcer struct {
	poster   *journal.Poster
	config   *config.Live
	notifier Notifier
	log      *slog.Logger
	waiting  chan Rejection
	// recent spares the API server a look at the record for every retry.
	recent *utilcache.LRUExpireCache
}

// NewAnnouncer makes no request.
func NewAnnouncer(poster *journal.Poster, settings *config.Live, notifier Notifier, log *slog.Logger) *Announcer {
	return &Announcer{
		poster: poster, config: settings, notifier: notifier, log: log,
		waiting: make(chan Rejection, mostWaiting), recent: utilcache.NewLRUExpireCache(10 * mostWaiting),
	}
}

// Add never blocks.
func (a *Announcer) Add(rejection Rejection) {
	if _, repeated := a.recent.Get(rejection.key()); repeated {
		return
	}
	a.log.Warn("rejected", "user", rejection.User, "rule", rejection.Findings[0].Rule, rejection.Object.LogAttr())
	select {
	case a.waiting <- rejection:
		a.recent.Add(rejection.key(), true, 5*time.Minute)
	default:
	}
}

// Run posts until ctx ends.
func (a *Announcer) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case rejection := <-a.waiting:
			var channels []string
			for _, finding := range rejection.Findings {
				channels = append(channels, config.ChannelsFor(a.config.Current().Alerts, rejection.address, finding.Rule, finding.Severity)...)
			}
			slices.Sort(channels)
			for _, channel := range slices.Compact(channels) {
				if err := a.post(ctx, channel, rejection); err != nil {
					a.log.WarnContext(ctx, "could not post a rejection", "channel", channel, "error", err, rejection.Object.LogAttr())
				}
			}
		}
	}
}

func (a *Announcer) post(ctx context.Context, channel string, rejection Rejection) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	err := a.poster.PostOnce(ctx, rejection.key(), channel, func(ctx context.Context) error {
		backoff := wait.Backoff{Steps: postTries, Duration: 100 * time.Millisecond, Factor: 2}
		return retry.OnError(backoff, func(error) bool { return ctx.Err() == nil }, func() error {
			return a.notifier.PostRejection(ctx, channel, rejection)
		})
	})
	if errors.Is(err, journal.ErrPosting) {
		return nil // another instance has met the same retry loop
	}
	return err
}
