package hold

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/outbox"
)

// OwnedBy returns someone's pauses, soonest first, in groups that one request has made and that share their terms.
// It reads the records live, so that it shows a change which they have just made.
func (r *Reader) OwnedBy(ctx context.Context, user string) ([][]outbox.Due, error) {
	all, _, err := r.records.List(ctx, "")
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b *api.Pause) int { return cmp.Compare(a.Spec.Object.Path(), b.Spec.Object.Path()) })
	groups := map[string][]outbox.Due{}
	for _, record := range all {
		if record.Spec.Owner.User == user {
			key := record.Spec.Operation + " " + record.Spec.Owner.Channel + " " + record.Spec.Key()
			groups[key] = append(groups[key], r.lastSeen(record))
		}
	}
	deadline := func(group []outbox.Due) int64 {
		if until := group[0].Record.Spec.Until; until != nil {
			return until.Unix()
		}
		return math.MaxInt64
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b []outbox.Due) int {
		return cmp.Or(cmp.Compare(deadline(a), deadline(b)), cmp.Compare(a[0].Record.Spec.Object.Path(), b[0].Record.Spec.Object.Path()))
	}), nil
}

// lastSeen adds what the record of its request says of a pause.
func (r *Reader) lastSeen(record *api.Pause) outbox.Due {
	op := r.journal.Cached(record.Spec.Operation)
	result, due := op.ResultFor(record.Spec.Object), outbox.Due{Record: record, Member: -1}
	if _, scaler := r.objects.cached(record.Spec.Object); scaler != nil {
		due.Others = r.Set(record.Spec.Object, scaler).besides(record)
	}
	if result == nil {
		return due
	}
	due.Member, due.Drift, due.Overridden = op.IndexOf(record.Spec.Object), result.Drift, result.Overridden
	due.Held = heldCount(record, result)
	if stage := op.Stage(due.Member); stage == api.StageRequested || stage == api.StageStalled {
		due.Problems = append([]string{"It is not confirmed."}, result.Problems...)
	}
	return due
}
