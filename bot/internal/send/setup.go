package send

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/bot/internal/view"
)

// These calls read the app's setup. They bypass slack-go, which lacks one method and drops fields that we need from the others.

// setupAnswer is the union of what they return.
type setupAnswer struct {
	slack.SlackResponse

	URL       string  `json:"url"`
	User      string  `json:"user"`
	Team      string  `json:"team"`
	OrgWide   bool    `json:"is_enterprise_install"`
	ExpiresIn int     `json:"expires_in"`
	Channel   Channel `json:"channel"`
	scopes    string
}

func (c *Client) ask(ctx context.Context, method, token string, arguments url.Values) (answer setupAnswer, _ error) {
	err := c.call(ctx, method, "", func() error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.apiURL.JoinPath(method).String(),
			strings.NewReader(arguments.Encode()))
		if err != nil {
			return err
		}
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/x-www-form-urlencoded"}}
		response, err := c.http.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close() //nolint:errcheck // only read from
		if wait, err := time.ParseDuration(response.Header.Get("Retry-After") + "s"); err == nil &&
			response.StatusCode == http.StatusTooManyRequests {
			return &slack.RateLimitedError{RetryAfter: wait}
		}
		if response.StatusCode != http.StatusOK {
			return slack.StatusCodeError{Code: response.StatusCode, Status: response.Status}
		}
		answer = setupAnswer{scopes: response.Header.Get("X-OAuth-Scopes")}
		if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
			return err
		}
		return answer.Err()
	})
	return answer, err
}

// ErrSocketModeOff comes with an address that Slack will send nothing to.
var ErrSocketModeOff = errors.New("Socket Mode is switched off in the app's settings") //nolint:staticcheck // a name

// SocketURL returns a single-use address for Socket Mode.
func (c *Client) SocketURL(ctx context.Context) (string, error) {
	answer, err := c.ask(ctx, "apps.connections.open", c.appToken, nil)
	saysOff := func(message string) bool { return strings.Contains(message, "Socket Mode is not turned on") }
	if slices.ContainsFunc(answer.ResponseMetadata.Messages, saysOff) {
		return "", ErrSocketModeOff
	}
	return answer.URL, err
}

// App describes the owner and the scopes of the bot token.
type App struct {
	Name, Workspace string
	Scopes          []string
	// OrgWide is true for a token of a whole organisation, and Rotating for one that expires.
	OrgWide, Rotating bool
}

// Scopes maps each scope that the bot needs to what it is for.
func Scopes() map[string]string {
	return map[string]string{
		"commands": "receive /keda", "chat:write": "post", "users:read": "refuse guests and read a time zone",
		"usergroups:read": "read user groups",
		"channels:read":   "see who is in a public channel", "groups:read": "see who is in a private channel",
	}
}

// LaterScopes maps each scope that an app from an older manifest may lack to what came with it.
func LaterScopes() map[string]string {
	return map[string]string{
		"app_mentions:read": "commands in threads, the Home tab, and typing in the bot's direct messages",
		"im:history":        "commands as plain text in the bot's direct messages",
	}
}

// CheckToken asks Slack who owns the token. The answer is not cached.
func (c *Client) CheckToken(ctx context.Context) (App, error) {
	self, err := c.ask(ctx, "auth.test", c.botToken, nil)
	return App{
		Name: self.User, Workspace: self.Team, Scopes: strings.Fields(strings.ReplaceAll(self.scopes, ",", " ")),
		OrgWide: self.OrgWide, Rotating: self.ExpiresIn > 0,
	}, err
}

// Channel is what Slack's directory says about a channel.
type Channel struct {
	Name       string `json:"name"`
	Private    bool   `json:"is_private"`
	Archived   bool   `json:"is_archived"`
	HasBot     bool   `json:"is_member"`
	Shared     bool   `json:"is_ext_shared"`
	ReadOnly   bool   `json:"is_read_only"`
	ThreadOnly bool   `json:"is_thread_only"`
}

// Channel looks a channel up. A private one can be seen only from inside.
func (c *Client) Channel(ctx context.Context, id string) (Channel, error) {
	answer, err := c.ask(ctx, "conversations.info", c.botToken, url.Values{"channel": {id}})
	return answer.Channel, err
}

// Validate has Slack check a sample without showing it to anyone.
func (c *Client) Validate(ctx context.Context, sample view.Sample) error {
	argument, encoded, err := sample.Encode()
	if err != nil {
		return fmt.Errorf("encode the sample: %w", err)
	}
	_, err = c.ask(ctx, "blocks.validate", c.botToken, url.Values{argument: {string(encoded)}})
	return err
}
