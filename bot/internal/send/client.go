// Package send calls Slack's Web API: it posts messages and looks people up, within Slack's rate limits.
package send

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/leader"
)

const requestTimeout = 10 * time.Second

// Client is one Slack app in one workspace.
type Client struct {
	// Failed, if it is set before the first call, hears of each call that fails, with Slack's code or a word for the cause.
	Failed func(method, code string)
	// OneCluster is true if messages need not name the cluster.
	OneCluster bool

	api      *slack.Client
	http     *http.Client
	apiURL   *url.URL
	throttle *throttle
	// yielding is true for a client whose messages let all others go first.
	yielding bool

	self   *kube.Memo[*slack.AuthTestResponse]
	users  *kube.Memo[*slack.User]
	groups *userGroups
}

// NewClient makes no request. appToken may be empty.
func NewClient(apiURL, botToken, appToken string) (*Client, error) {
	parsed, err := url.Parse(apiURL)
	if err != nil {
		return nil, fmt.Errorf("SLACK_API_URL: %w", err)
	}
	// A redirect would carry a token or a reply to a host that was never checked.
	client := &http.Client{
		Timeout: requestTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	api := slack.New(botToken, slack.OptionAPIURL(apiURL), slack.OptionAppLevelToken(appToken), slack.OptionHTTPClient(client))
	return &Client{
		api: api, http: client, apiURL: parsed, throttle: &throttle{},
		self:  kube.NewMemo[*slack.AuthTestResponse](24 * time.Hour), // a token never moves to another workspace
		users: kube.NewMemo[*slack.User](directoryMaxAge), groups: &userGroups{},
	}, nil
}

// UseTransport replaces the network, for tests on virtual time. Call it before the first request.
func (c *Client) UseTransport(transport http.RoundTripper) { c.http.Transport = transport }

// Yielding returns the same client for messages that can wait, such as alerts.
func (c *Client) Yielding() *Client {
	yielding := *c
	yielding.yielding = true
	return &yielding
}

// RejectedError is Slack saying no to a call, as opposed to not answering.
type RejectedError struct{ Method, Code string }

func (e *RejectedError) Error() string { return "Slack answered " + e.Method + " with " + e.Code }

// Permanent reports whether the token itself is no good.
func (e *RejectedError) Permanent() bool {
	return slices.Contains([]string{
		"invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type", "missing_scope",
	}, e.Code)
}

func rejectedWith(err error, codes ...string) bool {
	rejected, ok := errors.AsType[*RejectedError](err)
	return ok && slices.Contains(codes, rejected.Code)
}

// CannotPostThere reports whether err means that the channel is closed to the bot.
func CannotPostThere(err error) bool {
	return rejectedWith(err, "not_in_channel", "channel_not_found", "is_archived", "restricted_action",
		"restricted_action_read_only_channel", "restricted_action_thread_only_channel", "restricted_action_thread_locked",
		"messages_tab_disabled", "cannot_dm_bot", "user_not_found", "user_disabled", "team_access_not_granted", "ekm_access_denied")
}

// call runs one Web API call. Slack counts each method apart, and messages by channel too.
func (c *Client) call(ctx context.Context, method, channel string, attempt func() error) error {
	do := func() error {
		if err := leader.Check(ctx); err != nil {
			return err
		}
		err := attempt()
		if err != nil && c.Failed != nil {
			c.Failed(method, codeOf(err))
		}
		return err
	}
	var err error
	switch key := method + " " + channel; {
	case !c.yielding:
		err = c.throttle.run(ctx, key, do)
	case channel != "": // Slack allows one a second
		err = c.throttle.runYielding(ctx, key, 1200*time.Millisecond, 3, do)
	default: // and fifty edits a minute
		err = c.throttle.runYielding(ctx, key, 2500*time.Millisecond, 10, do)
	}
	if answer, ok := errors.AsType[slack.SlackErrorResponse](err); ok {
		return &RejectedError{Method: method, Code: answer.Err}
	}
	if err != nil {
		return fmt.Errorf("call %s: %w", method, err)
	}
	return nil
}

func codeOf(err error) string {
	if answer, ok := errors.AsType[slack.SlackErrorResponse](err); ok {
		return answer.Err
	}
	if _, limited := retryAfter(err); limited {
		return "ratelimited"
	}
	if status, ok := errors.AsType[slack.StatusCodeError](err); ok {
		return "http_" + strconv.Itoa(status.Code)
	}
	return "no_answer"
}

// SocketURL returns a single-use address for Socket Mode.
func (c *Client) SocketURL(ctx context.Context) (address string, err error) {
	err = c.call(ctx, "apps.connections.open", "", func() (err error) {
		_, address, err = c.api.StartSocketModeContext(ctx)
		return err
	})
	return address, err
}

// Place locates a message.
type Place struct{ Channel, TS string }

func (c *Client) worded(message view.Message) view.Message {
	if c.OneCluster {
		return message.InOneCluster()
	}
	return message
}

func (c *Client) content(message view.Message) slack.MsgOption {
	message = c.worded(message)
	return slack.MsgOptionCompose(
		slack.MsgOptionText(message.Text, false), slack.MsgOptionBlocks(message.Blocks...),
		slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl(),
	)
}

// Post sends a message to a channel, or to a user ID directly. With a TS, it goes into that message's thread.
func (c *Client) Post(ctx context.Context, to Place, message view.Message) (posted Place, err error) {
	options := []slack.MsgOption{c.content(message)}
	if to.TS != "" {
		options = append(options, slack.MsgOptionTS(to.TS))
	}
	err = c.call(ctx, "chat.postMessage", to.Channel, func() (err error) {
		posted.Channel, posted.TS, err = c.api.PostMessageContext(ctx, to.Channel, options...)
		if err == nil && posted.TS == "" {
			return errors.New("the answer names no message") // the library takes a bare "ok": false for success
		}
		return err
	})
	return posted, err
}

// Edit replaces a message. One that is deleted or frozen counts as done, since no later try could do better.
func (c *Client) Edit(ctx context.Context, at Place, message view.Message) error {
	err := c.call(ctx, "chat.update", "", func() error {
		_, _, _, err := c.api.UpdateMessageContext(ctx, at.Channel, at.TS, c.content(message))
		return err
	})
	if CannotPostThere(err) || rejectedWith(err, "message_not_found", "cant_update_message", "edit_window_closed", "is_inactive") {
		return nil
	}
	return err
}

// OpenForm shows a form to whoever caused a trigger, which is good for three seconds.
func (c *Client) OpenForm(ctx context.Context, trigger string, form slack.ModalViewRequest) error {
	form.Blocks.BlockSet = c.worded(view.Message{Blocks: form.Blocks.BlockSet}).Blocks
	err := c.call(ctx, "views.open", "", func() error {
		_, err := c.api.OpenViewContext(ctx, trigger, form)
		return err
	})
	if rejectedWith(err, "exchanged_trigger_id") {
		return nil // Slack has delivered the click twice, and the first has opened the form
	}
	return err
}

// WrongAddress reports whether err means that the API's URL leads to something else.
func WrongAddress(err error) bool {
	status, ok := errors.AsType[slack.StatusCodeError](err)
	return ok && (status.Code == http.StatusNotFound || status.Code == http.StatusMethodNotAllowed)
}
