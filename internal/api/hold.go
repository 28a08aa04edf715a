package api

import (
	"slices"

	"k8s.io/utils/ptr"
)

// Mode is what a hold keeps still.
// +kubebuilder:validation:Enum=current;replicas;scale-in;scale-out;both-directions;limit;wake
type Mode string

// The modes. Kedabot never writes ModeBothDirections, but may find it.
const (
	ModeCurrent        Mode = "current"
	ModeReplicas       Mode = "replicas"
	ModeScaleIn        Mode = "scale-in"
	ModeScaleOut       Mode = "scale-out"
	ModeBothDirections Mode = "both-directions"
	ModeLimit          Mode = "limit"
	// ModeWake lets a paused object autoscale, by overriding its pauses with no annotation.
	ModeWake Mode = "wake"
)

// Hold is a pause of some kind, or a limit.
type Hold struct {
	Mode Mode `json:"mode"`
	// Replicas is set in mode "replicas" only.
	// +kubebuilder:validation:Minimum=0
	Replicas *int32 `json:"replicas,omitempty"`
	// Limit is set in mode "limit", and beside any mode where a Hold stands for a whole set.
	// +optional
	Limit Bounds `json:"limit,omitzero"`
	// WarmUp is true for the count of a resume, which is held only until its Pods are ready.
	WarmUp bool `json:"warmUp,omitempty"`
}

// Same compares two holds, which may be nil, by what they write.
func (h *Hold) Same(other *Hold) bool {
	if h == nil || other == nil {
		return h == other
	}
	return h.Mode == other.Mode && ptr.Equal(h.Replicas, other.Replicas) && len(h.Limit.Differing(other.Limit)) == 0
}

// Is reports whether a hold, which may be nil, has one of the modes.
func (h *Hold) Is(modes ...Mode) bool { return h != nil && slices.Contains(modes, h.Mode) }

// Pauses is false for a limit, and for no hold.
func (h *Hold) Pauses() bool { return h != nil && h.Mode != ModeLimit }

// Stops reports whether a hold, which may be nil, stops KEDA altogether.
func (h *Hold) Stops() bool { return h.Is(ModeCurrent, ModeReplicas) }

// Directions says in which of them a one-way pause stops scaling.
func (h *Hold) Directions() (in, out bool) {
	return h.Is(ModeScaleIn, ModeBothDirections), h.Is(ModeScaleOut, ModeBothDirections)
}

// Bounds are those of a limit, and zero for a pause alone or for no hold.
func (h *Hold) Bounds() Bounds { return ptr.Deref(h, Hold{}).Limit }

// Limits reports whether a hold, which may be nil, is a limit.
func (h *Hold) Limits() bool { return h != nil && h.Mode == ModeLimit }

// WarmsUp reports whether a hold, which may be nil, is the first step of a resume.
func (h *Hold) WarmsUp() bool { return h != nil && h.WarmUp }

// Resumes reports whether a change to a hold, which is nil for none, hands the object back to KEDA, now or after a warm-up.
func (h *Hold) Resumes() bool { return h == nil || h.WarmUp }

// Below reports whether a hold keeps a workload under a count, which may be nil.
func (h *Hold) Below(count *int32) bool {
	return !h.Resumes() && h.Replicas != nil && count != nil && *h.Replicas < *count
}

// Noun is what people call a hold of its kind.
func (h *Hold) Noun() string {
	switch {
	case h.Limits():
		return "limit"
	case h.WarmsUp():
		return "warm-up"
	case h.Is(ModeWake):
		return "timed resume"
	}
	return "pause"
}

// NeedsCount reports whether a hold names a replica count or a direction, which a ScaledJob does not have.
func (h *Hold) NeedsCount() bool {
	in, out := h.Directions()
	return in || out || h.Is(ModeReplicas)
}
