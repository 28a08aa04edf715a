package journal

import (
	"context"
	"slices"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
)

// Applying returns, live, the requests that have yet to settle their write to an object.
func (j *Journal) Applying(ctx context.Context, object api.ObjectRef) ([]*api.Operation, error) {
	applying, _, err := j.store.List(ctx, api.LabelApplying)
	return slices.DeleteFunc(applying, func(op *api.Operation) bool { return !pendingOn(op, object) }), err
}

// SeemsBusy reports whether the cache shows a request that has yet to settle its write to an object.
func (j *Journal) SeemsBusy(object api.ObjectRef) bool {
	return slices.ContainsFunc(j.store.Cache.With(api.LabelApplying), func(op *api.Operation) bool { return pendingOn(op, object) })
}

// Busy is SeemsBusy, but its "no" is live.
func (j *Journal) Busy(ctx context.Context, object api.ObjectRef) (bool, error) {
	if j.SeemsBusy(object) {
		return true, nil
	}
	applying, err := j.Applying(ctx, object)
	return len(applying) > 0, err
}

func pendingOn(op *api.Operation, object api.ObjectRef) bool {
	result := op.ResultFor(object)
	return result != nil && result.State == api.StatePending
}

// Lineage lists an Operation, and then each one whose pauses have taken the place of its own through a button, however often.
func (j *Journal) Lineage(name string) []string {
	lineage := []string{name}
	for i := 0; i < len(lineage); i++ {
		for _, op := range j.store.Cache.All() {
			if continues(op) == lineage[i] && op.Status.StartedAt != nil && !slices.Contains(lineage, op.Name) {
				lineage = append(lineage, op.Name)
			}
		}
	}
	return lineage
}

// ChangedSince returns the objects that a person has paused or resumed through the bot after that time.
func (j *Journal) ChangedSince(since time.Time) map[api.ObjectRef]bool {
	changed := map[api.ObjectRef]bool{}
	for _, op := range j.store.Cache.All() {
		if !op.Started().After(since) || intent.Of(op).Kind.Rules().Unattended {
			continue
		}
		for i, result := range op.Status.Results {
			if result.Written() {
				changed[op.Spec.Targets[i].Object] = true
			}
		}
	}
	return changed
}

// Found reports whether a later request has found a pause with the terms that an amendment of op was to give it.
// That proves the amendment, even if the later one has put the old terms back.
func (j *Journal) Found(op *api.Operation, amendment *api.Amendment) bool {
	found := func(later api.Amendment) bool {
		return later.Object == amendment.Object && later.Pause.Operation == amendment.Pause.Operation && later.Pause.Same(amendment.Terms)
	}
	return slices.ContainsFunc(j.store.Cache.All(), func(other *api.Operation) bool {
		return other.Spec.Edit != nil && !other.Started().Before(op.Started()) && slices.ContainsFunc(other.Spec.Edit.Amendments, found)
	})
}

// JustChanged reports whether a request has written to an object within the last few seconds.
func (j *Journal) JustChanged(object api.ObjectRef) bool {
	const within = 4 * time.Second
	return slices.ContainsFunc(j.store.Cache.All(), func(op *api.Operation) bool {
		if time.Since(op.Started()) > 2*ApplyWithin || intent.Of(op).Kind == intent.Follow {
			return false
		}
		result := op.ResultFor(object)
		return result != nil && result.Written() && time.Since(result.WrittenAt.Time) < within
	})
}

// Maker names the latest Operation that has put such a hold on an object, with that owner and deadline, if there is one.
func (j *Journal) Maker(object api.ObjectRef, hold *api.Hold, terms api.Terms) (name string) {
	var latest time.Time
	for _, op := range j.store.Cache.All() {
		i := op.IndexOf(object)
		if op.ResultFor(object) != nil && op.Spec.Targets[i].Hold.Same(hold) && op.Terms(i).Key() == terms.Key() && op.Started().After(latest) {
			name, latest = op.Name, op.Started()
		}
	}
	return name
}
