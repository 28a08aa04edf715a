// Package transport receives commands, clicks and events from Slack, over Socket Mode or signed HTTP, and acknowledges them.
package transport

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/slack-go/slack"
)

// Request is a slash command, a mention, a click, a form or a visit to the Home tab, whichever way it came.
type Request struct {
	// ID is the same for every delivery of one request. Except for an event, it is Slack's trigger_id.
	ID      string
	User    string
	Channel string
	// ResponseURL takes replies, even where the bot is not a member. It is a credential: never log it.
	ResponseURL string
	// Thread is the TS of the thread that it was made in, if any.
	Thread string
	// Command is the slash command's name, and Text what followed it. For a mention, Text is the whole message.
	Command, Text string
	// Mention is true for a message that mentions the bot, or is sent to it directly.
	Mention bool
	// Late is true for a mention or a click that is a minute old or more. Slack gives no time for a command or a form.
	Late bool
	// Click and Form are nil for a command.
	Click *Click
	Form  *Form
}

// Click is a press of one of our buttons.
type Click struct {
	Value string
	// Private is true if the button is on a message that only the clicker sees.
	Private bool
	// TS is that of the message.
	TS string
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

// errIgnored marks a valid payload of a kind that the bot does not handle.
var errIgnored = errors.New("nothing to do")

// InHome reports whether it came from the Home tab. That has no channel, so the user's ID stands in, as for a direct message.
func (r Request) InHome() bool { return r.Channel == r.User }

func (r Request) checked() (Request, error) {
	if r.ID == "" || r.User == "" || r.Channel == "" && r.Form == nil {
		return Request{}, errors.New("the request lacks a trigger, a user or a channel")
	}
	return r, nil
}

// late reports whether one of Slack's timestamps is a minute old or more. One that is missing is not.
func late(ts string) bool {
	seconds, err := strconv.ParseFloat(ts, 64)
	return err == nil && time.Since(time.Unix(int64(seconds), 0)) >= time.Minute
}

func fromCommand(command slack.SlashCommand) (Request, error) {
	return Request{
		ID: command.TriggerID, User: command.UserID, Channel: command.ChannelID,
		ResponseURL: command.ResponseURL, Command: command.Command, Text: command.Text,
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
		Type     slack.ViewType `json:"type"`
		Metadata string         `json:"private_metadata"`
		State    struct {
			Values map[string]map[string]struct {
				valued
				User    string   `json:"selected_user"`
				Chosen  valued   `json:"selected_option"`
				Checked []valued `json:"selected_options"`
			} `json:"values"`
		} `json:"state"`
	} `json:"view"`
	Actions []struct {
		valued
		TS string `json:"action_ts"`
	} `json:"actions"`
	// Typed is the text typed into a menu so far.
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
				form.Values[block] = cmp.Or(input.Value, input.User, input.Chosen.Value, append(input.Checked, valued{})[0].Value)
			}
		}
		return Request{ID: got.TriggerID, User: got.User.ID, Form: form}.checked()
	}
	if got.Type != slack.InteractionTypeBlockActions || len(got.Actions) == 0 {
		return Request{}, errIgnored
	}
	channel := cmp.Or(got.Channel.ID, got.Container.ChannelID)
	if got.View.Type == slack.VTHomeTab {
		channel = got.User.ID
	}
	thread := got.Container.ThreadTS
	if thread == got.Container.MessageTS { // the first message of a thread is in the channel
		thread = ""
	}
	return Request{
		ID: got.TriggerID, User: got.User.ID, Channel: channel, Thread: thread, ResponseURL: got.ResponseURL, Late: late(got.Actions[0].TS),
		Click: &Click{Value: got.Actions[0].Value, Private: got.Container.IsEphemeral, TS: got.Container.MessageTS},
	}.checked()
}

// ErrNotConnected is what the health probe reports while there is no connection to Slack.
var ErrNotConnected = errors.New("not connected to Slack")
