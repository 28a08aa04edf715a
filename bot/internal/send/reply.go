package send

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/bot/internal/view"
)

// Caller says who has made a request, and where.
type Caller struct {
	User, Channel string
	// Thread is the TS of the thread that it was made in, if any.
	Thread string
	// ResponseURL works where the bot is not a member. A mention has none.
	ResponseURL string
	// Prompt is true if the first private reply is to replace the private message that was clicked.
	Prompt bool
}

// Replier answers one request. It is for one goroutine at a time.
type Replier struct {
	client  *Client
	to      Caller
	wording view.Wording
}

// Replier returns the way to answer a request.
func (c *Client) Replier(to Caller) *Replier {
	return &Replier{client: c, to: to, wording: c.wording()}
}

// UseCommand sets the command that the hints in these replies show.
func (r *Replier) UseCommand(name string) { r.wording.Command = name }

// Channel is where the request was made.
func (r *Replier) Channel() string { return r.to.Channel }

// send always says replace_original: Slack overwrites a clicked message unless it is told not to.
func (r *Replier) send(ctx context.Context, responseType string, replace bool, message view.Message) error {
	return r.client.deliver(ctx, message.Worded(r.wording), func(version view.Message) error {
		reply := &slack.WebhookMessage{ResponseType: responseType, ReplaceOriginal: replace, Text: version.Text}
		if !replace {
			reply.ThreadTimestamp = r.to.Thread
		}
		if len(version.Blocks) > 0 {
			reply.Blocks = &slack.Blocks{BlockSet: version.Blocks}
		}
		return r.respond(ctx, reply)
	})
}

// Privately shows a message to the caller only: through the response URL, or else in the channel, or else directly.
func (r *Replier) Privately(ctx context.Context, message view.Message) error {
	err := r.send(ctx, slack.ResponseTypeEphemeral, r.to.Prompt, message)
	r.to.Prompt = false
	if err == nil {
		return nil
	}
	fallback := r.client.deliver(ctx, message.Worded(r.wording), func(version view.Message) error {
		return r.client.call(ctx, "chat.postEphemeral", "", func() error {
			_, err := r.client.api.PostEphemeralContext(ctx, r.to.Channel, r.to.User, content(version, r.to.Thread))
			return err
		})
	})
	if CannotPostThere(fallback) || cannotReply(fallback) {
		_, fallback = r.client.Post(ctx, Place{Channel: r.to.User}, message)
	}
	if fallback != nil {
		return errors.Join(err, fallback)
	}
	return nil
}

// InChannel shows a message to everyone there. It can never be edited.
func (r *Replier) InChannel(ctx context.Context, message view.Message) error {
	return r.send(ctx, slack.ResponseTypeInChannel, false, message)
}

// Dismiss removes the private message that was clicked, unless a reply has replaced it.
func (r *Replier) Dismiss(ctx context.Context) error {
	if !r.to.Prompt {
		return nil
	}
	r.to.Prompt = false
	return r.respond(ctx, &slack.WebhookMessage{DeleteOriginal: true})
}

func (r *Replier) respond(ctx context.Context, reply *slack.WebhookMessage) error {
	if !r.client.trusts(r.to.ResponseURL) {
		return errors.New("there is no response URL on one of Slack's hosts")
	}
	err := r.client.throttle.run(ctx, r.to.ResponseURL, func() error {
		err := slack.PostWebhookCustomHTTPContext(ctx, r.to.ResponseURL, r.client.http, reply)
		// The library reports a 429 whose Retry-After is not a number as a failure to parse that header.
		if _, unreadable := errors.AsType[*strconv.NumError](err); unreadable {
			return slack.StatusCodeError{Code: http.StatusTooManyRequests}
		}
		return err
	})
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // its text would hold the URL, which is a credential
	}
	if err != nil {
		return fmt.Errorf("post to the response URL: %w", err)
	}
	return nil
}

func (c *Client) trusts(responseURL string) bool {
	address, err := url.Parse(responseURL)
	if err != nil || address.User != nil {
		return false
	}
	host := strings.ToLower(address.Host)
	if address.Scheme == c.apiURL.Scheme && host == strings.ToLower(c.apiURL.Host) {
		return true
	}
	return address.Scheme == "https" && (strings.HasSuffix("."+host, ".slack.com") || strings.HasSuffix("."+host, ".slack-gov.com"))
}
