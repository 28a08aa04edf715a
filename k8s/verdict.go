package k8s

import (
	"fmt"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

// Verdict says whether the cluster does what an object's annotations ask. With no Problems, it does.
type Verdict struct {
	Problems []string
	// Notes are oddities that do not stand in the way.
	Notes []string
}

// Verdict compares the Paused condition, the workload's scale and the HPA with the annotations.
// No one of them is enough: the condition outlives the request that it describes.
func (o *Observation) Verdict() Verdict {
	var verdict Verdict
	switch paused := o.Scaler.Is(keda.ConditionPaused); {
	case o.Hold.Pauses() && !paused:
		verdict.Problems = append(verdict.Problems, "KEDA does not report it as paused. Is its operator running, and watching this namespace?")
	case !o.Hold.Pauses() && paused:
		verdict.Notes = append(verdict.Notes, "KEDA's Paused condition still says True. KEDA often leaves it stale after a resume.")
	}
	if o.Scaler.Kind == keda.ScaledObject {
		verdict.Problems = append(verdict.Problems, o.workloadProblems()...)
		verdict.Problems = append(verdict.Problems, o.hpaProblems()...)
		o.judgeRivals(&verdict)
	}
	if o.Scaler.Kind == keda.ScaledJob && o.Hold.Is(api.ModeLimit) {
		verdict.Notes = append(verdict.Notes, "A ScaledJob has no HPA to show its maximum, so I have seen only that it is stored.")
	}
	if keda.OwnedNeedlessly(o.Scaler) {
		verdict.Notes = append(verdict.Notes, "kedabot is still the field manager of a part of its spec, so a server-side apply "+
			"that changes that part needs --force-conflicts.")
	}
	if o.StrayJob != "" {
		verdict.Problems = append(verdict.Problems, "KEDA has started the Job "+o.StrayJob+" since it was paused. Resume it, and pause it again.")
	}
	if o.NotReady != "" {
		complaint := "KEDA says it is not ready: " + o.NotReady
		// A ScaledJob has no HPA or count to show that it works again.
		if len(verdict.Problems) > 0 || o.Scaler.Kind == keda.ScaledJob && !o.Hold.Pauses() {
			verdict.Problems = append(verdict.Problems, complaint)
		} else {
			verdict.Notes = append(verdict.Notes, complaint)
		}
	}
	return verdict
}

func (o *Observation) workloadProblems() []string {
	target := o.Scaler.Target()
	workload := target.Kind + " " + target.Name
	switch {
	case o.Missing != "":
		return []string{o.Missing}
	case o.Replicas == nil:
		return []string{fmt.Sprintf("The replica count of %s cannot be read: %v", workload, o.scaleErr)}
	case o.Hold.Is(api.ModeReplicas) && *o.Replicas != *o.Hold.Replicas:
		return []string{fmt.Sprintf("%s is at %d, not %d.", workload, *o.Replicas, *o.Hold.Replicas)}
	case !o.Hold.Pauses() && *o.Replicas > o.Scaler.Max():
		return []string{fmt.Sprintf("%s is at %d, above its maximum of %d.", workload, *o.Replicas, o.Scaler.Max())}
	case !o.Hold.Pauses() && *o.Replicas < o.minimum():
		return []string{fmt.Sprintf("%s is at %d, below its minimum of %d.", workload, *o.Replicas, o.minimum())}
	}
	return nil
}

func (o *Observation) minimum() int32 {
	if o.Scaler.Is(keda.ConditionActive) {
		return o.Scaler.Min()
	}
	return o.Scaler.Floor()
}

func (o *Observation) hpaProblems() []string {
	switch {
	case o.HPAErr != nil:
		return []string{fmt.Sprintf("The HPAs cannot be read: %v", o.HPAErr)}
	case o.Hold.Stops() && o.HPA != nil && !o.hpaPinned():
		return []string{fmt.Sprintf("KEDA's HPA %s is still there, and can still scale it.", o.HPA.Name)}
	case o.Hold.Stops():
		return nil
	case o.HPA == nil:
		return []string{fmt.Sprintf("KEDA has not created its HPA %s.", o.Scaler.HPAName())}
	}
	var problems []string
	low, high := ptr.Deref(o.HPA.Spec.MinReplicas, 1), o.HPA.Spec.MaxReplicas
	switch {
	case low == max(o.Scaler.Min(), 1) && high == o.Scaler.Max():
	case low == high:
		problems = append(problems, fmt.Sprintf("The HPA %s is still pinned at %d.", o.HPA.Name, low))
	default:
		problems = append(problems, fmt.Sprintf("The HPA %s still scales between %d and %d.", o.HPA.Name, low, high))
	}
	heldIn, heldOut := o.Hold.Directions()
	specIn, specOut := keda.Disabled(o.Scaler.Spec.Advanced.HPA.Behavior)
	liveIn, liveOut := keda.Disabled(o.HPA.Spec.Behavior)
	compare := func(direction string, want, got bool) {
		switch {
		case want && !got:
			problems = append(problems, fmt.Sprintf("The HPA %s can still scale %s.", o.HPA.Name, direction))
		case got && !want:
			problems = append(problems, fmt.Sprintf("The HPA %s still may not scale %s.", o.HPA.Name, direction))
		}
	}
	compare("in", heldIn || specIn, liveIn)
	compare("out", heldOut || specOut, liveOut)
	return problems
}

// hpaPinned recognises how KEDA before 2.20 holds a count: by an HPA that has no room to move. Under a freeze, such an HPA
// means that KEDA's loop still runs, and that loop ignores the freeze.
func (o *Observation) hpaPinned() bool {
	pin := max(ptr.Deref(o.Hold.Replicas, 0), 1)
	return o.Hold.Is(api.ModeReplicas) && ptr.Deref(o.HPA.Spec.MinReplicas, 1) == pin && o.HPA.Spec.MaxReplicas == pin
}

func (o *Observation) judgeRivals(verdict *Verdict) {
	// An HPA never scales a workload up from zero.
	harmless := o.Hold == nil || o.Hold.Stops() && o.Replicas != nil && *o.Replicas == 0
	for _, name := range o.rivals {
		if harmless {
			verdict.Notes = append(verdict.Notes, fmt.Sprintf("The HPA %s also targets this workload, and is not KEDA's.", name))
		} else {
			verdict.Problems = append(verdict.Problems,
				fmt.Sprintf("The HPA %s is not KEDA's, and can still scale this workload. Delete it to make the pause hold.", name))
		}
	}
}

// QuotesKEDA reports whether a problem or a note of the Verdict is KEDA's own complaint.
func (o *Observation) QuotesKEDA(note string) bool {
	return o.NotReady != "" && strings.HasSuffix(note, o.NotReady)
}
