package transport

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/slack-go/slack"
)

// maxPayload is well above the largest that Slack sends, a view of 250 kB.
const maxPayload = 1 << 20

type webhooks struct {
	secret     string
	dispatcher *Dispatcher
}

// HTTP serves Slack's three request URLs.
func HTTP(signingSecret string, dispatcher *Dispatcher) http.Handler {
	hooks := webhooks{secret: signingSecret, dispatcher: dispatcher}
	mux := http.NewServeMux()
	mux.Handle("POST /slack/commands", hooks.signed(hooks.command))
	mux.Handle("POST /slack/interactions", hooks.signed(hooks.interaction))
	mux.Handle("POST /slack/events", hooks.signed(hooks.event))
	return mux
}

func (h webhooks) signed(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxPayload))
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			http.Error(w, "the request is larger than 1 MiB", http.StatusRequestEntityTooLarge)
			return
		}
		// Slack's certificate check may come unsigned, and asks for nothing.
		if form, _ := url.ParseQuery(string(body)); form.Get("ssl_check") == "1" {
			return
		}
		if err == nil {
			err = h.verify(r.Header, body)
		}
		if err != nil {
			h.dispatcher.log.WarnContext(r.Context(), "refused", "why",
				"not signed by Slack: check SLACK_SIGNING_SECRET and the clock", "error", err)
			http.Error(w, "not signed by Slack", http.StatusUnauthorized)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		next(w, r)
	}
}

func (h webhooks) verify(header http.Header, body []byte) error {
	verifier, err := slack.NewSecretsVerifier(header, h.secret)
	if err != nil {
		return err
	}
	if _, err := verifier.Write(body); err != nil {
		return err
	}
	if verifier.Ensure() != nil {
		return errors.New("wrong signature") // the library's error may hold the right one
	}
	return nil
}

func (h webhooks) command(w http.ResponseWriter, r *http.Request) {
	command, err := slack.SlashCommandParse(r)
	var request Request
	if err == nil {
		request, err = fromCommand(command)
	}
	h.acknowledge(w, r, request, err)
}

func (h webhooks) interaction(w http.ResponseWriter, r *http.Request) {
	request, err := fromInteraction([]byte(r.PostFormValue("payload"))) // signed has limited the body
	h.acknowledge(w, r, request, err)
}

func (h webhooks) acknowledge(w http.ResponseWriter, r *http.Request, request Request, err error) {
	switch reply := h.dispatcher.accept(r.Context(), request, err); {
	case err != nil && !errors.Is(err, errIgnored):
		http.Error(w, "malformed request", http.StatusBadRequest)
	case reply != nil:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(reply) // Slack has hung up, and will say so to the sender
	}
}

func (h webhooks) event(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // signed has put it in memory
	got, err := decodeEvent(body)
	if got.Type == "url_verification" {
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(w, got.Challenge) // Slack asks again if it does not arrive
		return
	}
	var request Request
	if err == nil {
		retry, _ := strconv.Atoi(r.Header.Get("X-Slack-Retry-Num")) // a first delivery has none
		request, err = got.request(retry)
	}
	h.acknowledge(w, r, request, err)
}
