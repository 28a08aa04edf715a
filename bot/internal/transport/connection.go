package transport

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
	"github.com/slack-go/slack"
	"golang.org/x/sync/errgroup"

	"github.com/kedabot/kedabot/internal/kube/parallel"
)

const (
	pingEvery = 10 * time.Second
	// silentFor is how long a connection may be silent before it counts as dead. A half-open one would lose commands.
	silentFor  = 30 * time.Second
	writeLimit = 3 * time.Second
	maxAnswers = 64
)

var errNoGreeting = errors.New("no greeting from Slack")

type envelope struct {
	Type           string          `json:"type"`
	ID             string          `json:"envelope_id"`
	Reason         string          `json:"reason"`
	Connections    int             `json:"num_connections"`
	Retry          int             `json:"retry_attempt"`
	Payload        json.RawMessage `json:"payload"`
	AcceptsPayload bool            `json:"accepts_response_payload"`
}

type envelopeAck struct {
	ID      string `json:"envelope_id"`
	Payload *ack   `json:"payload,omitempty"`
}

// serve reads one connection until it closes. It signals on retired when a new connection is needed.
func (s *Socket) serve(ctx context.Context, address string, retired chan<- error) {
	var greeted atomic.Bool
	retire := func(cause error) {
		if !greeted.Load() {
			cause = fmt.Errorf("%w: %w", errNoGreeting, cause)
		}
		select {
		case retired <- cause:
		default: // it was retired before
		}
	}
	if err := parallel.Guard(func() { s.receive(ctx, address, &greeted, retire) }); err != nil {
		retire(err)
	}
}

func (s *Socket) receive(ctx context.Context, address string, greeted *atomic.Bool, retire func(cause error)) {
	conn, err := dial(ctx, address)
	if err != nil {
		retire(err)
		return
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	go keepAlive(ctx, conn)
	var writing sync.Mutex
	var answers errgroup.Group
	answers.SetLimit(maxAnswers)
	defer answers.Wait() //nolint:errcheck // each deals with its own failure

	for {
		got, err := read(conn)
		switch {
		case err != nil:
			retire(err)
			return
		case got.Type == "hello" && !greeted.Swap(true):
			s.greeted.Add(1)
			defer s.greeted.Add(-1)
			s.log.InfoContext(ctx, "connected to Slack", "connections", got.Connections)
			// Slack allows an app ten connections, and can leave a retired one open.
			if hangUpRetired := s.hangUpLatest.Swap(&hangUp); hangUpRetired != nil {
				time.AfterFunc(answerWithin+writeLimit, *hangUpRetired)
			}
		case got.Type == "disconnect":
			retire(fmt.Errorf("disconnected by Slack: %s", got.Reason))
			if got.Reason != "warning" && got.Reason != "refresh_requested" {
				return
			}
		case got.ID != "":
			// A form's answer takes a moment, and must not hold up the next command.
			answers.Go(func() error {
				if err := s.acknowledge(ctx, conn, &writing, got); err != nil {
					retire(err)
					hangUp()
				}
				return nil
			})
		}
	}
}

func dial(ctx context.Context, address string) (*websocket.Conn, error) {
	// Slack drops an acknowledgement that comes in fragments, so the buffer holds the largest allowed.
	dialer := websocket.Dialer{Proxy: http.ProxyFromEnvironment, HandshakeTimeout: 10 * time.Second, WriteBufferSize: 32 << 10}
	conn, response, err := dialer.DialContext(ctx, address, http.Header{"Origin": {"https://api.slack.com"}})
	if response != nil {
		_ = response.Body.Close() // the library has read it already
	}
	if err != nil {
		return nil, fmt.Errorf("dial: %w", err)
	}
	conn.SetReadLimit(maxPayload)
	alive := func(string) error { return conn.SetReadDeadline(time.Now().Add(silentFor)) }
	pong := conn.PingHandler()
	conn.SetPongHandler(alive)
	conn.SetPingHandler(func(data string) error { return errors.Join(alive(data), pong(data)) })
	return conn, nil
}

// keepAlive pings until ctx ends, and then closes the connection.
func keepAlive(ctx context.Context, conn *websocket.Conn) {
	for {
		select {
		case <-time.After(pingEvery):
			_ = conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(writeLimit)) // the reader notices a dead line
		case <-ctx.Done():
			goodbye := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")
			_ = errors.Join(conn.WriteControl(websocket.CloseMessage, goodbye, time.Now().Add(writeLimit)), conn.Close())
			return
		}
	}
}

// read returns the zero envelope for a frame that is not one.
func read(conn *websocket.Conn) (envelope, error) {
	if err := conn.SetReadDeadline(time.Now().Add(silentFor)); err != nil {
		return envelope{}, err
	}
	_, frame, err := conn.ReadMessage()
	if err != nil {
		return envelope{}, fmt.Errorf("read: %w", err)
	}
	var got envelope
	_ = json.Unmarshal(frame, &got) // a frame that we cannot read is no reason to hang up
	return got, nil
}

func (s *Socket) acknowledge(ctx context.Context, conn *websocket.Conn, writing *sync.Mutex, got envelope) error {
	request, err := got.request()
	reply := envelopeAck{ID: got.ID, Payload: s.dispatcher.accept(ctx, request, err)}
	if !got.AcceptsPayload {
		reply.Payload = nil
	}
	writing.Lock()
	defer writing.Unlock()
	if err := errors.Join(conn.SetWriteDeadline(time.Now().Add(writeLimit)), conn.WriteJSON(reply)); err != nil {
		return fmt.Errorf("acknowledge: %w", err)
	}
	return nil
}

func (e envelope) request() (Request, error) {
	switch e.Type {
	case "slash_commands":
		var command slack.SlashCommand
		if err := json.Unmarshal(e.Payload, &command); err != nil {
			return Request{}, fmt.Errorf("decode a command: %w", err)
		}
		return fromCommand(command)
	case "interactive":
		return fromInteraction(e.Payload)
	case "events_api":
		got, err := decodeEvent(e.Payload)
		if err != nil {
			return Request{}, err
		}
		return got.request(e.Retry)
	}
	return Request{}, errIgnored
}
