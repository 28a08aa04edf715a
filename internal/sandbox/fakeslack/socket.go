package fakeslack

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const (
	maxSockets = 10
	maxAck     = 20480
	pingEvery  = 5 * time.Second
)

type socket struct {
	conn    *websocket.Conn
	writing sync.Mutex
}

type frame struct {
	Type           string          `json:"type,omitempty"`
	ID             string          `json:"envelope_id,omitempty"`
	Reason         string          `json:"reason,omitempty"`
	Connections    int             `json:"num_connections,omitempty"`
	Payload        json.RawMessage `json:"payload,omitempty"`
	Retry          int             `json:"retry_attempt,omitempty"`
	AcceptsPayload bool            `json:"accepts_response_payload,omitempty"`
}

func (k *socket) send(f frame) error {
	k.writing.Lock()
	defer k.writing.Unlock()
	return k.conn.WriteJSON(f)
}

func (s *Server) openSocket(url.Values) answer {
	ticket := rand.Text()
	s.tickets[ticket] = true
	opened := answer{URL: "ws" + strings.TrimPrefix(s.URL, "http") + "/socket?ticket=" + ticket}
	if s.workspace.SocketModeOff {
		opened.Metadata = &metadata{Messages: []string{"[WARN] Socket Mode is not turned on."}}
	}
	return opened
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	ticket := r.URL.Query().Get("ticket")
	s.mutex.Lock()
	valid := s.tickets[ticket]
	delete(s.tickets, ticket)
	s.mutex.Unlock()
	if !valid {
		http.Error(w, "this address is unknown, or was used", http.StatusUnauthorized)
		return
	}
	conn, err := (&websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close() //nolint:errcheck // it may be closed already
	conn.SetReadLimit(maxAck - 1)
	k := &socket{conn: conn}
	if !s.join(k, s.takeFault(r.Context(), Greeting)) {
		return
	}
	defer s.leave(k)
	ctx, stop := context.WithCancel(r.Context())
	defer stop()
	go ping(ctx, conn)
	s.readAcks(conn)
}

// join greets a connection, or turns it away as Slack does the eleventh: after the upgrade, with no hello.
func (s *Server) join(k *socket, fault Fault) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.sockets) >= maxSockets || fault.Drop {
		_ = k.send(frame{Type: "disconnect", Reason: "too_many_websockets"}) // it is closed either way
		return false
	}
	if k.send(frame{Type: "hello", Connections: len(s.sockets) + 1}) != nil {
		return false
	}
	s.sockets = append(s.sockets, k)
	s.greeted++
	return true
}

func (s *Server) leave(k *socket) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == k })
}

func ping(ctx context.Context, conn *websocket.Conn) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pingEvery):
			_ = conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(time.Second)) // the reader sees a dead line
		}
	}
}

func (s *Server) readAcks(conn *websocket.Conn) {
	for {
		var ack frame
		err := conn.ReadJSON(&ack)
		s.mutex.Lock()
		if errors.Is(err, websocket.ErrReadLimit) {
			s.violate("an acknowledgement was too large")
		}
		if waiting := s.acks[ack.ID]; waiting != nil {
			waiting <- string(ack.Payload)
			delete(s.acks, ack.ID)
		}
		s.mutex.Unlock()
		if err != nil {
			return
		}
	}
}

// overSocket sends a payload to one connection, taking them in turn, and waits for its acknowledgement.
func (s *Server) overSocket(ctx context.Context, envelope frame) (string, error) {
	s.mutex.Lock()
	if len(s.sockets) == 0 || s.workspace.SocketModeOff {
		s.mutex.Unlock()
		return "", errors.New("dispatch_failed: the app is not connected")
	}
	s.turn++
	k, id, acked := s.sockets[s.turn%len(s.sockets)], rand.Text(), make(chan string, 1)
	s.acks[id] = acked
	s.mutex.Unlock()
	envelope.ID = id
	if err := k.send(envelope); err != nil {
		return "", err
	}
	select {
	case ack := <-acked:
		return ack, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// Sockets counts the open Socket Mode connections.
func (s *Server) Sockets() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return len(s.sockets)
}

// Greeted counts every Socket Mode connection that there has been.
func (s *Server) Greeted() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.greeted
}

// Disconnect sends each connection a disconnect frame, such as "warning", and closes it after grace.
func (s *Server) Disconnect(reason string, grace time.Duration) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, k := range s.sockets {
		_ = k.send(frame{Type: "disconnect", Reason: reason}) // it is closed either way
		time.AfterFunc(grace, func() { _ = k.conn.Close() })
	}
}

// CutSockets drops each connection without a word.
func (s *Server) CutSockets() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, k := range s.sockets {
		_ = k.conn.Close() // it may be closed already
	}
	s.sockets = nil
}
