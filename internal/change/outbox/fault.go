package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/kube"
)

// Fault is something that is wrong with the bot itself. Its Headline may hold bold and backticks. With no Cause, it is mended.
type Fault struct {
	Headline string
	Cause    error
}

// Digest implements Content.
func (f Fault) Digest() string { return DigestOf(fmt.Sprint(f.Cause)) }

// Faults keeps one message for each fault in the channels that look after the bot, and closes it when that is mended.
// It is for one instance at a time. A record of each message keeps a restart from repeating it.
type Faults struct {
	Journal *journal.Journal
	Poster  *Poster
	Config  *config.Live
	Log     *slog.Logger
}

// Show brings the message about key up to date. A fault that is mended before it was ever shown gets none.
func (f *Faults) Show(ctx context.Context, key string, fault Fault) error {
	var errs []error
	for _, channel := range config.ChannelsForBot(f.Config.Current().Alerts) {
		if err := f.showIn(ctx, channel, api.NewPost("trouble/"+key, channel), fault); err != nil {
			errs = append(errs, fmt.Errorf("tell %s about %s: %w", channel, key, err))
		}
	}
	return errors.Join(errs...)
}

func (f *Faults) showIn(ctx context.Context, channel string, record *api.Operation, fault Fault) error {
	if err := f.Poster.Flush(ctx, record.Name); err != nil {
		return err
	}
	stored, err := f.Journal.Get(ctx, record.Name)
	record = cmp.Or(stored, record)
	message := cmp.Or(record.Status.Message(api.PurposeHealth), &api.Message{Purpose: api.PurposeHealth, Channel: channel})
	// Not being allowed to read the records may be the very fault to report.
	if err != nil && !apierrors.IsForbidden(err) && !apierrors.IsUnauthorized(err) || message.TS == "" && fault.Cause == nil {
		return err
	}
	note := func(ctx context.Context, sent []api.Message) error {
		if fault.Cause == nil {
			return f.Journal.Delete(ctx, record)
		}
		record.Status.Messages = sent
		if err := f.Journal.Store(ctx, record); !errors.Is(err, journal.ErrHandled) { // an earlier try was stored after all
			return err
		}
		return nil
	}
	return f.Poster.Keep(ctx, Post{Key: record.Name, Message: *message, Content: fault, Note: note})
}

// Watch calls look at that pace until ctx ends, and shows each change. look returns nil while there is nothing to say either way.
func (f *Faults) Watch(ctx context.Context, key string, every time.Duration, look func(context.Context) *Fault) {
	const showWithin = 10 * time.Second
	var shown string
	for pause := time.Duration(0); kube.Sleep(ctx, pause); {
		pause = every
		fault := look(ctx)
		if fault == nil || fault.Digest() == shown {
			continue
		}
		if fault.Cause != nil {
			f.Log.ErrorContext(ctx, "something is wrong with the bot", "key", key, "error", fault.Cause)
		}
		showing, cancel := context.WithTimeout(context.WithoutCancel(ctx), showWithin)
		err := f.Show(showing, key, *fault)
		cancel()
		if shown = fault.Digest(); err != nil {
			f.Log.WarnContext(ctx, "will retry", "key", key, "error", err)
			shown, pause = "", showWithin
		}
	}
}
