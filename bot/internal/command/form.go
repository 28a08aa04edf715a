package command

import (
	"cmp"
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

	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/bot/internal/transport"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/scheduler"
)

const (
	// formLasts is how long a form can be submitted. Its user may leave the channel meanwhile, and should not keep its rights.
	formLasts = time.Hour
	// responseURLLasts is a little less than Slack allows.
	responseURLLasts = 28 * time.Minute
	// none stands for an empty field of the metadata.
	none = "-"
)

// forms opens forms, and verifies what comes back. A submission names no channel, yet the channel decides its rights,
// and it has no response URL, which is the only way into a channel that lacks the bot. So a form carries both, signed for its user.
type forms struct {
	key   string
	slack *send.Client
	log   *slog.Logger
}

// sign joins the fields, and adds their signature.
func (f forms) sign(user string, fields ...string) string {
	mac, joined := hmac.New(sha256.New, []byte(f.key)), strings.Join(fields, " ")
	mac.Write([]byte(user + " " + joined))
	return joined + " " + hex.EncodeToString(mac.Sum(nil))
}

func (f forms) metadata(c *call, action view.Action) string {
	from, expiry := c.delivery, strconv.FormatInt(time.Now().Add(formLasts).Unix(), 10)
	return f.sign(from.User, action.Value(), from.Channel, expiry, cmp.Or(from.Thread, none), cmp.Or(from.ResponseURL, none))
}

// placed returns a submission as if it had been made where its form was opened.
// It reports false unless the form is as we opened it for this user, and has not expired.
func (f forms) placed(ctx context.Context, delivery transport.Request) (transport.Request, bool) {
	fields := strings.Fields(delivery.Form.Metadata)
	if len(fields) < 4 || !hmac.Equal([]byte(delivery.Form.Metadata), []byte(f.sign(delivery.User, fields[:len(fields)-1]...))) {
		f.log.WarnContext(ctx, "refused", "why", "the form was altered, or opened for someone else", "user", delivery.User)
		return delivery, false
	}
	expiry, _ := strconv.ParseInt(fields[2], 10, 64) // we wrote it
	left := time.Until(time.Unix(expiry, 0))
	if left < 0 {
		f.log.WarnContext(ctx, "refused", "why", "the form has expired", "user", delivery.User)
		return delivery, false
	}
	delivery.Channel = fields[1]
	if len(fields) >= 6 { // an older release's form carries no more
		delivery.Thread = strings.TrimPrefix(fields[3], none)
		if formLasts-left < responseURLLasts {
			delivery.ResponseURL = strings.TrimPrefix(fields[4], none)
		}
	}
	return delivery, true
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
	if _, asked := values[view.FieldReason]; asked && (reason == "" || utf8.RuneCountInString(reason) > intent.MaxReason) {
		wrong[view.FieldReason] = "Give a short reason."
	}
	return wrong
}
