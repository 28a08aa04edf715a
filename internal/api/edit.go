package api

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Edit is a change that writes no pause annotation. It holds enough to tell later whether it was made, and to announce it.
type Edit struct {
	Scope Scope `json:"scope"`
	// Summary says what is done, to follow its author's name: "silenced at-max".
	Summary string `json:"summary"`
	// Remark is a further sentence for the announcement.
	Remark string `json:"remark,omitempty"`
	// Quiet is true if another message shows the change, so that it needs no announcement.
	Quiet bool `json:"quiet,omitempty"`
	// Thread is the TS of the message under which to announce it, in the author's channel.
	Thread string `json:"thread,omitempty"`

	// Objects are those whose pauses are extended or taken over, and Amendments say how.
	Objects    []ObjectRef `json:"objects,omitempty"`
	Amendments []Amendment `json:"amendments,omitempty"`
	// Silences are those to store, and EndedSilences those that are deleted or replaced.
	Silences      []SilenceSpec `json:"silences,omitempty"`
	EndedSilences []SilenceSpec `json:"endedSilences,omitempty"`
	// Schedule is the window to add, skip or remove.
	Schedule *ScheduleEdit `json:"schedule,omitempty"`
	// Tolerance is the one to set.
	Tolerance *ToleranceEdit `json:"tolerance,omitempty"`
	// HPA is the one to remove.
	HPA *ObjectRef `json:"hpa,omitempty"`
}

// Parts counts the writes that it takes. Each succeeds or fails by itself.
func (e *Edit) Parts() int {
	return cmp.Or(len(e.Amendments), len(e.Silences), len(e.EndedSilences), 1)
}

// Amendment gives a pause new terms.
type Amendment struct {
	Object ObjectRef `json:"object"`
	// Pause is the pause as it was found. If its terms have changed since, nothing is written.
	Pause FoundPause `json:"pause"`
	Terms Terms      `json:"terms"`
}

// ScheduleEdit is a change to one window.
type ScheduleEdit struct {
	Name string `json:"name"`
	// Spec is the window as it was found, or as it is to be added.
	Spec ScheduleSpec `json:"spec"`
	// Covers are the objects that a new window for many would hold just now.
	Covers []ObjectRef `json:"covers,omitempty"`
	// Skip is the start to leave out, or to have after all.
	Skip *metav1.Time `json:"skip,omitempty"`
}

// ToleranceEdit changes a ScaledObject's tolerance.
type ToleranceEdit struct {
	Object ObjectRef `json:"object"`
	From   Tolerance `json:"from"`
	To     Tolerance `json:"to"`
}

// Tolerance leaves out a direction that has the cluster's default.
type Tolerance struct {
	Up   *resource.Quantity `json:"up,omitempty"`
	Down *resource.Quantity `json:"down,omitempty"`
}

// EditState is how far one part of an Edit has come.
type EditState string

// The states.
const (
	// EditPending has not been written, as far as is known yet.
	EditPending EditState = "Pending"
	EditMade    EditState = "Made"
	// EditFailed was certainly not written.
	EditFailed EditState = "Failed"
	// EditUnknown may have been written, but something else has changed since, so that cannot be told.
	EditUnknown EditState = "Unknown"
)

// EditsIn counts the parts of an Edit that are in a state.
func (s *OperationStatus) EditsIn(state EditState) (count int) {
	for _, part := range s.Edits {
		if part == state {
			count++
		}
	}
	return count
}

// Subjects gives what each part is about.
func (e *Edit) Subjects() []ObjectRef {
	if len(e.Objects) > 0 {
		return e.Objects
	}
	silences := e.Silences
	if len(silences) == 0 {
		silences = e.EndedSilences
	}
	subjects := slices.Repeat([]ObjectRef{e.Scope.Ref()}, e.Parts())
	for i := range silences {
		subjects[i] = silences[i].Scope.Ref()
	}
	return subjects
}
