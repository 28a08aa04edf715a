// Package send calls Slack's Web API: it posts messages and looks people up, within Slack's rate limits.
package send

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/kube"
)

const requestTimeout = 10 * time.Second

// Client is one Slack app in one workspace.
type Client struct {
	// Failed is called for each failed call, with Slack's error code or a one-word cause. Set it before the first call.
	Failed func(method, code string)
	// OneCluster is true if messages need not name the cluster.
	OneCluster bool
	// Log records the calls that Slack rejects. Set it before the first call.
	Log *slog.Logger

	api                *slack.Client
	http               *http.Client
	apiURL             *url.URL
	throttle           *throttle
	botToken, appToken string
	// command is the slash command's name.
	command *atomic.Pointer[string]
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
		Log: slog.New(slog.DiscardHandler), botToken: botToken, appToken: appToken, command: &atomic.Pointer[string]{},
		api: api, http: client, apiURL: parsed, throttle: &throttle{},
		self:  kube.NewMemo[*slack.AuthTestResponse](24 * time.Hour), // a token never moves to another workspace
		users: kube.NewMemo[*slack.User](directoryMaxAge), groups: &userGroups{},
	}, nil
}

// UseTransport replaces the network, for tests on virtual time. Call it before the first request.
func (c *Client) UseTransport(transport http.RoundTripper) { c.http.Transport = transport }

// UseCommand names the slash command in the hints of all later messages.
func (c *Client) UseCommand(name string) { c.command.Store(&name) }

func (c *Client) wording() view.Wording {
	return view.Wording{OneCluster: c.OneCluster, Command: ptr.Deref(c.command.Load(), "")}
}

// Yielding returns the same client for messages that can wait, such as alerts.
func (c *Client) Yielding() *Client {
	yielding := *c
	yielding.yielding = true
	return &yielding
}

// call runs one Web API call. Slack rate-limits each method separately, and messages by channel too.
func (c *Client) call(ctx context.Context, method, channel string, attempt func() error) error {
	do := func() error {
		if err := kube.CheckLeading(ctx); err != nil {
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
		rejected := rejection(method, answer)
		if len(rejected.Details) > 0 { // most callers go on to something else, and log nothing
			c.Log.WarnContext(ctx, "Slack refused a call", "method", method, "code", rejected.Code, "details", rejected.Details)
		}
		return rejected
	}
	if err != nil {
		return fmt.Errorf("call %s: %w", method, err)
	}
	return nil
}
