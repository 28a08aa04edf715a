package keda

import (
	"strconv"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
)

// HoldOf reads the annotations of a ScaledObject or ScaledJob as KEDA does. A pause comes before a limit. It is nil if there is neither.
func HoldOf(kind string, annotations map[string]string) *api.Hold {
	count, hasCount, usable := PausedCount(annotations)
	in, out := SwitchedOn(annotations, PausedScaleIn), SwitchedOn(annotations, PausedScaleOut)
	switch limit := LimitOf(annotations); {
	case !IsPaused(kind, annotations) && !limit.IsZero():
		return &api.Hold{Mode: api.ModeLimit, Limit: limit}
	case !IsPaused(kind, annotations):
		return nil
	case kind == ScaledObject && usable:
		return &api.Hold{Mode: api.ModeReplicas, Replicas: &count}
	case SwitchedOn(annotations, Paused) || hasCount:
		return &api.Hold{Mode: api.ModeCurrent}
	case in && out:
		return &api.Hold{Mode: api.ModeBothDirections}
	case in:
		return &api.Hold{Mode: api.ModeScaleIn}
	}
	return &api.Hold{Mode: api.ModeScaleOut}
}

// AnnotationsFor returns the annotations that ask for a hold, which may be nil.
func AnnotationsFor(hold *api.Hold) map[string]string {
	annotations := map[string]string{}
	switch {
	case hold.Is(api.ModeCurrent):
		annotations[Paused] = "true"
	case hold.Is(api.ModeReplicas):
		annotations[PausedReplicas] = strconv.Itoa(int(ptr.Deref(hold.Replicas, 0)))
	case hold.Limits():
		annotations[Limit] = hold.Limit.String()
	}
	in, out := hold.Directions()
	if in {
		annotations[PausedScaleIn] = "true"
	}
	if out {
		annotations[PausedScaleOut] = "true"
	}
	return annotations
}
