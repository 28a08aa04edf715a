package transport

import (
	"cmp"
	"encoding/json"
	"fmt"
)

// lateRetry is the first of Slack's retries that is delayed: they come at once, after a minute, and after five.
// The retry number shows that an event is late even if our clock is behind.
const lateRetry = 2

// event holds what we use of the Events API's payloads.
type event struct {
	Type      string `json:"type"`
	ID        string `json:"event_id"`
	Challenge string `json:"challenge"`
	Event     struct {
		Type        string           `json:"type"`
		User        string           `json:"user"`
		Channel     string           `json:"channel"`
		Text        string           `json:"text"`
		TS          string           `json:"ts"`
		Thread      string           `json:"thread_ts"`
		BotID       string           `json:"bot_id"`
		Subtype     string           `json:"subtype"`
		Edited      *json.RawMessage `json:"edited"`
		ChannelType string           `json:"channel_type"`
		Tab         string           `json:"tab"`
	} `json:"event"`
}

func decodeEvent(payload []byte) (got event, _ error) {
	if err := json.Unmarshal(payload, &got); err != nil {
		return event{}, fmt.Errorf("decode an event: %w", err)
	}
	return got, nil
}

// request converts the event, given how many times Slack has delivered it before.
func (e event) request(retry int) (Request, error) {
	got := e.Event
	switch direct := got.Type == "message" && got.ChannelType == "im" && got.Subtype == ""; {
	case got.Type == "app_home_opened" && got.Tab == "home":
		return Request{ID: e.ID, User: got.User, Channel: got.User}.checked()
	// Editing an old message must not run its command again.
	case got.Type != "app_mention" && !direct, got.Edited != nil, got.BotID != "",
		got.Subtype == "bot_message", got.Subtype == "message_changed":
		return Request{}, errIgnored
	default:
		// One message is one request, however many events Slack makes of it.
		return Request{
			ID: got.Channel + "/" + cmp.Or(got.TS, e.ID), User: got.User, Channel: got.Channel, Thread: got.Thread,
			Text: got.Text, Mention: true, Late: late(got.TS) || retry >= lateRetry,
		}.checked()
	}
}
