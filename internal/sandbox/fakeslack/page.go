package fakeslack

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"path"
	"slices"
	"strings"
)

//go:embed page
var pageFiles embed.FS

// Panel is what the chat page shows of the cluster, beside the chat.
type Panel struct {
	// Caption says what is real.
	Caption   string     `json:"caption"`
	Workloads []Workload `json:"workloads"`
}

// Workload is one row of the Panel.
type Workload struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	// Replicas is nil for a ScaledJob.
	Replicas *int32 `json:"replicas"`
	Pods     int    `json:"pods"`
	Hold     string `json:"hold"`
	// Loads are those that the page can change.
	Loads []Load `json:"loads"`
}

// Load is what a workload's metric source answers.
type Load struct {
	Label  string  `json:"label"`
	Source string  `json:"source"`
	Value  float64 `json:"value"`
	Broken bool    `json:"broken"`
}

type pageState struct {
	Users    []User          `json:"users"`
	Channels []Channel       `json:"channels"`
	Messages []Message       `json:"messages"`
	Panel    Panel           `json:"panel"`
	Forms    map[string]Form `json:"forms"`
	Homes    map[string]View `json:"homes"`
}

type pageAction struct {
	User    string `json:"user"`
	Channel string `json:"channel"`
	// Home opens that tab, or with a Value presses a button there.
	Home bool `json:"home"`
	// Text is a command, or a mention, which may go into a Thread. TS and Value are a button: its label may repeat within a message.
	Thread string `json:"thread"`
	Text   string `json:"text"`
	TS     string `json:"ts"`
	Value  string `json:"value"`
	// Values sends the user's open form, and Close cancels it.
	Values map[string]string `json:"values"`
	Close  bool              `json:"close"`
	// Load is for the workload named.
	Workload string `json:"workload"`
	Load     *Load  `json:"load"`
}

// ServePage adds the chat page at the stand-in's URL.
func (s *Server) ServePage(panel func(context.Context) Panel, setLoad func(workload string, load Load) error) {
	page := http.NewServeMux()
	page.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'")
		http.ServeFileFS(w, r, pageFiles, path.Join("page", r.URL.Path))
	})
	page.HandleFunc("GET /state", func(w http.ResponseWriter, r *http.Request) {
		state := pageState{Messages: s.Messages(), Forms: s.Forms(), Homes: s.Homes(), Panel: panel(r.Context())}
		s.Edit(func(workspace *Workspace) {
			state.Users, state.Channels = slices.Clone(workspace.Users), slices.Clone(workspace.Channels)
		})
		writeJSON(w, http.StatusOK, state)
	})
	page.HandleFunc("GET /suggest", func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if options, err := s.Suggest(r.Context(), s.Forms()[query.Get("user")], query.Get("block"), query.Get("typed")); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		} else {
			writeJSON(w, http.StatusOK, options)
		}
	})
	page.HandleFunc("POST /act", func(w http.ResponseWriter, r *http.Request) {
		var action pageAction
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&action)
		if err == nil && action.Load != nil {
			err = setLoad(action.Workload, *action.Load)
		} else if err == nil {
			err = s.act(r.Context(), action)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	})
	s.mux.Handle("/", localOnly(http.NewCrossOriginProtection().Handler(page)))
}

// localOnly keeps another site from reaching the page through a name that resolves to loopback.
func localOnly(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if host, _, _ := net.SplitHostPort(r.Host); !isLoopback(host) {
			http.Error(w, "open this page as 127.0.0.1 or localhost", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	}
}

func (s *Server) act(ctx context.Context, action pageAction) error {
	if action.Close {
		s.CloseForm(action.User)
		return nil
	}
	request, err := s.requestFor(action)
	if err != nil {
		return err
	}
	return s.Deliver(ctx, request)
}

func (s *Server) requestFor(action pageAction) (Request, error) {
	if form, open := s.Forms()[action.User]; open && action.Values != nil {
		return NewSubmission(form, action.Values), nil
	}
	switch {
	case action.Home && action.Value == "":
		return NewVisit(action.User, "home"), nil
	case action.Home:
		return NewHomeClick(action.User, s.Homes()[action.User], action.Value)
	case action.TS == "":
		return s.typed(action)
	}
	for _, message := range s.Messages() {
		if message.TS == action.TS {
			return s.NewClickByValue(action.User, message, action.Value)
		}
	}
	return Request{}, errors.New("that message is gone")
}

func (s *Server) typed(action pageAction) (Request, error) {
	command, text, _ := strings.Cut(strings.TrimSpace(action.Text), " ")
	switch {
	case !strings.EqualFold(command, "/keda") && action.Channel == DirectChannel(action.User):
		return s.NewDirectMessage(action.User, action.Text)
	case !strings.EqualFold(command, "/keda"):
		return s.NewMention(action.User, action.Channel, action.Thread, action.Text)
	case action.Thread != "":
		return Request{}, errors.New("/keda is not supported in threads: write @keda instead")
	}
	return s.NewCommand(action.User, action.Channel, strings.TrimSpace(text))
}
