// Package health tells an alert route what is wrong with the bot itself: one message for each fault, closed when it is mended.
package health

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/config"
)

// Notifier shows a fault. With a TS, it edits that message. A nil cause means that the fault is mended.
type Notifier interface {
	ShowHealth(ctx context.Context, message api.Message, headline string, cause error) (ts string, err error)
}

// Reporter is for one instance at a time. A record of each message keeps a restart from repeating it.
type Reporter struct {
	Journal  *journal.Journal
	Poster   *journal.Poster
	Config   *config.Live
	Notifier Notifier
}

// Report posts the fault that key stands for, or brings its message up to date. headline may hold bold and backticks.
func (r *Reporter) Report(ctx context.Context, key, headline string, cause error) error {
	sum := sha256.Sum256([]byte(cause.Error()))
	shows := hex.EncodeToString(sum[:8])
	return r.each(ctx, key, func(record *api.Operation, message api.Message) error {
		if message.Shows == shows {
			return nil
		}
		return r.Poster.Post(ctx, journal.Post{
			Key: record.Name + shows,
			Send: func(ctx context.Context) (_ api.Message, err error) {
				message.Shows = shows
				message.TS, err = r.Notifier.ShowHealth(ctx, message, headline, cause)
				return message, err
			},
			Note: func(ctx context.Context, sent api.Message) error {
				record.Status.Messages = []api.Message{sent}
				return r.Journal.Store(ctx, record)
			},
		})
	})
}

// Resolve closes the message about key, if there is one.
func (r *Reporter) Resolve(ctx context.Context, key, outcome string) error {
	return r.each(ctx, key, func(record *api.Operation, message api.Message) error {
		if message.TS == "" {
			return nil
		}
		if _, err := r.Notifier.ShowHealth(ctx, message, outcome, nil); err != nil {
			return err
		}
		return r.Journal.Delete(ctx, record)
	})
}

// each visits, for each channel, the stored record or a new one.
func (r *Reporter) each(ctx context.Context, key string, visit func(*api.Operation, api.Message) error) error {
	var errs []error
	for _, channel := range config.ChannelsForBot(r.Config.Current().Alerts) {
		record, message := api.NewPost("trouble/"+key, channel), api.Message{Purpose: api.PurposeHealth, Channel: channel}
		stored, err := r.Journal.Get(ctx, record.Name)
		if stored != nil {
			record, message = stored, *cmp.Or(stored.Status.Message(api.PurposeHealth), &message)
		}
		// Not being allowed to read the records may be the very fault to tell of.
		if err == nil || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
			err = cmp.Or(visit(record, message), err)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("tell %s about %s: %w", channel, key, err))
		}
	}
	return errors.Join(errs...)
}
