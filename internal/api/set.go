package api

import (
	"cmp"
	"fmt"
)

// Rows are the things that holds decide, as bits. Each is decided by the newest hold that names it.
type Rows int

// The rows.
const (
	RowPause Rows = 1 << iota
	RowMin
	RowMax
)

// Rows lists what a hold, which may be nil, names.
func (h *Hold) Rows() (rows Rows) {
	if h.Pauses() {
		rows |= RowPause
	}
	if h.Bounds().Min != nil {
		rows |= RowMin
	}
	if h.Bounds().Max != nil {
		rows |= RowMax
	}
	return rows
}

// Decides gives the rows that a hold decides, with those holds ahead of it in the set.
func (h *Hold) Decides(ahead []FoundPause) Rows {
	rows := h.Rows()
	for i := range ahead {
		rows &^= ahead[i].Hold.Rows()
	}
	return rows
}

// ID tells a hold from the others on its object. That of a hold with no record changes when its annotations do.
func (f *FoundPause) ID() string {
	return cmp.Or(f.Operation, hashedName("hold", fmt.Sprint(f.Written)))
}

// IsOf reports whether a hold is someone's own. For a caller with no chat account, only the name in its annotations tells.
func (f *FoundPause) IsOf(by Person) bool {
	if by.User == "" {
		return f.Owner.Name == by.Name && f.Operation == "" && f.Manager == ""
	}
	return f.Owner.User == by.User
}

// Ended lists the holds that a change ends.
func (t *Target) Ended() []FoundPause {
	if t.Ends == nil {
		return nil
	}
	return append([]FoundPause{*t.Ends}, t.AlsoEnds...)
}

// Overrides lists the holds that stay, and that would decide something if it were not for the new one.
func (t *Target) Overrides() (overridden []FoundPause) {
	taken := t.Hold.Decides(t.Stays[:t.Place])
	for i := t.Place; i < len(t.Stays); i++ {
		if t.Stays[i].Hold.Decides(t.Stays[:i])&taken != 0 {
			overridden = append(overridden, t.Stays[i])
		}
	}
	return overridden
}

// Below reports whether the new hold joins the set without deciding anything.
func (t *Target) Below() bool { return t.Hold != nil && t.Hold.Decides(t.Stays[:t.Place]) == 0 }

// Effect is what the set comes to afterwards. It is nil if the object then scales within its own bounds.
func (t *Target) Effect() *Hold {
	if len(t.Stays) == 0 {
		return t.Hold
	}
	return t.Then
}
