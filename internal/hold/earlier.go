package hold

import (
	"cmp"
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
