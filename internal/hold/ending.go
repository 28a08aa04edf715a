package hold

import (
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/k8s"
)

// ending is how one Operation's pause of an object has ended. record is nil if it had none.
type ending struct {
	operation string
	object    api.ObjectRef
	record    *api.Pause
	how       api.Ending
}

// endingBy is what a change does to the pause that it finds.
func endingBy(op *api.Operation, target *api.Target) api.Ending {
	kind := intent.Of(op).Kind
	how := api.Ending{
		Cause: api.CauseReplaced, At: *op.Status.StartedAt, Operation: op.Name, By: &op.Spec.By, Automatic: kind.Rules().Unattended,
	}
	switch {
	case target.Hold == nil || op.Spec.Action == api.ActionResume:
		how.Cause = api.CauseResumed
	case kind == intent.HoldAgain, kind == intent.ChangeHold:
		how.Cause = api.CauseContinued
	case target.Ends != nil && (Returning(op.FirstTerms(target), target.Earlier) != nil || CoversLimit(target)):
		how.Cause = api.CauseCovered
	}
	return how
}

// endingOutside is for a pause that none of our requests has ended. seen is nil if the object is gone.
// A request of ours notes its ending before it stops being busy with the object, and the first ending that is noted stands.
func endingOutside(hold *api.Hold, seen *k8s.Observation) api.Ending {
	if seen == nil {
		return api.Ending{Cause: api.CauseDeleted, At: metav1.Now()}
	}
	how := api.Ending{Cause: api.CauseOutside, At: metav1.Now(), Manager: outsider(seen.Manager)}
	if hold.Limits() {
		how.Bounds = boundsOf(seen.Scaler)
	}
	return how
}

// ender closes pauses.
type ender struct {
	records *records
	journal *journal.Journal
}

// end notes how each pause has ended in the Operation that made it, and only then deletes its record.
func (e *ender) end(ctx context.Context, endings ...ending) error {
	byOperation := map[string][]ending{}
	for _, one := range endings {
		byOperation[one.operation] = append(byOperation[one.operation], one)
	}
	names := slices.Collect(maps.Keys(byOperation))
	err := parallel.Each(len(names), func(n int) error {
		return e.journal.UpdateNamed(ctx, names[n], func(op *api.Operation) {
			for _, one := range byOperation[op.Name] {
				if result := op.ResultFor(one.object); result != nil && result.Ending == nil {
					result.Ending, result.Drift = &one.how, nil
					copyTerms(op, one.record)
				}
			}
		})
	})
	if err != nil {
		return err
	}
	return parallel.Each(len(endings), func(i int) error {
		if endings[i].record == nil {
			return nil
		}
		return e.records.Delete(ctx, endings[i].record)
	})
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
