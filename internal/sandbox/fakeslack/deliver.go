package fakeslack

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const ackWithin = 3 * time.Second

// ErrTimeout is what a person sees when the app does not acknowledge in time.
var ErrTimeout = errors.New("operation_timeout: the app did not respond")

// UseHTTP delivers to the app's request URLs under base, and no longer over Socket Mode.
func (s *Server) UseHTTP(base string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.requestURL = base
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
	sent, err := request.encode()
	if err != nil {
		return err
	}
	ack, err := s.exchange(ctx, sent)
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
func (s *Server) exchange(ctx context.Context, sent delivery) (ack string, err error) {
	ctx, cancel := context.WithTimeout(ctx, ackWithin)
	defer cancel()
	s.mutex.Lock()
	base := s.requestURL
	s.mutex.Unlock()
	if base == "" {
		ack, err = s.overSocket(ctx, sent.frame)
	} else {
		ack, err = s.overHTTP(ctx, base, sent)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "", ErrTimeout
	}
	return ack, err
}

// delivery is a payload, as a socket's frame and as an HTTP request.
type delivery struct {
	frame
	path, body string
}

func interactive(payload []byte) delivery {
	return delivery{frame{Type: "interactive", Payload: payload}, "/slack/interactions", url.Values{"payload": {string(payload)}}.Encode()}
}

func (r Request) encode() (delivery, error) {
	switch {
	case r.Event != nil:
		payload, err := json.Marshal(r.Event)
		return delivery{frame{Type: "events_api", Payload: payload, Retry: r.Event.Retry}, "/slack/events", string(payload)}, err
	case r.Click != nil:
		payload, err := json.Marshal(r.Click)
		return interactive(payload), err
	case r.submission != nil:
		payload, err := json.Marshal(r.submission)
		sent := interactive(payload)
		sent.AcceptsPayload = true
		return sent, err
	}
	fields := map[string]string{}
	for name := range r.Command {
		fields[name] = r.Command.Get(name)
	}
	payload, err := json.Marshal(fields)
	return delivery{frame{Type: "slash_commands", Payload: payload, AcceptsPayload: true}, "/slack/commands", r.Command.Encode()}, err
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

func (s *Server) overHTTP(ctx context.Context, base string, sent delivery) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, base+sent.path, strings.NewReader(sent.body))
	if err != nil {
		return "", err
	}
	request.Header, request.Close = Sign(s.SigningSecret, sent.body, time.Now()), true
	if sent.Type == "events_api" {
		request.Header.Set("Content-Type", "application/json")
	}
	if sent.Retry > 0 {
		request.Header.Set("X-Slack-Retry-Num", strconv.Itoa(sent.Retry))
	}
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
