package k8s

import (
	"strconv"

	"github.com/kedabot/kedabot/internal/keda"
)

// Mode is what a hold keeps still.
type Mode string

// The modes. A ScaledJob has only ModeCurrent, which stops it starting Jobs, and ModeLimit.
const (
	ModeNone           Mode = ""
	ModeCurrent        Mode = "current"
	ModeReplicas       Mode = "replicas"
	ModeScaleIn        Mode = "scale-in"
	ModeScaleOut       Mode = "scale-out"
	ModeBothDirections Mode = "both-directions"
	// ModeLimit is no pause: the workload autoscales within other bounds.
	ModeLimit Mode = "limit"
)

// Hold is one way of pausing. The zero value is no pause.
type Hold struct {
	Mode Mode
	// Replicas counts in ModeReplicas only.
	Replicas int32
	// Limit counts in ModeLimit only: "min=20", "max=30" or "min=20, max=30".
	Limit string
}

// HoldOf reads the annotations of a ScaledObject or ScaledJob as KEDA does. A pause comes before a limit.
func HoldOf(kind string, annotations map[string]string) Hold {
	paused := keda.SwitchedOn(annotations, keda.Paused)
	count, hasCount, usable := keda.PausedCount(annotations)
	in, out := keda.SwitchedOn(annotations, keda.PausedScaleIn), keda.SwitchedOn(annotations, keda.PausedScaleOut)
	switch limit := keda.ParseBounds(annotations[keda.Limit]); {
	case !keda.IsPaused(kind, annotations) && !limit.IsZero():
		return Hold{Mode: ModeLimit, Limit: limit.String()}
	case !keda.IsPaused(kind, annotations):
		return Hold{}
	case kind == keda.ScaledObject && usable:
		return Hold{Mode: ModeReplicas, Replicas: count}
	case paused || hasCount:
		return Hold{Mode: ModeCurrent}
	case in && out:
		return Hold{Mode: ModeBothDirections}
	case in:
		return Hold{Mode: ModeScaleIn}
	}
	return Hold{Mode: ModeScaleOut}
}

// Annotations returns the annotations that ask KEDA for this hold.
func (h Hold) Annotations() map[string]string {
	annotations := map[string]string{}
	in, out := h.directions()
	switch h.Mode {
	case ModeCurrent:
		annotations[keda.Paused] = "true"
	case ModeReplicas:
		annotations[keda.PausedReplicas] = strconv.Itoa(int(h.Replicas))
	case ModeLimit:
		annotations[keda.Limit] = h.Limit
	case ModeNone, ModeScaleIn, ModeScaleOut, ModeBothDirections:
	}
	if in {
		annotations[keda.PausedScaleIn] = "true"
	}
	if out {
		annotations[keda.PausedScaleOut] = "true"
	}
	return annotations
}

// pauses is false for a limit, and for no hold.
func (h Hold) pauses() bool { return h.Mode != ModeNone && h.Mode != ModeLimit }

// full reports whether the hold stops KEDA altogether.
func (h Hold) full() bool { return h.Mode == ModeCurrent || h.Mode == ModeReplicas }

func (h Hold) directions() (scaleIn, scaleOut bool) {
	both := h.Mode == ModeBothDirections
	return both || h.Mode == ModeScaleIn, both || h.Mode == ModeScaleOut
}
