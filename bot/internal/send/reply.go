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

// Replier answers one request through its response URL, which works where the bot is not a member.
// It is for one goroutine at a time.
type Replier struct {
	client        *Client
	url           string
	channel, user string
	// prompt is true while the private message that was clicked is still showing.
	prompt bool
}

// Replier returns the way to answer a request. With prompt, the first private reply replaces the clicked message.
func (c *Client) Replier(responseURL, channel, user string, prompt bool) *Replier {
	return &Replier{client: c, url: responseURL, channel: channel, user: user, prompt: prompt}
}

// Channel is where the request was made.
func (r *Replier) Channel() string { return r.channel }

// response always says replace_original: Slack overwrites a clicked message unless it is told not to.
func (r *Replier) response(responseType string, message view.Message) *slack.WebhookMessage {
	message = r.client.worded(message)
	reply := &slack.WebhookMessage{ResponseType: responseType, Text: message.Text}
	if len(message.Blocks) > 0 {
		reply.Blocks = &slack.Blocks{BlockSet: message.Blocks}
	}
	return reply
}

// Privately shows a message to the caller only.
func (r *Replier) Privately(ctx context.Context, message view.Message) error {
	reply := r.response(slack.ResponseTypeEphemeral, message)
	reply.ReplaceOriginal = r.prompt
	err := r.respond(ctx, reply)
	if plain, hadChart := message.WithoutChart(); err != nil && hadChart {
		return r.Privately(ctx, plain)
	}
	r.prompt = false
	if err == nil {
		return nil
	}
	fallback := r.client.call(ctx, "chat.postEphemeral", "", func() error {
		_, err := r.client.api.PostEphemeralContext(ctx, r.channel, r.user, r.client.content(message))
		return err
	})
	if CannotPostThere(fallback) { // a form has no response URL
		_, fallback = r.client.Post(ctx, Place{Channel: r.user}, message)
	}
	if fallback != nil {
		return errors.Join(err, fallback)
	}
	return nil
}

// InChannel shows a message to everyone there. It can never be edited.
func (r *Replier) InChannel(ctx context.Context, message view.Message) error {
	return r.respond(ctx, r.response(slack.ResponseTypeInChannel, message))
}

// Dismiss removes the private message that was clicked, unless a reply has replaced it.
func (r *Replier) Dismiss(ctx context.Context) error {
	if !r.prompt {
		return nil
	}
	r.prompt = false
	return r.respond(ctx, &slack.WebhookMessage{DeleteOriginal: true})
}

func (r *Replier) respond(ctx context.Context, reply *slack.WebhookMessage) error {
	if !r.client.trusts(r.url) {
		return errors.New("the response URL is not on one of Slack's hosts")
	}
	err := r.client.throttle.run(ctx, r.url, func() error {
		err := slack.PostWebhookCustomHTTPContext(ctx, r.url, r.client.http, reply)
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
