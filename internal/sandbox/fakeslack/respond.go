package fakeslack

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"time"
)

const (
	responseUses = 5
	responseLife = 30 * time.Minute
)

type responseURL struct {
	channel, user string
	// source is the message that was clicked, if any.
	source  *Message
	uses    int
	expires time.Time
}

func (s *Server) newResponseURL(channel, user string, source *Message) string {
	id := rand.Text()
	s.responses[id] = &responseURL{channel: channel, user: user, source: source, expires: time.Now().Add(responseLife)}
	return s.URL + "/respond/" + id
}

type reply struct {
	Type    string          `json:"response_type"`
	Replace *bool           `json:"replace_original"`
	Delete  bool            `json:"delete_original"`
	Text    string          `json:"text"`
	Thread  string          `json:"thread_ts"`
	Blocks  json.RawMessage `json:"blocks"`
}

func (s *Server) serveResponse(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	fault := s.takeFault(r.Context(), Response)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	to := s.responses[r.PathValue("id")]
	switch {
	case to == nil || time.Now().After(to.expires):
		writeJSON(w, http.StatusNotFound, s.reject("expired_url", "a response URL"))
	case to.uses >= responseUses:
		writeJSON(w, http.StatusNotFound, s.reject("used_url", "a response URL"))
	case s.obstruct(w, r.URL.Path, nil, fault):
	case err != nil || !s.deliverReply(to, body):
		writeJSON(w, http.StatusBadRequest, answer{Error: "invalid_payload"})
	default:
		to.uses++
		writeJSON(w, http.StatusOK, answer{OK: true})
	}
}

// deliverReply serves response URLs and acknowledgements that carry a message. Neither needs the app in the channel.
func (s *Server) deliverReply(to *responseURL, body []byte) bool {
	var got reply
	if err := decodeStrictly(body, &got); err != nil {
		s.violate("invalid_payload: " + err.Error())
		return false
	}
	if got.Delete {
		s.messages = slices.DeleteFunc(s.messages, func(m *Message) bool { return m == to.source })
		return true
	}
	content, refusal := s.content(got.Text, got.Blocks)
	switch {
	case refusal.Error != "":
		return false
	case to.source != nil && (got.Replace == nil || *got.Replace):
		to.source.replace(content) // even a private reply overwrites a public message, unless it says not to
	case got.Type == "in_channel":
		s.store(Message{Content: content, Channel: to.channel, Thread: got.Thread, frozen: true})
	default:
		s.store(Message{Content: content, Channel: to.channel, Thread: got.Thread, OnlyFor: to.user})
	}
	return true
}
