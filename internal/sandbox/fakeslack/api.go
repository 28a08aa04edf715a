package fakeslack

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/time/rate"
)

// answer is the union of what the methods return.
type answer struct {
	OK         bool            `json:"ok"`
	Error      string          `json:"error,omitempty"`
	URL        string          `json:"url,omitempty"`
	TeamID     string          `json:"team_id,omitempty"`
	UserID     string          `json:"user_id,omitempty"`
	Channel    string          `json:"channel,omitempty"`
	TS         string          `json:"ts,omitempty"`
	MessageTS  string          `json:"message_ts,omitempty"`
	User       *userInfo       `json:"user,omitempty"`
	UserGroups []userGroupInfo `json:"usergroups,omitempty"`
	Members    []string        `json:"members,omitempty"`
	Metadata   *metadata       `json:"response_metadata,omitempty"`
	Errors     []finding       `json:"errors,omitempty"`
	OrgWide    bool            `json:"is_enterprise_install,omitempty"`
	ExpiresIn  int             `json:"expires_in,omitempty"`
	info       *channelInfo
}

// write lets two methods use the names "channel" and "user" for values of other types.
func (a answer) write(w http.ResponseWriter) {
	switch {
	case a.info != nil:
		writeJSON(w, http.StatusOK, struct {
			answer
			Channel *channelInfo `json:"channel"`
		}{a, a.info})
	case a.TeamID != "":
		writeJSON(w, http.StatusOK, struct {
			answer
			User string `json:"user"`
			Team string `json:"team"`
		}{a, "keda", "Sandbox"})
	default:
		writeJSON(w, http.StatusOK, a)
	}
}

type metadata struct {
	NextCursor string `json:"next_cursor,omitempty"`
	// Messages are often the only place that names the cause of an error.
	Messages []string `json:"messages,omitempty"`
}

type method struct {
	// scope is the one that it needs, if any.
	scope     string
	perMinute int
	call      func(*Server, url.Values) answer
}

const (
	openSocket  = "apps.connections.open"
	postMessage = "chat.postMessage"
)

func methods() map[string]method {
	return map[string]method{
		openSocket:              {"", 50, (*Server).openSocket},
		"auth.test":             {"", 100, (*Server).authTest},
		postMessage:             {"chat:write", 60, (*Server).postMessage},
		"chat.update":           {"chat:write", 50, (*Server).update},
		"chat.postEphemeral":    {"chat:write", 100, (*Server).postEphemeral},
		"views.open":            {"", 100, (*Server).openView},
		"views.publish":         {"", 100, (*Server).publishView},
		"blocks.validate":       {"", 100, (*Server).validate},
		"users.info":            {"users:read", 100, (*Server).userInfo},
		"usergroups.list":       {"usergroups:read", 20, (*Server).userGroups},
		"conversations.info":    {"channels:read", 50, (*Server).channelInfo},
		"conversations.members": {"channels:read", 100, (*Server).channelMembers},
	}
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("method")
	r.Body = http.MaxBytesReader(w, r.Body, 1<<20)
	formErr := r.ParseForm()
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		r.Form, formErr = jsonForm(r.Body)
	}
	fault := s.takeFault(r.Context(), name)
	s.mutex.Lock()
	defer s.mutex.Unlock()

	method, known := methods()[name]
	token := cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.PostForm.Get("token"))
	var result answer
	switch {
	case !known:
		result = s.reject("unknown_method", name)
	case formErr != nil:
		result = s.reject("invalid_form_data", name)
	case token == "":
		result.Error = "not_authed"
	case token != s.BotToken && token != s.AppToken:
		result.Error = "invalid_auth"
	case (token == s.AppToken) != (name == openSocket):
		result.Error = "not_allowed_token_type"
	case method.scope != "" && !slices.Contains(s.workspace.Scopes, method.scope):
		result = s.reject("missing_scope", name+" needs "+method.scope)
	default:
		bucket, burst := name, method.perMinute
		if name == postMessage {
			bucket, burst = name+" "+r.Form.Get("channel"), 5
		}
		if s.limits[bucket] == nil {
			s.limits[bucket] = rate.NewLimiter(rate.Limit(method.perMinute)/60, burst)
		}
		if s.obstruct(w, bucket, s.limits[bucket], fault) {
			return
		}
		result = method.call(s, r.Form)
	}
	result.OK = result.Error == ""
	w.Header().Set("X-OAuth-Scopes", strings.Join(s.workspace.Scopes, ","))
	result.write(w)
}

// reject is for an error that only a faulty app can cause.
func (s *Server) reject(code, detail string) answer {
	s.violate(code + ": " + detail)
	return explained(code, detail)
}

func explained(code, detail string) answer {
	return answer{Error: code, Metadata: &metadata{Messages: []string{"[ERROR] " + detail}}}
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the caller has hung up
}
