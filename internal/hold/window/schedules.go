package window

import (
	"cmp"
	"slices"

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
			all = append(all, Listed{schedule, slices.Contains(s.holding(schedule.Spec.Object), schedule.Name)})
		}
	}
	slices.SortFunc(all, func(a, b Listed) int {
		return cmp.Or(cmp.Compare(a.Spec.Object.Path(), b.Spec.Object.Path()), cmp.Compare(a.Name, b.Name))
	})
	return all
}

// holding names the windows that have a hold on an object.
func (s *Schedules) holding(object api.ObjectRef) (windows []string) {
	cluster := s.fleet[object.Cluster]
	if cluster == nil {
		return nil
	}
	scaler := cluster.Inventory.Scaler(object)
	if scaler == nil {
		return nil
	}
	for _, one := range s.pauses.Set(cluster.Inventory.RefOf(scaler), scaler) {
		if one.Pause.Window != "" {
			windows = append(windows, one.Pause.Window)
		}
	}
	return windows
}
