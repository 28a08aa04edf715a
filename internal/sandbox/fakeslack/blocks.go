package fakeslack

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
)

// Block is the part of Block Kit that the stand-in can show. It rejects the rest.
type Block struct {
	Type     string    `json:"type"`
	ID       string    `json:"block_id,omitempty"`
	Text     *Text     `json:"text,omitempty"`
	Fields   []Text    `json:"fields,omitempty"`
	Elements []Element `json:"elements,omitempty"`
	// Expand keeps a long section from being folded.
	Expand bool `json:"expand,omitempty"`
	// A data_visualization has these.
	Title string `json:"title,omitempty"`
	Chart *Chart `json:"chart,omitempty"`
	// An input, which only a form can hold, has these.
	Label    *Text  `json:"label,omitempty"`
	Hint     *Text  `json:"hint,omitempty"`
	Input    *Input `json:"element,omitempty"`
	Optional bool   `json:"optional,omitempty"`
}

// Text is a text object.
type Text struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Emoji    *bool  `json:"emoji,omitempty"`
	Verbatim *bool  `json:"verbatim,omitempty"`
}

// Button is a button.
type Button struct {
	Type     string `json:"type"`
	Text     Text   `json:"text"`
	ActionID string `json:"action_id"`
	Value    string `json:"value,omitempty"`
	Style    string `json:"style,omitempty"`
}

// Element is either a text or a button.
type Element struct {
	Text   *Text
	Button *Button
}

// UnmarshalJSON implements json.Unmarshaler.
func (e *Element) UnmarshalJSON(data []byte) error {
	var kind struct {
		Type string `json:"type"`
	}
	if err := json.Unmarshal(data, &kind); err != nil {
		return err
	}
	if kind.Type == "button" {
		return decodeStrictly(data, &e.Button)
	}
	return decodeStrictly(data, &e.Text)
}

// MarshalJSON implements json.Marshaler.
func (e Element) MarshalJSON() ([]byte, error) {
	if e.Button != nil {
		return json.Marshal(e.Button)
	}
	return json.Marshal(e.Text)
}

func decodeStrictly[T any](data []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// ParseBlocks decodes a message's blocks, and checks them against Block Kit's limits.
func ParseBlocks(data []byte) ([]Block, error) {
	if len(data) == 0 {
		return nil, nil
	}
	var blocks []Block
	if err := decodeStrictly(data, &blocks); err != nil {
		return nil, err
	}
	if len(blocks) > 50 {
		return nil, errors.New("more than 50 blocks")
	}
	if countCharts(blocks) > 2 {
		return nil, errors.New("more than 2 charts")
	}
	ids := map[string]bool{}
	for i, block := range blocks {
		if block.ID != "" && ids[block.ID] || tooLong(block.ID, 255) {
			return nil, fmt.Errorf("block %d: block_id is repeated or too long", i)
		}
		ids[block.ID] = true
		if err := block.check(); err != nil {
			return nil, fmt.Errorf("block %d (%s): %w", i, block.Type, err)
		}
	}
	return blocks, nil
}

func tooLong(text string, most int) bool { return utf8.RuneCountInString(text) > most }

func (b Block) check() error {
	var errs []error
	switch {
	case b.Type == "divider":
	case b.Type == "data_visualization" && b.Chart != nil && b.Title != "" && !tooLong(b.Title, 50):
		return b.Chart.check()
	case b.Type == "header" && b.Text != nil:
		return b.Text.check(150, false)
	case b.Type == "section" && (b.Text != nil || len(b.Fields) > 0) && len(b.Fields) <= 10:
		if b.Text != nil {
			errs = append(errs, b.Text.check(3000, true))
		}
		for _, field := range b.Fields {
			errs = append(errs, field.check(2000, true))
		}
	case b.Type == "context" && len(b.Elements) > 0 && len(b.Elements) <= 10:
		for _, element := range b.Elements {
			if element.Text == nil {
				return errors.New("a context holds only text")
			}
			errs = append(errs, element.Text.check(3000, true))
		}
	case b.Type == "actions" && len(b.Elements) > 0 && len(b.Elements) <= 25:
		return checkButtons(b.Elements)
	default:
		return errors.New("an unknown type, or too few or too many parts")
	}
	return errors.Join(errs...)
}

func checkButtons(elements []Element) error {
	ids := map[string]bool{}
	for _, element := range elements {
		switch button := element.Button; {
		case button == nil:
			return errors.New("actions hold only buttons")
		case ids[button.ActionID] || tooLong(button.ActionID, 255):
			return errors.New("action_id is repeated or too long")
		case tooLong(button.Value, 2000):
			return errors.New("a button's value is too long")
		case button.Style != "" && button.Style != "primary" && button.Style != "danger":
			return errors.New("a button's style is unknown")
		}
		ids[element.Button.ActionID] = true
		if err := element.Button.Text.check(75, false); err != nil {
			return err
		}
	}
	return nil
}

func (t Text) check(most int, mrkdwnAllowed bool) error {
	switch {
	case t.Text == "" || tooLong(t.Text, most):
		return fmt.Errorf("text must have 1 to %d characters", most)
	case t.Type == "plain_text" && t.Verbatim == nil, t.Type == "mrkdwn" && mrkdwnAllowed && t.Emoji == nil:
		return nil
	}
	return fmt.Errorf("text of type %q is not allowed here, or has a field of the other type", t.Type)
}
