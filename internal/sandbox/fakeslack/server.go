// Package fakeslack is a local stand-in for Slack: Socket Mode, signed HTTP, response URLs and the Web API, with
// Slack's limits and errors, faults to order, and a chat page. It shares no code with the bot's Slack client.
package fakeslack

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Team is the workspace's ID.
const Team = "T0SANDBOX"

// BotUser is the app's own user ID. People mention it as @keda.
const BotUser = "U0KEDABOT"

// User is a person in the workspace.
type User struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Zone is an IANA time zone.
	Zone string `json:"zone"`
	// Team is set for a member of another organisation.
	Team    string `json:"-"`
	Guest   bool   `json:"guest"`
	Deleted bool   `json:"-"`
}

// Channel is a conversation.
type Channel struct {
	ID      string   `json:"id"`
	Name    string   `json:"name"`
	Topic   string   `json:"topic"`
	Members []string `json:"-"`
	// Examples are commands that the chat page offers.
	Examples []string `json:"examples"`
	HasBot   bool     `json:"hasBot"`
	Private  bool     `json:"-"`
	Archived bool     `json:"-"`
	// Shared has members of other organisations. ReadOnly takes no post, and NoThreads no reply.
	Shared, ReadOnly, NoThreads bool `json:"-"`
}

// Workspace is who and what there is.
type Workspace struct {
	Users      []User
	Channels   []Channel
	UserGroups map[string][]string
	// Scopes are those that the app's manifest asks for.
	Scopes []string
	// RawCommands delivers commands as typed. Whether Slack escapes entities and links dotted names in a
	// command is not documented, so both ways must work.
	RawCommands bool
	// NoCharts refuses the chart block, as a workspace does that has not got it yet.
	NoCharts bool
	// OrgWide makes the token one of a whole organisation, and Rotating one that expires.
	OrgWide, Rotating bool
	// SocketModeOff still hands out addresses for sockets, as Slack does.
	SocketModeOff bool
	// Command is the slash command's name, if it is not /keda.
	Command string
}

// Server is the stand-in. Its credentials are new each time.
type Server struct {
	URL           string
	BotToken      string
	AppToken      string
	SigningSecret string

	http *http.Server
	mux  *http.ServeMux
	// app carries signed requests to the app.
	app *http.Client

	mutex      sync.Mutex
	workspace  Workspace
	messages   []*Message
	lastTS     int64
	responses  map[string]*responseURL
	tickets    map[string]bool
	triggers   map[string]*trigger
	forms      map[string]Form
	homes      map[string]View
	sockets    []*socket
	turn       int
	greeted    int
	acks       map[string]chan string
	requestURL string
	limits     map[string]*rate.Limiter
	faults     faults
	calls      map[string]int
	violations []string
}

// Start listens on a loopback address.
func Start(ctx context.Context, address string, workspace Workspace) (*Server, error) {
	if host, _, _ := net.SplitHostPort(address); !isLoopback(host) {
		return nil, fmt.Errorf("%q is not a loopback address like 127.0.0.1:8080, and the stand-in has no login", address)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("listen for the Slack stand-in: %w", err)
	}
	s := newServer("http://"+listener.Addr().String(), workspace)
	s.http = &http.Server{Handler: s.mux, ReadHeaderTimeout: 5 * time.Second}
	go func() { _ = s.http.Serve(listener) }() // it returns when Stop is called
	return s, nil
}

func newServer(url string, workspace Workspace) *Server {
	s := &Server{
		URL: url, mux: http.NewServeMux(), workspace: workspace, app: http.DefaultClient,
		BotToken: "xoxb-" + rand.Text(), AppToken: "xapp-" + rand.Text(), SigningSecret: rand.Text(),
		responses: map[string]*responseURL{}, tickets: map[string]bool{}, acks: map[string]chan string{},
		triggers: map[string]*trigger{}, forms: map[string]Form{}, homes: map[string]View{},
		limits: map[string]*rate.Limiter{}, calls: map[string]int{},
		faults: faults{next: map[string][]Fault{}, closed: map[string]closure{}},
	}
	s.mux.HandleFunc("/api/{method}", s.serveAPI)
	s.mux.HandleFunc("POST /respond/{id}", s.serveResponse)
	s.mux.HandleFunc("GET /socket", s.serveSocket)
	return s
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// Stop closes every connection.
func (s *Server) Stop() {
	_ = s.http.Close() // nothing can be done about a listener that will not close
	s.CutSockets()
}

// APIURL is the value for SLACK_API_URL.
func (s *Server) APIURL() string { return s.URL + "/api/" }

// Edit changes the workspace.
func (s *Server) Edit(edit func(*Workspace)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	edit(&s.workspace)
}

// Violations lists what the app did that Slack would reject, punish or silently mangle.
func (s *Server) Violations() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.violations)
}

// Calls counts the requests made for a Web API method.
func (s *Server) Calls(method string) int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.calls[method]
}

// DirectChannel is the ID of the app's direct messages with a user.
func DirectChannel(user string) string { return "D" + user }

// What follows needs the mutex.

func (s *Server) violate(what string) { s.violations = append(s.violations, what) }

func (s *Server) user(id string) *User {
	if i := slices.IndexFunc(s.workspace.Users, func(u User) bool { return u.ID == id }); i >= 0 {
		return &s.workspace.Users[i]
	}
	return nil
}

func (s *Server) channel(id string) *Channel {
	if i := slices.IndexFunc(s.workspace.Channels, func(c Channel) bool { return c.ID == id }); i >= 0 {
		return &s.workspace.Channels[i]
	}
	for _, user := range s.workspace.Users {
		if id == DirectChannel(user.ID) {
			return &Channel{ID: id, Name: "directmessage", Members: []string{user.ID}, HasBot: true, Private: true}
		}
	}
	return nil
}
