package command

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"log/slog"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/bot/internal/transport"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/refusal"
	"github.com/kedabot/kedabot/scheduler"
)

// formLasts is how long a form can be submitted. Its user may leave the channel meanwhile, and should not keep its rights.
const formLasts = time.Hour

// forms opens forms, and verifies what comes back. A submission names no channel, yet the channel decides its rights.
// So a form carries one, signed for its user.
type forms struct {
	key   string
	slack *send.Client
	log   *slog.Logger
}

func (f forms) sign(user, action, channel, expiry string) string {
	mac := hmac.New(sha256.New, []byte(f.key))
	mac.Write([]byte(strings.Join([]string{user, action, channel, expiry}, " ")))
	return strings.Join([]string{action, channel, expiry, hex.EncodeToString(mac.Sum(nil))}, " ")
}

func (f forms) metadata(c *call, action view.Action) string {
	return f.sign(c.delivery.User, action.Value(), c.delivery.Channel, strconv.FormatInt(time.Now().Add(formLasts).Unix(), 10))
}

// channel reports false unless the form is as we opened it for this user, and has not expired.
func (f forms) channel(ctx context.Context, delivery transport.Request) (string, bool) {
	parts := strings.Fields(delivery.Form.Metadata)
	if len(parts) != 4 || !hmac.Equal([]byte(delivery.Form.Metadata), []byte(f.sign(delivery.User, parts[0], parts[1], parts[2]))) {
		f.log.WarnContext(ctx, "refused", "why", "the form was altered, or opened for someone else", "user", delivery.User)
		return "", false
	}
	expiry, _ := strconv.ParseInt(parts[2], 10, 64) // we wrote it
	if time.Now().Unix() > expiry {
		f.log.WarnContext(ctx, "refused", "why", "the form has expired", "user", delivery.User)
		return "", false
	}
	return parts[1], true
}

// open falls back on the command that does the same, since a slow look-up can outlast the trigger.
func (f forms) open(ctx context.Context, c *call, form slack.ModalViewRequest, instead string) (view.Message, error) {
	if err := f.slack.OpenForm(ctx, c.delivery.ID, form); err != nil {
		f.log.WarnContext(ctx, "could not open a form", "error", err)
		return view.Mistake("I could not open the form. Try again, or type `/keda " + instead + "`."), nil
	}
	return view.Message{}, nil
}

func actionOf(form *transport.Form) view.Action {
	value, _, _ := strings.Cut(form.Metadata, " ")
	action, _ := view.ParseAction(value)
	return action
}

func parseLength(typed string) (time.Duration, error) {
	length, err := scheduler.ParseDuration(typed)
	if err != nil {
		return 0, refusal.New("That is not a duration: " + err.Error() + ".")
	}
	return length, nil
}

func reasonIn(values map[string]string) string {
	return strings.Join(strings.Fields(values[view.FieldReason]), " ")
}

// checkLengthAndReason says what is wrong with each field of a form that asks for a length, and perhaps a reason.
func checkLengthAndReason(values map[string]string) map[string]string {
	wrong := map[string]string{}
	if _, err := parseLength(values[view.FieldLength]); err != nil {
		wrong[view.FieldLength] = err.Error()
	}
	reason := reasonIn(values)
	if _, asked := values[view.FieldReason]; asked && (reason == "" || utf8.RuneCountInString(reason) > grammar.MaxReason) {
		wrong[view.FieldReason] = "Give a short reason."
	}
	return wrong
}
