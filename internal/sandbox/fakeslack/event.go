package fakeslack

import (
	"crypto/rand"
	"errors"
	"regexp"
	"slices"
)

// EventPayload is an event_callback payload.
type EventPayload struct {
	Type  string `json:"type"`
	ID    string `json:"event_id"`
	Team  string `json:"team_id"`
	Event struct {
		Type    string `json:"type"`
		User    string `json:"user"`
		Channel string `json:"channel"`
		Text    string `json:"text,omitempty"`
		TS      string `json:"ts,omitempty"`
		Thread  string `json:"thread_ts,omitempty"`
		BotID   string `json:"bot_id,omitempty"`
		Edited  *Edit  `json:"edited,omitempty"`
		Tab     string `json:"tab,omitempty"`
		// ChannelType is "im" for a direct message.
		ChannelType string `json:"channel_type,omitempty"`
	} `json:"event"`
	// Retry counts the earlier deliveries. It travels beside the payload.
	Retry int `json:"-"`
}

// Edit marks a message that was changed after it was sent.
type Edit struct {
	User string `json:"user"`
	TS   string `json:"ts"`
}

func newEvent(kind, user, channel string) *EventPayload {
	payload := &EventPayload{Type: "event_callback", ID: "Ev" + rand.Text(), Team: Team}
	payload.Event.Type, payload.Event.User, payload.Event.Channel = kind, user, channel
	return payload
}

var (
	botName = regexp.MustCompile(`@keda\b`)
	// labelled finds the names beside mentions, which a command has and a message has not.
	labelled = regexp.MustCompile(`<(@\w+)\|[^>]*>`)
)

// NewMention is someone sending a message that mentions @keda, into the thread with that TS if there is one.
func (s *Server) NewMention(userID, channelID, thread, text string) (Request, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch channel := s.channel(channelID); {
	case !botName.MatchString(text):
		return Request{}, errors.New("the stand-in takes only /keda commands, and messages that mention @keda")
	case channel == nil || s.user(userID) == nil || !channel.HasBot || channelID == DirectChannel(userID):
		return Request{}, errors.New("Slack passes a mention on only in a channel that has the app as a member") //nolint:staticcheck // a name
	case !slices.Contains(s.workspace.Scopes, "app_mentions:read"):
		return Request{}, errors.New("the app lacks the scope app_mentions:read")
	}
	text = botName.ReplaceAllString(labelled.ReplaceAllString(s.escape(text), "<$1>"), "<@"+BotUser+">")
	sent := s.store(Message{Content: Content{Text: text}, Channel: channelID, Thread: thread, From: userID})
	payload := newEvent("app_mention", userID, channelID)
	payload.Event.Text, payload.Event.TS, payload.Event.Thread = text, sent.TS, thread
	return Request{Event: payload}, nil
}

// NewDirectMessage is someone writing to the app in its Messages tab.
func (s *Server) NewDirectMessage(userID, text string) (Request, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.user(userID) == nil || !slices.Contains(s.workspace.Scopes, "im:history") {
		return Request{}, errors.New("the app gets a member's direct messages only with the scope im:history")
	}
	text = botName.ReplaceAllString(labelled.ReplaceAllString(s.escape(text), "<$1>"), "<@"+BotUser+">")
	payload := newEvent("message", userID, DirectChannel(userID))
	payload.Event.Text, payload.Event.ChannelType = text, "im"
	payload.Event.TS = s.store(Message{Content: Content{Text: text}, Channel: payload.Event.Channel, From: userID}).TS
	return Request{Event: payload}, nil
}

// NewVisit is someone opening one of the app's tabs: "home" or "messages".
func NewVisit(userID, tab string) Request {
	payload := newEvent("app_home_opened", userID, DirectChannel(userID))
	payload.Event.Tab = tab
	return Request{Event: payload}
}
