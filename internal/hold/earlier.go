package hold

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

// hiddenIn lists the holds that an earlier release has hidden in a record, and that the object does not list yet.
// The leader stores a record for each, and the next change writes them to the object.
func (r *Reader) hiddenIn(record *api.Pause, stored []*api.Pause, live entry) (set Set) {
	for _, hidden := range record.Hidden() {
		spec := &hidden.Spec
		e, own := entry(spec.Written), recordOf(stored, spec.Written)
		if i := slices.IndexFunc(stored, func(other *api.Pause) bool { return other.Name == hidden.Name }); i >= 0 {
			own = stored[i]
		} else if spec.Overdue(time.Now()) {
			continue
		} else if spec.Owned() {
			spec.Operation = cmp.Or(r.journal.Maker(spec.Object, &spec.Hold, spec.Terms), api.OperationName(hidden.Name))
			spec.Written, own = e.signed(spec.Operation, spec.Terms), hidden
		}
		if spec.Owned() {
			e = e.signed(own.Spec.Operation, own.Spec.Terms)
		}
		if keda.HoldOf(spec.Object.Kind, e) != nil && (own == nil || !lists(live, own.Spec.Operation)) {
			standing := r.standing(spec.Object, e, own)
			standing.hidden = true
			set = append(set, standing)
		}
	}
	return set
}

// storeHidden is for an object that has just been written to, and so lists the holds that an earlier release had hidden.
// It gives each a record, in case the leader has not yet, and only then takes them out of the record that hid them.
func (k *keeper) storeHidden(ctx context.Context, op *api.Operation, target *api.Target, records []*api.Pause) error {
	for _, record := range records {
		if len(record.Spec.Earlier) == 0 || record.Spec.Operation == op.Name {
			continue
		}
		for _, hidden := range record.Hidden() {
			spec := &hidden.Spec
			i := slices.IndexFunc(target.Stays, func(found api.FoundPause) bool {
				return found.Owned() && found.Key() == spec.Key() && found.Hold.Same(&spec.Hold) && madeBy(records, found.Operation) == nil
			})
			if i < 0 {
				continue
			}
			spec.Operation, spec.Written = target.Stays[i].Operation, target.Stays[i].Written
			if err := k.reopen(ctx, hidden, true); err != nil { // the news of this change says whether it decides
				return err
			}
		}
		err := k.records.Update(ctx, record, func(record *api.Pause) error {
			record.Spec.Earlier = nil
			return nil
		})
		if err != nil && !errors.Is(err, api.ErrGone) {
			return err
		}
	}
	return nil
}
