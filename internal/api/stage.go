package api

import (
	"slices"
)

// Stage says where one target of an Operation stands. It is derived, and never stored.
type Stage int

// The stages.
const (
	// StagePending has not been written to, as far as is known yet.
	StagePending Stage = iota
	// StageFailed was certainly not written to.
	StageFailed
	// StageUnknown may have been written to, but something else has changed it since, so that cannot be told.
	StageUnknown
	// StageRequested was written to, and the cluster does not show the effect yet.
	StageRequested
	// StageStalled has been StageRequested for longer than is normal.
	StageStalled
	// StageDraining is held, but Pods or Jobs may still run.
	StageDraining
	// StageStarting is held or resumed, but some of its Pods are not seen to be ready.
	StageStarting
	// StageHolding was seen to be held.
	StageHolding
	// StageResumed has only ended holds, and the cluster was seen to do what the rest of the set asks.
	StageResumed
	// StageDrifted is still paused, but its hold or its count was changed outside kedabot.
	StageDrifted
	// StageOverridden is in the set, and other holds decide.
	StageOverridden
	// StageEnded was overtaken by a later change, or deleted.
	StageEnded
)

// Stage derives the stage of one target of an Operation that has started.
func (o *Operation) Stage(index int) Stage {
	switch result := &o.Status.Results[index]; {
	case result.State == StatePending:
		return StagePending
	case result.State == StateFailed && result.Failure != nil && result.Failure.Unclear:
		return StageUnknown
	case result.State == StateFailed:
		return StageFailed
	case result.Ending != nil:
		return StageEnded
	case result.Drift != nil:
		return StageDrifted
	case result.Overridden:
		return StageOverridden
	case result.State == StateStalled:
		return StageStalled
	case result.State != StateConfirmed:
		return StageRequested
	case result.Pods.Short(), o.Spec.Targets[index].Hold.WarmsUp() && result.Pods != nil && result.Pods.Unknown != "":
		return StageStarting
	case o.Spec.Targets[index].Hold == nil:
		return StageResumed
	case result.Drain != nil && !result.Drain.Done:
		return StageDraining
	}
	return StageHolding
}

// InForce reports whether the change has been made, and nothing has ended it.
func (s Stage) InForce() bool {
	switch s {
	case StageRequested, StageStalled, StageDraining, StageStarting, StageHolding, StageResumed, StageDrifted, StageOverridden:
		return true
	case StagePending, StageFailed, StageUnknown, StageEnded:
	}
	return false
}

// In lists the indexes of the targets that are at any of the stages.
func (o *Operation) In(stages ...Stage) []int {
	var indexes []int
	for i := range o.Status.Results {
		if slices.Contains(stages, o.Stage(i)) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// Has reports whether any target is at one of the stages.
func (o *Operation) Has(stages ...Stage) bool { return len(o.In(stages...)) > 0 }

// ResultFor returns the result for an object. It is nil if o is nil, has not started, or is not about that object.
func (o *Operation) ResultFor(object ObjectRef) *Result {
	if o == nil {
		return nil
	}
	if i := o.IndexOf(object); i >= 0 && i < len(o.Status.Results) {
		return &o.Status.Results[i]
	}
	return nil
}
