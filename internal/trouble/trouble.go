// Package trouble tells an alert route of what is wrong with the bot's own setup: one message for each, closed when it is mended.
package trouble

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/route"
)

// Notifier shows trouble. With a TS, it edits that message. A nil cause means that it is mended.
type Notifier interface {
	ShowTrouble(ctx context.Context, message api.Message, headline string, cause error) (ts string, err error)
}

// Reporter is for the leader. A record of each message keeps a restart from repeating it.
type Reporter struct {
	Records  *api.Client
	Config   *config.Live
	Notifier Notifier
}

// Report posts the trouble that key stands for, or brings its message up to date. headline may hold bold and backticks.
func (r *Reporter) Report(ctx context.Context, key, headline string, cause error) error {
	sum := sha256.Sum256([]byte(cause.Error()))
	shows := hex.EncodeToString(sum[:8])
	return r.each(ctx, key, func(record *api.Operation, message *api.Message) (err error) {
		if message.Shows == shows {
			return nil
		}
		if message.TS, err = r.Notifier.ShowTrouble(ctx, *message, headline, cause); err != nil {
			return err
		}
		if message.Shows = shows; record.ResourceVersion == "" {
			_, err = r.Records.Operations.Create(ctx, record, metav1.CreateOptions{})
		} else {
			_, err = r.Records.Operations.Update(ctx, record, metav1.UpdateOptions{})
		}
		return err
	})
}

// Mended closes the message about key, if there is one.
func (r *Reporter) Mended(ctx context.Context, key, outcome string) error {
	return r.each(ctx, key, func(record *api.Operation, message *api.Message) error {
		if message.TS == "" {
			return nil
		}
		if _, err := r.Notifier.ShowTrouble(ctx, *message, outcome, nil); err != nil {
			return err
		}
		return r.Records.Operations.Delete(ctx, record.Name, metav1.DeleteOptions{})
	})
}

// each visits, for each channel, the stored record or a new one.
func (r *Reporter) each(ctx context.Context, key string, visit func(*api.Operation, *api.Message) error) error {
	var errs []error
	for _, channel := range route.ForBot(r.Config.Current().Alerts) {
		record := api.NewPost("trouble/"+key, channel)
		stored, err := r.Records.Operations.Get(ctx, record.Name, metav1.GetOptions{})
		if err == nil {
			record = stored
		}
		if len(record.Status.Messages) == 0 {
			record.Status.Messages = []api.Message{{Purpose: api.PurposeHealth, Channel: channel}}
		}
		if err == nil || apierrors.IsNotFound(err) {
			err = visit(record, &record.Status.Messages[0])
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("tell %s about %s: %w", channel, key, err))
		}
	}
	return errors.Join(errs...)
}
