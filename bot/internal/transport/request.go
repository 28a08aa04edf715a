// Package transport receives commands and clicks from Slack, over Socket Mode or signed HTTP, and acknowledges them.
package transport

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/slack-go/slack"
)

// Request is a slash command or a click, whichever way it came.
type Request struct {
	// ID is Slack's trigger_id: the same for every delivery of one request.
	ID      string
	User    string
	Channel string
	// ResponseURL takes replies, even where the bot is not a member. It is a credential: never log it.
	ResponseURL string
	// Text is what followed the slash command.
	Text string
	// Click and Form are nil for a command.
	Click *Click
	Form  *Form
}

// Click is a press of one of our buttons.
type Click struct {
	Value string
	// Private is true if the button is on a message that only the clicker sees.
	Private bool
	// TS is that of the message. Thread is the same, or that of the message that it answers.
	TS, Thread string
}

// Form is one of our forms, filled in. Slack names no channel for it, and gives no response URL.
type Form struct {
	// Metadata is what the form was opened with.
	Metadata string
	// Values holds what was typed or chosen, by block ID.
	Values map[string]string
	// Query is set while the form is still open, and someone types into a menu of it.
	Query *string
}

// errIgnored marks a payload that is in order, but of a kind that the bot has no use for.
var errIgnored = errors.New("nothing to do")

func (r Request) checked() (Request, error) {
	if r.ID == "" || r.User == "" || r.Channel == "" && r.Form == nil {
		return Request{}, errors.New("the request lacks a trigger, a user or a channel")
	}
	return r, nil
}

func fromCommand(command slack.SlashCommand) (Request, error) {
	return Request{
		ID: command.TriggerID, User: command.UserID, Channel: command.ChannelID,
		ResponseURL: command.ResponseURL, Text: command.Text,
	}.checked()
}

// interaction holds only what we use. slack-go's type also decodes the whole message, and fails on new block types.
type interaction struct {
	Type        slack.InteractionType `json:"type"`
	TriggerID   string                `json:"trigger_id"`
	ResponseURL string                `json:"response_url"`
	User        identified            `json:"user"`
	Channel     identified            `json:"channel"`
	Container   struct {
		ChannelID   string `json:"channel_id"`
		IsEphemeral bool   `json:"is_ephemeral"`
		MessageTS   string `json:"message_ts"`
		ThreadTS    string `json:"thread_ts"`
	} `json:"container"`
	View struct {
		Metadata string `json:"private_metadata"`
		State    struct {
			Values map[string]map[string]struct {
				valued
				Chosen  valued   `json:"selected_option"`
				Checked []valued `json:"selected_options"`
			} `json:"values"`
		} `json:"state"`
	} `json:"view"`
	Actions []valued `json:"actions"`
	// Typed is what a menu is to suggest for.
	Typed string `json:"value"`
}

type valued struct {
	Value string `json:"value"`
}

type identified struct {
	ID string `json:"id"`
}

func fromInteraction(payload []byte) (Request, error) {
	var got interaction
	if err := json.Unmarshal(payload, &got); err != nil {
		return Request{}, fmt.Errorf("decode an interaction: %w", err)
	}
	if got.Type == slack.InteractionTypeBlockSuggestion {
		return Request{User: got.User.ID, Form: &Form{Metadata: got.View.Metadata, Query: &got.Typed}}, nil
	}
	if got.Type == slack.InteractionTypeViewSubmission {
		form := &Form{Metadata: got.View.Metadata, Values: map[string]string{}}
		for block, inputs := range got.View.State.Values {
			for _, input := range inputs {
				form.Values[block] = cmp.Or(input.Value, input.Chosen.Value, append(input.Checked, valued{})[0].Value)
			}
		}
		return Request{ID: got.TriggerID, User: got.User.ID, Form: form}.checked()
	}
	if got.Type != slack.InteractionTypeBlockActions || len(got.Actions) == 0 {
		return Request{}, errIgnored
	}
	if got.Channel.ID == "" {
		got.Channel.ID = got.Container.ChannelID
	}
	return Request{
		ID: got.TriggerID, User: got.User.ID, Channel: got.Channel.ID, ResponseURL: got.ResponseURL,
		Click: &Click{
			Value: got.Actions[0].Value, Private: got.Container.IsEphemeral,
			TS: got.Container.MessageTS, Thread: cmp.Or(got.Container.ThreadTS, got.Container.MessageTS),
		},
	}.checked()
}
