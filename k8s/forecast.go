package k8s

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

// Forecast is what would follow from changing an object's hold.
type Forecast struct {
	// Write holds the annotations that make KEDA act on the new hold.
	Write map[string]string
	// Max is the object's maxReplicaCount afterwards.
	Max int32
	// DropsToZero is true if a running workload would go straight to zero unless a trigger is active just then.
	DropsToZero bool
	// GoesIdle is true if that would follow from a resume, at whatever count.
	GoesIdle bool
	// DeletesJobs names the running Jobs that KEDA would delete.
	DeletesJobs []string
	// Unprovable is true if KEDA already claims a pause that is not there, and nothing else could show a new one.
	Unprovable bool
	// Contested says which tool may undo the change, and what to do about that.
	Contested string
	// Impossible says why this release of KEDA would ignore the change.
	Impossible string
}

// Forecast predicts the change to next, or to no hold, under a release of KEDA.
// An unknown release is taken to be the newest.
func (o *Observation) Forecast(next *api.Hold, version keda.Version, now time.Time) Forecast {
	after := o.Scaler.Under(next.Bounds())
	forecast := Forecast{
		Write:       keda.AnnotationsFor(next),
		Max:         after.Max(),
		DropsToZero: o.dropsToZero(next, now),
		GoesIdle:    after.Floor() == 0 && o.idle(now),
		Impossible:  o.impossible(next, version),
		Contested:   o.contested(next),
	}
	// KEDA acts only when a value changes, so the same count alone would not undo a manual scale.
	if _, nudged := o.Annotations[keda.Paused]; next.Is(api.ModeReplicas) && o.Hold != nil && !nudged &&
		ptr.Equal(next.Replicas, o.Hold.Replicas) && o.Replicas != nil && *o.Replicas != *next.Replicas {
		forecast.Write[keda.Paused] = "true"
	}
	if o.Scaler.Kind == keda.ScaledJob {
		forecast.Unprovable = next.Stops() && !o.Hold.Pauses() && o.Scaler.Is(keda.ConditionPaused)
		if !next.Pauses() && !o.Scaler.KeepsJobs() {
			forecast.DeletesJobs = o.outdatedJobs
			// New bounds make a new generation, and every running Job is of an older one.
			if version.ResumeDeletesAllJobs() || len(after.Bounds().Differing(o.Scaler.Bounds())) > 0 {
				forecast.DeletesJobs = o.Running.Jobs
			}
		}
	}
	return forecast
}

func (o *Observation) dropsToZero(next *api.Hold, now time.Time) bool {
	keepsUp := func(hold *api.Hold, limit api.Bounds) bool {
		scaleIn, _ := hold.Directions()
		return hold.Stops() || scaleIn || o.Scaler.Under(limit).Floor() > 0
	}
	return keepsUp(o.Hold, o.Scaler.Limit()) && !keepsUp(next, next.Bounds()) && o.Replicas != nil && *o.Replicas > 0 && o.idle(now)
}

// idle reports whether KEDA would go to its floor at once, unless a trigger is active just then.
func (o *Observation) idle(now time.Time) bool {
	// Under a one-way pause or a limit, KEDA keeps polling. Under a full pause, Active dates from before it, and the cooldown runs on.
	active := !o.Hold.Stops() && o.Scaler.Is(keda.ConditionActive)
	return o.Scaler.CanGoIdle() && !active && !o.Scaler.CooldownEnds().After(now)
}

func (o *Observation) impossible(next *api.Hold, version keda.Version) string {
	oneWay := func(hold *api.Hold) bool { return hold.Pauses() && !hold.Stops() }
	switch {
	case oneWay(next) && !version.HoldsOneDirection():
		return "Holding one direction needs KEDA 2.18 or later, and this cluster runs " + version.String() + ". Freeze it instead."
	case next.Is(api.ModeCurrent) && oneWay(o.Hold) && version.IgnoresFreezeOverOneDirection():
		return "KEDA " + version.String() + " ignores a freeze that replaces a one-way pause. Resume first, then freeze."
	}
	return ""
}

func (o *Observation) contested(next *api.Hold) string {
	switch tool, name := o.Scaler.PauseTool(); {
	case !next.Pauses() && !o.Hold.Pauses(): // no pause annotation changes
	case tool == keda.Git:
		return "Git owns its pause annotation (" + name +
			"), so the next sync can undo this. Remove the annotation from Git, or make the change there."
	case next == nil && o.Manager != name:
		return ""
	case tool == keda.Flagger:
		return "Flagger sets and removes its pause annotation, and can undo this. Set spec.suspend on its Canary meanwhile."
	case tool == keda.Downscaler:
		return "Its pause annotation is rewritten on a schedule by " + name +
			`, which can undo this. Annotate it with downscaler/exclude: "true" meanwhile.`
	case tool == keda.OtherController:
		return "The controller " + name + " owns its pause annotation, and can undo this. Make the change through that controller."
	}
	if owner := metav1.GetControllerOf(o.Scaler); owner != nil && next != nil {
		return "It belongs to the " + owner.Kind + " " + owner.Name + ", whose controller can replace it, and this hold with it."
	}
	return ""
}
