package fakeslack

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/url"
	"slices"
	"time"
)

const triggerLife = 3 * time.Second

// View is a modal, or a Home tab.
type View struct {
	Type     string  `json:"type"`
	Title    Text    `json:"title,omitzero"`
	Submit   *Text   `json:"submit,omitempty"`
	Close    *Text   `json:"close,omitempty"`
	Metadata string  `json:"private_metadata,omitempty"`
	Blocks   []Block `json:"blocks"`
}

// Form is a View that is open on someone's screen.
type Form struct {
	View
	User string `json:"user"`
	// Errors are shown beside the fields, by block ID.
	Errors map[string]string `json:"errors"`
}

type trigger struct {
	user    string
	expires time.Time
	used    bool
}

// submission is a view_submission payload. It names no channel.
type submission struct {
	Type      string    `json:"type"`
	TriggerID string    `json:"trigger_id"`
	Team      reference `json:"team"`
	User      reference `json:"user"`
	View      struct {
		View
		State struct {
			Values map[string]map[string]typedValue `json:"values"`
		} `json:"state"`
	} `json:"view"`
}

func (v View) check() error {
	var errs []error
	switch {
	case len(v.Blocks) > 100 || tooLong(v.Metadata, 3000):
		return errors.New("the view is too large")
	case v.Type == "modal":
		errs = append(errs, v.Title.check(24, false))
	case v.Type != "home" || v.Title.Text != "" || v.Submit != nil || v.Close != nil:
		return errors.New("neither a modal nor a Home tab")
	}
	for _, label := range []*Text{v.Submit, v.Close} {
		if label != nil {
			errs = append(errs, label.check(24, false))
		}
	}
	for _, block := range v.Blocks {
		switch {
		case block.Type != "input":
			errs = append(errs, block.check())
		case v.Submit == nil || block.Label == nil || block.Input == nil || block.Input.check() != nil:
			errs = append(errs, errors.New("an input needs a label, an element that is known and within its limits, and a submit button"))
		case block.Hint != nil:
			errs = append(errs, block.Hint.check(2000, false), block.Label.check(2000, false))
		default:
			errs = append(errs, block.Label.check(2000, false))
		}
	}
	return errors.Join(errs...)
}

// jsonForm reads a call that was sent as JSON as if it were a form.
func jsonForm(body io.Reader) (url.Values, error) {
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(body).Decode(&fields); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	form := url.Values{}
	for name, raw := range fields {
		text := string(raw)
		_ = json.Unmarshal(raw, &text) // what is not a string stays JSON
		form.Set(name, text)
	}
	return form, nil
}

func parseView(encoded string, types ...string) (view View, _ error) {
	if err := decodeStrictly([]byte(encoded), &view); err != nil {
		return view, err
	}
	if !slices.Contains(types, view.Type) {
		return view, errors.New("a view of the wrong type")
	}
	return view, view.check()
}

func (s *Server) openView(form url.Values) answer {
	view, err := parseView(form.Get("view"), "modal")
	switch cause := s.triggers[form.Get("trigger_id")]; {
	case err != nil:
		return s.reject("invalid_arguments", err.Error())
	case cause == nil:
		return s.reject("invalid_trigger_id", "views.open")
	case cause.used:
		return answer{Error: "exchanged_trigger_id"} // no instance can know that another has had the same delivery
	case time.Now().After(cause.expires):
		return answer{Error: "expired_trigger_id"}
	default:
		cause.used, s.forms[cause.user] = true, Form{View: view, User: cause.user}
		return answer{}
	}
}

// Forms returns the form that each user has open.
func (s *Server) Forms() map[string]Form {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return maps.Clone(s.forms)
}

// CloseForm is someone cancelling their form.
func (s *Server) CloseForm(user string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.forms, user)
}

// NewSubmission is someone sending a form. A field that values lacks keeps its initial value.
func NewSubmission(form Form, values map[string]string) Request {
	sent := &submission{
		Type: "view_submission", TriggerID: rand.Text(), Team: reference{ID: Team}, User: reference{ID: form.User, TeamID: Team},
	}
	sent.View.View, sent.View.State.Values = form.View, map[string]map[string]typedValue{}
	for _, block := range form.Blocks {
		if block.Input == nil {
			continue
		}
		value, typed := values[block.ID]
		sent.View.State.Values[block.ID] = map[string]typedValue{block.Input.ActionID: block.Input.state(value, typed)}
	}
	return Request{submission: sent}
}

// answerForm closes a form, or shows the errors of its acknowledgement. It needs the mutex.
func (s *Server) answerForm(sent *submission, ack string) {
	var reply struct {
		Action string            `json:"response_action"`
		Errors map[string]string `json:"errors"`
	}
	if ack == "" {
		delete(s.forms, sent.User.ID)
		return
	}
	if err := decodeStrictly([]byte(ack), &reply); err != nil || reply.Action != "errors" {
		s.violate("a form cannot be acknowledged with " + ack)
	}
	for id := range reply.Errors {
		if sent.View.State.Values[id] == nil {
			s.violate("an error for " + id + ", which is not an input")
		}
	}
	s.forms[sent.User.ID] = Form{View: sent.View.View, User: sent.User.ID, Errors: reply.Errors}
}
