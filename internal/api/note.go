package api

// Event is what a Note is about. The names are stored, and exported.
type Event string

// The events.
const (
	EventAlertOpened  Event = "alert-opened"
	EventAlertClosed  Event = "alert-closed"
	EventDrift        Event = "drift"
	EventWindowMissed Event = "window-missed"
	// EventPaused and EventLifted are for a pause that was made outside kedabot with no deadline, and so has no record.
	EventPaused Event = "outside-pause"
	EventLifted Event = "outside-resume"
)

// Note is a line of history that is no request.
type Note struct {
	Event  Event     `json:"event"`
	Object ObjectRef `json:"object"`
	// Summary follows the object's name and a colon. It is our own words, and may set other words off in backticks.
	Summary string `json:"summary"`
	// By is who did it, as an annotation or a field manager has it.
	By string `json:"by,omitempty"`
	// Detail may hold other people's words.
	Detail string `json:"detail,omitempty"`
}

// OfAlert reports whether it reports an alert.
func (n *Note) OfAlert() bool { return n.Event == EventAlertOpened || n.Event == EventAlertClosed }
