package fakeslack

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/url"
	"slices"
	"time"
)

// Request is a command, a click or an event, ready to be delivered any number of times.
type Request struct {
	// Command holds a command's fields, and Click and Event their payloads. Tests may alter them.
	Command url.Values
	Click   *ClickPayload
	Event   *EventPayload

	submission *submission
	replyTo    *responseURL
}

// ClickPayload is a block_actions payload.
type ClickPayload struct {
	Type        string    `json:"type"`
	TriggerID   string    `json:"trigger_id"`
	ResponseURL string    `json:"response_url,omitempty"`
	Team        reference `json:"team"`
	User        reference `json:"user"`
	Channel     reference `json:"channel,omitzero"`
	Container   struct {
		Type      string `json:"type"`
		TS        string `json:"message_ts,omitempty"`
		Channel   string `json:"channel_id,omitempty"`
		Ephemeral bool   `json:"is_ephemeral"`
		Thread    string `json:"thread_ts,omitempty"`
	} `json:"container"`
	// Message is absent for an ephemeral one.
	Message *Content `json:"message,omitempty"`
	// View is set for a click in the Home tab.
	View    *View    `json:"view,omitempty"`
	Actions []Action `json:"actions"`
}

// Action is a button, and when it was pressed.
type Action struct {
	Button
	TS string `json:"action_ts"`
}

func pressed(button Button) []Action { return []Action{{button, timestamp(time.Now().UnixMicro())}} }

func timestamp(micros int64) string { return fmt.Sprintf("%d.%06d", micros/1e6, micros%1e6) }

type reference struct {
	ID     string `json:"id"`
	TeamID string `json:"team_id,omitempty"`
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
		"command": {cmp.Or(s.workspace.Command, "/keda")}, "text": {text},
		"trigger_id": {rand.Text()}, "response_url": {s.newResponseURL(channelID, userID, nil)},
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
		Actions: pressed(button),
	}
	click.Container.Type = "message"
	click.Container.TS, click.Container.Channel, click.Container.Thread = seen.TS, seen.Channel, seen.Thread
	click.Container.Ephemeral = seen.OnlyFor != ""
	if !click.Container.Ephemeral {
		click.Message = &seen.Content
	}
	return Request{Click: click}, nil
}
