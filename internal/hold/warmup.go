package hold

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

// A resume at a count is a pause at that count, which ends by itself once its Pods are ready. So its records survive a crash as
// those of any pause do.

// warmUpWithin is how long Pods get to become ready before the author is reminded.
const warmUpWithin = 15 * time.Minute

// WarmUp is the hold for a resume at a count, or with nil at the count from before the pause.
func WarmUp(count *int32) *api.Hold {
	return &api.Hold{Mode: api.ModeReplicas, Replicas: count, WarmUp: true}
}

// planWarmUp finds the count. Where the one from before is no higher than what runs, a plain resume does the same.
func planWarmUp(target *api.Target, status *Status) error {
	own, count := status.Seen.Scaler.Under(limitOf(target.Stays)), target.Hold.Replicas
	found, running := target.Ends, ptr.Deref(status.Seen.Replicas, 0)
	switch {
	case len(target.Stays) > 0 && target.Stays[0].Hold.Pauses(): // that pause decides now, and no Pod may start against it
		target.Hold = nil
	case count != nil && *count > own.Max():
		return &ImpossibleError{Why: fmt.Sprintf("%d is above its maxReplicaCount of %d, so its HPA would cut it back at once. "+
			"Resume it `at %[2]d` or less.", *count, own.Max())}
	case count != nil:
	case own.Kind == keda.ScaledJob, !found.Hold.Stops(), found.Hold.Mode == api.ModeCurrent && found.Previous == nil:
		target.Hold = nil
	case found.Previous == nil:
		return &ImpossibleError{Why: "I do not know its count from before the pause. Give one, like `at 3`."}
	case min(*found.Previous, own.Max()) <= running:
		target.Hold = nil
	default:
		target.Hold = WarmUp(new(min(*found.Previous, own.Max())))
	}
	return nil
}

// previousOf is the count from before a run of pauses, as far as its own maximum allows. It is nil if that began outside kedabot.
func previousOf(status *Status) *int32 {
	if found := status.Set.First().Pause; found != nil && holdsCount(status.Object.Kind, &found.Hold) {
		return found.Previous
	}
	if count := status.Seen.Replicas; count != nil {
		return new(min(*count, status.Seen.Scaler.Under(api.Bounds{}).Max()))
	}
	return nil
}

// warm reports whether a warm-up can be handed back. The members of a batch go together, so that they get one message,
// but one that is stuck or late keeps no other waiting. op may be nil.
func warm(op *api.Operation, record *api.Pause, now time.Time) bool {
	if !record.Spec.Hold.WarmUp || op.ResultFor(record.Spec.Object) == nil || op.Stage(op.IndexOf(record.Spec.Object)) != api.StageHolding {
		return false
	}
	for _, i := range op.In(api.StagePending, api.StageRequested, api.StageStarting) {
		if cmp.Or(op.Status.Results[i].Pods, &api.Pods{}).Stuck == "" && !record.Spec.Overdue(now) {
			return false
		}
	}
	return true
}
