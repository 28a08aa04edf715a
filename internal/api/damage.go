package api

import (
	"encoding/json"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The CRDs admit values that Go cannot read, such as the duration "1d". One such record would fail the whole list that it is in.
// So a record always decodes: if it cannot be read, only its metadata is kept, and Damage says why.

// Integrity tells a record that cannot be read from one that can.
type Integrity struct {
	Unreadable string `json:"-"`
}

// Damage is empty for a record that can be used. A damaged one must never be acted on, or written back.
func (c Integrity) Damage() string { return c.Unreadable }

// decode fills a record, of a type with no UnmarshalJSON, and then runs check, which may be nil.
func decode[Plain any](data []byte, record *Plain, check func() error) (Integrity, error) {
	*record = *new(Plain)
	damage := json.Unmarshal(data, record)
	if damage == nil && check != nil {
		damage = check()
	}
	if damage == nil {
		return Integrity{}, nil
	}
	*record = *new(Plain)
	var identity struct {
		metav1.TypeMeta
		Metadata json.RawMessage `json:"metadata"`
	}
	if err := json.Unmarshal(data, &identity); err != nil {
		return Integrity{}, err
	}
	kept, err := json.Marshal(identity)
	if err != nil {
		return Integrity{}, err
	}
	return Integrity{damage.Error()}, json.Unmarshal(kept, record)
}

// UnmarshalJSON implements json.Unmarshaler.
func (o *Operation) UnmarshalJSON(data []byte) (err error) {
	type plain Operation
	o.Integrity, err = decode(data, (*plain)(o), func() error {
		if err := o.unpack(); err != nil {
			return err
		}
		return o.check()
	})
	return err
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Pause) UnmarshalJSON(data []byte) (err error) {
	type plain Pause
	p.Integrity, err = decode(data, (*plain)(p), p.Spec.Hold.check)
	return err
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Schedule) UnmarshalJSON(data []byte) (err error) {
	type plain Schedule
	s.Integrity, err = decode(data, (*plain)(s), s.Spec.Hold.check)
	return err
}

// UnmarshalJSON implements json.Unmarshaler.
func (a *Alert) UnmarshalJSON(data []byte) (err error) {
	type plain Alert
	a.Integrity, err = decode(data, (*plain)(a), nil)
	return err
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Silence) UnmarshalJSON(data []byte) (err error) {
	type plain Silence
	s.Integrity, err = decode(data, (*plain)(s), nil)
	return err
}

// UnmarshalJSON implements json.Unmarshaler.
func (v *Validator) UnmarshalJSON(data []byte) (err error) {
	type plain Validator
	v.Integrity, err = decode(data, (*plain)(v), nil)
	return err
}

func (h *Hold) check() error {
	if h != nil && h.Mode == ModeReplicas && h.Replicas == nil {
		return errors.New(`a hold in mode "replicas" has no replicas`)
	}
	if h.Limits() && h.Limit == (Bounds{}) {
		return errors.New(`a hold in mode "limit" has no limit`)
	}
	return nil
}

// check finds what a hand's edit can leave that the code relies on never meeting.
func (o *Operation) check() error {
	for i := range o.Spec.Targets {
		if err := o.Spec.Targets[i].Hold.check(); err != nil {
			return err
		}
	}
	started := o.Status.StartedAt != nil
	switch {
	case !started && (o.Status.Phase == PhaseRunning || o.Status.Phase == PhaseDone || len(o.Status.Results) > 0):
		return errors.New("it has run, but has no startedAt")
	case started && len(o.Status.Results) != len(o.Spec.Targets):
		return errors.New("it does not have one result for each target")
	case len(o.Status.Edits) > 0 && (!started || o.Spec.Edit == nil || len(o.Status.Edits) != o.Spec.Edit.Parts()):
		return errors.New("it does not have one state for each part of its edit")
	case slices.ContainsFunc(o.Status.Results, func(r Result) bool { return r.Written() && r.WrittenAt == nil }):
		return errors.New("a result that was written has no writtenAt")
	}
	return nil
}
