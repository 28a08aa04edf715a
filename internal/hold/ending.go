package hold

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/k8s"
)

// endingBy is what a change does to the pause that it finds.
func endingBy(op *api.Operation, target *api.Target) api.Ending {
	kind := intent.Of(op).Kind
	how := api.Ending{
		Cause: api.CauseReplaced, At: *op.Status.StartedAt, Operation: op.Name, By: &op.Spec.By, Automatic: kind.Rules().Unattended,
	}
	switch {
	case target.Hold == nil || op.Spec.Action == api.ActionResume:
		how.Cause = api.CauseResumed
		how.StillHeld = target.Ends != nil && target.Hold == nil && target.Effect().Rows()&target.Ends.Hold.Rows() != 0
	case kind == intent.HoldAgain, kind == intent.ChangeHold:
		how.Cause = api.CauseContinued
	}
	return how
}

// endingOutside is for a pause that none of our requests has ended. seen is nil if the object is gone.
// A request of ours notes its ending before it stops being busy with the object, and the first ending that is noted stands.
func endingOutside(hold *api.Hold, seen *k8s.Observation) api.Ending {
	if seen == nil {
		return api.Ending{Cause: api.CauseDeleted, At: metav1.Now()}
	}
	how := api.Ending{Cause: api.CauseOutside, At: metav1.Now(), Manager: outsider(seen.Scaler.PauseWriter().Manager)}
	how.StillHeld = hold.Pauses() && seen.Hold.Pauses()
	if hold.Limits() {
		how.Bounds, how.Manager = boundsOf(seen.Scaler), seen.Scaler.LimitWriter()
	}
	return how
}

// copyTerms lets the messages of op show an extension or a take-over. record may be nil.
func copyTerms(op *api.Operation, record *api.Pause) {
	if record == nil {
		return
	}
	if i := op.IndexOf(record.Spec.Object); i >= 0 && !op.Terms(i).Same(record.Spec.Terms) {
		op.Status.Results[i].Terms = record.Spec.Terms.DeepCopy()
	}
}
