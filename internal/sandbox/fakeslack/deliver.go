package fakeslack

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const ackWithin = 3 * time.Second

// ErrTimeout is what a person sees when the app does not acknowledge in time.
var ErrTimeout = errors.New("operation_timeout: the app did not respond")

// Request is a command or a click, ready to be delivered any number of times.
type Request struct {
	// Command holds a command's fields, and Click a click's payload. Tests may alter them.
	Command url.Values
	Click   *ClickPayload

	submission *submission
	replyTo    *responseURL
}

// ClickPayload is a block_actions payload.
type ClickPayload struct {
	Type        string    `json:"type"`
	TriggerID   string    `json:"trigger_id"`
	ResponseURL string    `json:"response_url"`
	Team        reference `json:"team"`
	User        reference `json:"user"`
	Channel     reference `json:"channel"`
	Container   struct {
		Type      string `json:"type"`
		TS        string `json:"message_ts"`
		Channel   string `json:"channel_id"`
		Ephemeral bool   `json:"is_ephemeral"`
		Thread    string `json:"thread_ts,omitempty"`
	} `json:"container"`
	// Message is absent for an ephemeral one.
	Message *Content `json:"message,omitempty"`
	Actions []Button `json:"actions"`
}

type reference struct {
	ID     string `json:"id"`
	TeamID string `json:"team_id,omitempty"`
}

// UseHTTP delivers to the app's request URLs under base, and no longer over Socket Mode.
func (s *Server) UseHTTP(base string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.requestURL = base
}

// NewCommand is someone typing "/keda" and then text.
func (s *Server) NewCommand(userID, channelID, text string) (Request, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	user, channel := s.user(userID), s.channel(channelID)
	if user == nil || channel == nil {
		return Request{}, fmt.Errorf("there is no user %s or no channel %s", userID, channelID)
	}
	if !s.workspace.RawCommands {
		text = s.escape(text)
	}
	return Request{replyTo: &responseURL{channel: channelID, user: userID}, Command: url.Values{
		"command": {"/keda"}, "text": {text}, "trigger_id": {rand.Text()}, "response_url": {s.newResponseURL(channelID, userID, nil)},
		"user_id": {userID}, "user_name": {user.Name}, "channel_id": {channelID}, "channel_name": {channel.Name},
		"team_id": {Team}, "team_domain": {"sandbox"}, "api_app_id": {"A0KEDABOT"}, "token": {"legacy"}, "is_enterprise_install": {"false"},
	}}, nil
}

// NewClick is someone pressing the one button with that label on a message that they saw. The message may have changed since.
func (s *Server) NewClick(userID string, seen Message, label string) (Request, error) {
	buttons := slices.DeleteFunc(seen.Buttons(), func(button Button) bool { return button.Text.Text != label })
	switch len(buttons) {
	case 0:
		return Request{}, fmt.Errorf("that message has no button %q", label)
	case 1:
		return s.newClick(userID, seen, buttons[0])
	default:
		return Request{}, fmt.Errorf("that message has %d buttons %q: pick one by its value", len(buttons), label)
	}
}

// NewClickByValue is NewClick for the button with that value, which tells apart those that share a label.
func (s *Server) NewClickByValue(userID string, seen Message, value string) (Request, error) {
	for _, button := range seen.Buttons() {
		if button.Value == value {
			return s.newClick(userID, seen, button)
		}
	}
	return Request{}, fmt.Errorf("that message has no button with the value %q", value)
}

func (s *Server) newClick(userID string, seen Message, button Button) (Request, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	user := s.user(userID)
	if user == nil || seen.OnlyFor != "" && seen.OnlyFor != userID {
		return Request{}, fmt.Errorf("%s cannot see that message", userID)
	}
	replyURL := s.newResponseURL(seen.Channel, userID, s.message(seen.Channel, seen.TS))
	click := &ClickPayload{
		Type: "block_actions", TriggerID: rand.Text(), ResponseURL: replyURL,
		Team: reference{ID: Team}, User: reference{ID: userID, TeamID: cmp.Or(user.Team, Team)}, Channel: reference{ID: seen.Channel},
		Actions: []Button{button},
	}
	click.Container.Type = "message"
	click.Container.TS, click.Container.Channel, click.Container.Thread = seen.TS, seen.Channel, seen.Thread
	click.Container.Ephemeral = seen.OnlyFor != ""
	if !click.Container.Ephemeral {
		click.Message = &seen.Content
	}
	return Request{Click: click}, nil
}

// Deliver sends a request to the app, and waits as long as Slack would for its acknowledgement.
func (s *Server) Deliver(ctx context.Context, request Request) error {
	fault := s.takeFault(ctx, Delivery)
	if fault.Drop {
		return ErrTimeout
	}
	if fault.Duplicate {
		if err := s.deliverOnce(ctx, request); err != nil {
			return err
		}
	}
	return s.deliverOnce(ctx, request)
}

func (s *Server) deliverOnce(ctx context.Context, request Request) error {
	s.mutex.Lock()
	id, user := request.Command.Get("trigger_id"), request.Command.Get("user_id")
	if request.Click != nil {
		id, user = request.Click.TriggerID, request.Click.User.ID
	}
	s.triggers[id] = cmp.Or(s.triggers[id], &trigger{user: user, expires: time.Now().Add(triggerLife)})
	s.mutex.Unlock()
	kind, path, form, payload, err := request.encode()
	if err != nil {
		return err
	}
	ack, err := s.exchange(ctx, kind, path, form, payload, request.Click == nil)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case err != nil:
	case request.submission != nil:
		s.answerForm(request.submission, ack)
	case ack != "" && request.replyTo != nil:
		s.deliverReply(request.replyTo, []byte(ack))
	}
	return err
}

// exchange sends a payload by whichever transport is in use, and returns the acknowledgement.
func (s *Server) exchange(ctx context.Context, kind, path string, form url.Values, payload []byte, accepts bool) (ack string, err error) {
	ctx, cancel := context.WithTimeout(ctx, ackWithin)
	defer cancel()
	s.mutex.Lock()
	base := s.requestURL
	s.mutex.Unlock()
	if base == "" {
		ack, err = s.overSocket(ctx, kind, payload, accepts)
	} else {
		ack, err = s.overHTTP(ctx, base+path, form.Encode())
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "", ErrTimeout
	}
	return ack, err
}

func (r Request) encode() (kind, path string, form url.Values, payload []byte, err error) {
	if r.Command == nil {
		payload, err = json.Marshal(r.Click)
		if r.submission != nil {
			payload, err = json.Marshal(r.submission)
		}
		return "interactive", "/slack/interactions", url.Values{"payload": {string(payload)}}, payload, err
	}
	fields := map[string]string{}
	for name := range r.Command {
		fields[name] = r.Command.Get(name)
	}
	payload, err = json.Marshal(fields)
	return "slash_commands", "/slack/commands", r.Command, payload, err
}

// Sign returns the headers with which Slack would send body at that time.
func Sign(secret, body string, at time.Time) http.Header {
	timestamp := strconv.FormatInt(at.Unix(), 10)
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte("v0:" + timestamp + ":" + body))
	return http.Header{
		"Content-Type":              {"application/x-www-form-urlencoded"},
		"X-Slack-Request-Timestamp": {timestamp},
		"X-Slack-Signature":         {"v0=" + hex.EncodeToString(mac.Sum(nil))},
	}
}

func (s *Server) overHTTP(ctx context.Context, address, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header, request.Close = Sign(s.SigningSecret, body, time.Now()), true
	response, err := s.app.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close() //nolint:errcheck // only read from
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("dispatch_failed: the app answered %s", response.Status)
	}
	ack, err := io.ReadAll(response.Body)
	return string(ack), err
}
