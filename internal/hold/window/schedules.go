package window

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/hold"
)

// Schedules lists the windows.
type Schedules struct {
	store  *api.Schedules
	fleet  fleet.Fleet
	pauses *hold.Reader
}

// Listed is a Schedule as it stands. It is shared: do not change it.
type Listed struct {
	*api.Schedule
	// Open is true while its object is under the pause that it has started.
	Open bool
}

// List returns the Schedules that are wanted, in order.
func (s *Schedules) List(wanted func(*api.Schedule) bool) []Listed {
	var all []Listed
	for _, schedule := range s.store.Cache.All() {
		if wanted(schedule) {
			all = append(all, Listed{schedule, s.holding(schedule.Spec.Object) == schedule.Name})
		}
	}
	slices.SortFunc(all, func(a, b Listed) int {
		return cmp.Or(cmp.Compare(a.Spec.Object.Path(), b.Spec.Object.Path()), cmp.Compare(a.Name, b.Name))
	})
	return all
}

// holding names the window whose pause an object is under, if any.
func (s *Schedules) holding(object api.ObjectRef) string {
	cluster := s.fleet[object.Cluster]
	if cluster == nil {
		return ""
	}
	scaler := cluster.Inventory.Scaler(object)
	if scaler == nil {
		return ""
	}
	return ptr.Deref(s.pauses.Standing(cluster.Inventory.RefOf(scaler), scaler).Pause, api.FoundPause{}).Window
}
