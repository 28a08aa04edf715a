package keda

import (
	"strconv"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
)

// awake marks a timed resume in the list of an object's holds. It is no annotation of the object itself.
const awake = "awake"

// Shape is all that differs between kinds of hold.
type Shape struct {
	// Verb is the right that it takes to start one.
	Verb string
	// Name is like "pause at 0", and State like "paused at 0". Sign marks it in a list.
	Name, State, Sign string
	// Start and End are the words on the buttons that do that.
	Start, End string
	// Writes holds its annotations. It counts as confirmed once the cluster does what they ask.
	Writes map[string]string
}

// ShapeOf is the table, for a hold on a ScaledObject or a ScaledJob.
func ShapeOf(kind string, hold api.Hold) Shape {
	pause := func(verb, name, state string, keys ...string) Shape {
		shape := Shape{Verb: verb, Name: name, State: state, Sign: "⏸️", Start: "Pause", End: "Resume", Writes: map[string]string{}}
		for _, key := range keys {
			shape.Writes[key] = "true"
		}
		return shape
	}
	switch hold.Mode {
	case api.ModeCurrent:
		if kind == ScaledJob {
			return pause("pause", "pause", "paused", Paused)
		}
		return pause("freeze", "freeze", "frozen", Paused)
	case api.ModeReplicas:
		count := strconv.Itoa(int(ptr.Deref(hold.Replicas, 0)))
		shape := pause("pause", "pause at "+count, "paused at "+count)
		if shape.Writes[PausedReplicas] = count; hold.WarmUp {
			shape.Name, shape.State, shape.Start = "resume at "+count, "warming up at "+count, "Resume"
		}
		return shape
	case api.ModeScaleIn:
		return pause("freeze", "scale-in pause", "kept from scaling in", PausedScaleIn)
	case api.ModeScaleOut:
		return pause("freeze", "scale-out pause", "kept from scaling out", PausedScaleOut)
	case api.ModeBothDirections:
		return pause("freeze", "scale-in and scale-out pause", "kept from scaling in and out", PausedScaleIn, PausedScaleOut)
	case api.ModeWake:
		return Shape{
			Verb: "resume", Name: "timed resume", State: "autoscaling for a while", Sign: "▶️",
			Start: "Resume", End: "End now", Writes: map[string]string{awake: "true"},
		}
	case api.ModeLimit:
		return Shape{
			Verb: "limit", Name: "limit to " + hold.Limit.Words(), State: "limited to " + hold.Limit.Words(), Sign: "🎚️",
			Start: "Limit", End: "Resume", Writes: map[string]string{Limit: hold.Limit.String()},
		}
	}
	return pause("pause", "hold", "held") // a later release's
}

// AnnotationsFor returns the annotations that ask for a hold, which may be nil.
func AnnotationsFor(hold *api.Hold) map[string]string {
	if hold == nil {
		return map[string]string{}
	}
	annotations := ShapeOf(ScaledObject, *hold).Writes
	if !hold.Limit.IsZero() {
		annotations[Limit] = hold.Limit.String()
	}
	return annotations
}

// HoldOf reads the annotations of a ScaledObject or ScaledJob as KEDA does. A pause comes before a limit. It is nil if there is neither.
func HoldOf(kind string, annotations map[string]string) *api.Hold {
	count, hasCount, usable := PausedCount(annotations)
	in, out := SwitchedOn(annotations, PausedScaleIn), SwitchedOn(annotations, PausedScaleOut)
	switch limit := LimitOf(annotations); {
	case annotations[awake] != "" && !IsPaused(kind, annotations):
		return &api.Hold{Mode: api.ModeWake}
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

// SampleHolds has one hold of each shape.
func SampleHolds() []api.Hold {
	return []api.Hold{
		{Mode: api.ModeReplicas, Replicas: new(int32(0))}, {Mode: api.ModeReplicas, Replicas: new(int32(3)), WarmUp: true},
		{Mode: api.ModeCurrent}, {Mode: api.ModeScaleIn}, {Mode: api.ModeScaleOut}, {Mode: api.ModeBothDirections}, {Mode: api.ModeWake},
		{Mode: api.ModeLimit, Limit: api.Bounds{Min: new(int32(2)), Max: new(int32(9))}},
	}
}
