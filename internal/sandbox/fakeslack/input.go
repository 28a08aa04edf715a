package fakeslack

import (
	"context"
	"encoding/json"
	"errors"
)

// Input is a text input, a menu or some checkboxes.
type Input struct {
	Type        string   `json:"type"`
	ActionID    string   `json:"action_id"`
	Initial     string   `json:"initial_value,omitempty"`
	MaxLength   int      `json:"max_length,omitempty"`
	Placeholder *Text    `json:"placeholder,omitempty"`
	Options     []Option `json:"options,omitempty"`
	Chosen      *Option  `json:"initial_option,omitempty"`
	MinQuery    *int     `json:"min_query_length,omitempty"`
}

// Option is one choice.
type Option struct {
	Text  Text   `json:"text"`
	Value string `json:"value"`
}

type typedValue struct {
	Type    string   `json:"type"`
	Value   string   `json:"value,omitempty"`
	Chosen  *Option  `json:"selected_option,omitempty"`
	User    string   `json:"selected_user,omitempty"`
	Checked []Option `json:"selected_options,omitempty"`
}

func (i *Input) check() error {
	most, known := map[string]int{"plain_text_input": 0, "external_select": 0, "users_select": 0, "static_select": 100,
		"checkboxes": 10}[i.Type]
	if !known || i.MaxLength > 3000 || most > 0 && len(i.Options) == 0 || i.Placeholder != nil && i.Placeholder.check(150, false) != nil {
		return errors.New("an unknown element, or one beyond its limits")
	}
	return checkOptions(i.Options, most)
}

func checkOptions(options []Option, most int) (err error) {
	if len(options) > most {
		return errors.New("too many options")
	}
	for _, option := range options {
		err = errors.Join(err, option.Text.check(75, false))
		if option.Value == "" || tooLong(option.Value, 75) {
			return errors.New("an option's value is empty or too long")
		}
	}
	return err
}

func (i *Input) state(value string, typed bool) typedValue {
	state := typedValue{Type: i.Type}
	switch {
	case !typed:
		state.Value, state.Chosen = i.Initial, i.Chosen
	case i.Type == "plain_text_input":
		state.Value = value
	case value == "":
	case i.Type == "users_select":
		state.User = value
	case i.Type == "checkboxes":
		state.Checked = []Option{{Value: value}}
	default:
		state.Chosen = &Option{Value: value}
	}
	return state
}

// suggestion is a block_suggestion payload. It has no trigger, and not what the other fields hold.
type suggestion struct {
	Type    string    `json:"type"`
	User    reference `json:"user"`
	BlockID string    `json:"block_id"`
	Value   string    `json:"value"`
	View    View      `json:"view"`
}

// Suggest is someone typing into a menu of a form.
func (s *Server) Suggest(ctx context.Context, form Form, block, typed string) ([]Option, error) {
	payload, err := json.Marshal(suggestion{Type: "block_suggestion", User: reference{ID: form.User, TeamID: Team},
		BlockID: block, Value: typed, View: form.View})
	if err != nil {
		return nil, err
	}
	sent := interactive(payload)
	sent.AcceptsPayload = true
	ack, err := s.exchange(ctx, sent)
	if err != nil {
		return nil, err
	}
	var reply struct {
		Options []Option `json:"options"`
	}
	if err := errors.Join(decodeStrictly([]byte(ack), &reply), checkOptions(reply.Options, 100)); err != nil || reply.Options == nil {
		return nil, errors.Join(errors.New("that is no list of options: "+ack), err)
	}
	return reply.Options, nil
}
