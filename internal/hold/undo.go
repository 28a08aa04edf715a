package hold

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/change/request"
)

// HoldAgain renews, for their owners, those of the pauses shown that were disturbed or lifted outside kedabot.
func (b *Buttons) HoldAgain(ctx context.Context, from request.Origin, click Click) (request.Origin, intent.Intent, error) {
	made, err := b.journal.Get(ctx, click.Operation)
	if made == nil || made.Status.StartedAt == nil {
		return from, intent.Intent{}, cmp.Or(err, ErrOver)
	}
	again := intent.Intent{Kind: intent.HoldAgain, Of: []string{made.Name}}
	holding, changedSince := false, b.journal.ChangedSince(made.Started())
	for i, result := range made.Status.Results {
		target, stage := &made.Spec.Targets[i], made.Stage(i)
		if !intent.MakesPause(target) || !made.Terms(i).Owned() || len(click.Shown.Members) > 0 && !slices.Contains(click.Shown.Members, i) {
			continue
		}
		lifted := stage == api.StageEnded && result.Ending.Cause == api.CauseOutside && !changedSince[target.Object]
		if !lifted && stage != api.StageDrifted {
			holding = holding || stage.InForce()
			continue
		}
		hold := target.Hold
		// A freeze would hold whatever count it has been moved to.
		if hold.Mode == api.ModeCurrent && result.State == api.StateConfirmed && result.Replicas != nil {
			hold = &api.Hold{Mode: api.ModeReplicas, Replicas: result.Replicas}
		}
		terms := made.Terms(i)
		if hold.WarmUp { // only a resume hands back, so this is a plain pause at that count
			hold = &api.Hold{Mode: api.ModeReplicas, Replicas: hold.Replicas}
		}
		again.Targets = append(again.Targets, api.Target{Object: target.Object, Hold: hold, Terms: &terms})
	}
	switch {
	case len(again.Targets) == 0 && holding:
		return from, again, refusal.Needless("It is holding again already, so I changed nothing.")
	case len(again.Targets) == 0:
		return from, again, ErrOver
	}
	return carryOn(ctx, from, made, again, again.Targets[0].Terms.Owner.Channel)
}

// Undo reverses what one batch has changed, where nobody has changed it since.
func (b *Buttons) Undo(ctx context.Context, from request.Origin, operation string) (request.Origin, intent.Intent, error) {
	made, err := b.journal.Get(ctx, operation)
	if made == nil || made.Status.StartedAt == nil {
		return from, intent.Intent{}, cmp.Or(err, ErrOver)
	}
	if made.Spec.Action == api.ActionResume {
		return b.undoResume(ctx, from, made)
	}
	undo := intent.Intent{Kind: intent.Undo, Of: b.journal.Lineage(operation), Batch: true}
	for _, name := range undo.Of {
		records, err := b.records.of(ctx, name)
		if err != nil {
			return from, undo, err
		}
		maker := made
		if name != operation {
			maker = b.journal.Cached(name)
		}
		for _, record := range records {
			object, own := record.Spec.Object, made.IndexOf(record.Spec.Object)
			if own < 0 {
				continue
			}
			if why := changedSince(record, made, maker, from.Caller.User); why != "" {
				undo.Skipped = append(undo.Skipped, api.Skip{Object: object, Why: api.SkipOther, Detail: why})
				continue
			}
			// What was there before the batch comes back, and not what one of its buttons has replaced.
			undo.Targets = append(undo.Targets, b.beforeBatch(made, &made.Spec.Targets[own]))
		}
	}
	if len(undo.Targets)+len(undo.Skipped) == 0 {
		return from, undo, ErrOver
	}
	return carryOn(ctx, from, made, undo, made.Spec.By.Channel)
}

// beforeBatch is the target that puts back the hold that a batch has replaced on one object, if any. A hold that was overdue then
// was still holding, and only one that would have ended by itself since is left out.
func (b *Buttons) beforeBatch(batch *api.Operation, changed *api.Target) api.Target {
	target, was := api.Target{Object: changed.Object}, changed.Ends.DeepCopy()
	if was == nil || !was.Owned() || madeBy(b.records.cached(changed.Object), was.Operation) != nil ||
		was.AutoResume != "" && was.Overdue(time.Now()) && !was.Overdue(batch.Started()) {
		return target
	}
	was.Hold.WarmUp = false
	target.Hold, target.Terms = &was.Hold, &was.Terms
	if was.Hold.Pauses() && was.Hold.Replicas == nil {
		target.Count = changed.Replicas
	}
	return target
}

// renewed gives a pause that is put back after its deadline a new length, and a reminder in place of an automatic resume.
func renewed(terms api.Terms, length time.Duration) api.Terms {
	if terms.Overdue(time.Now()) {
		terms.For, terms.Window = &metav1.Duration{Duration: length}, ""
		if terms.AutoResume != api.AutoResumeBack { // without its end, a timed resume would defeat the pause under it
			terms.AutoResume = ""
		}
	}
	return terms.From(time.Now())
}

// changedSince says why an undo of a batch must leave a pause alone, if so. maker, which may be nil, made the pause: it is the
// batch itself, or a request that one of its buttons made. Whoever has taken a pause over may undo it.
func changedSince(record *api.Pause, batch, maker *api.Operation, user string) string {
	spec := &record.Spec
	first := batch.FirstTerms(&batch.Spec.Targets[batch.IndexOf(spec.Object)])
	switch result := maker.ResultFor(spec.Object); {
	case spec.Owner.User != first.Owner.User && spec.Owner.User != user:
		return cmp.Or(spec.Owner.Name, spec.Owner.User) + " has taken it over since"
	case !spec.Until.Equal(first.Until):
		return "its deadline has been moved since, so resume it by name"
	case result != nil && result.Drift != nil:
		return "it has been changed outside kedabot since"
	}
	return ""
}

// undoResume puts back the pauses that a resume ended, with all of their terms.
func (b *Buttons) undoResume(ctx context.Context, from request.Origin, resume *api.Operation) (request.Origin, intent.Intent, error) {
	undo := intent.Intent{Kind: intent.UndoResume, Batch: true}
	changedSince := b.journal.ChangedSince(resume.Started())
	for i, target := range resume.Spec.Targets {
		ends := target.Ends
		if target.Hold != nil || ends == nil || !resume.Status.Results[i].Written() {
			continue
		}
		if !ends.Owned() || changedSince[target.Object] {
			why := "it has been changed since"
			if !ends.Owned() {
				why = "its pause was made outside kedabot"
			}
			undo.Skipped = append(undo.Skipped, api.Skip{Object: target.Object, Why: api.SkipOther, Detail: why})
			continue
		}
		terms := ends.Terms
		// An older record of a resume does not hold whom else to remind, and that of the pause does.
		if paused := b.journal.Cached(ends.Operation); terms.Notify == nil && paused.ResultFor(target.Object) != nil {
			terms.Notify = paused.Terms(paused.IndexOf(target.Object)).Notify
		}
		hold := ends.Hold
		hold.WarmUp = false
		undo.Targets = append(undo.Targets, api.Target{Object: target.Object, Hold: &hold, Terms: &terms})
	}
	if len(undo.Targets) == 0 {
		return from, undo, refusal.New("They have all been changed since, so there is nothing to undo.")
	}
	return carryOn(ctx, from, resume, undo, resume.Spec.By.Channel)
}

// carryOn gives a click the rights of a channel, and sees that no pause which it puts back ends by itself at once.
func carryOn(ctx context.Context, from request.Origin, made *api.Operation, wanted intent.Intent, channel string) (
	request.Origin, intent.Intent, error,
) {
	from, err := withRightsOf(ctx, from, made, channel)
	if err != nil {
		return from, wanted, err
	}
	for _, target := range wanted.Targets {
		switch {
		case target.Terms == nil:
		case wanted.Kind == intent.Undo && target.Terms.Overdue(time.Now()):
			target.Terms.AutoResume, target.Terms.Window = "", "" // it is overdue as it was, and its owner is reminded again
		default:
			*target.Terms = renewed(*target.Terms, from.Caller.DefaultLength())
		}
	}
	return from, wanted, nil
}
