package window

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/keda"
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
	// Open is true while an object is under the pause that it has started.
	Open bool
}

// List returns the Schedules that are wanted, in order.
func (s *Schedules) List(wanted func(*api.Schedule) bool) []Listed {
	var all []Listed
	for _, schedule := range s.store.Cache.All() {
		if wanted(schedule) {
			all = append(all, Listed{schedule, slices.Contains(s.holding(schedule.Spec), schedule.Name)})
		}
	}
	slices.SortFunc(all, func(a, b Listed) int {
		return cmp.Or(cmp.Compare(a.Spec.Object.Path(), b.Spec.Object.Path()), cmp.Compare(a.Name, b.Name))
	})
	return all
}

// objectsOf finds what a window would hold just now. No rights have been checked.
func (s *Schedules) objectsOf(spec api.ScheduleSpec) (found []lookup.Entry) {
	cluster := s.fleet[spec.Object.Cluster]
	if cluster == nil {
		return nil
	}
	scalers, isMember := []*keda.Scaler{cluster.Inventory.Scaler(spec.Object)}, func(scaler *keda.Scaler) bool { return scaler != nil }
	if spec.Members != nil {
		scalers, isMember = cluster.Inventory.Scalers(), lookup.MemberTest(*spec.Members, cluster.ID)
	}
	for _, scaler := range scalers {
		if isMember(scaler) {
			found = append(found, lookup.Entry{ObjectRef: cluster.Inventory.RefOf(scaler), Scaler: scaler})
		}
	}
	slices.SortFunc(found, func(a, b lookup.Entry) int { return cmp.Compare(a.Qualified(), b.Qualified()) })
	return found
}

// Covers reports whether a window would hold an object that is wanted.
func (s *Schedules) Covers(spec api.ScheduleSpec, wanted func(api.ObjectRef) bool) bool {
	if spec.Members == nil {
		return wanted(spec.Object) // it may not exist just now
	}
	return slices.ContainsFunc(s.objectsOf(spec), func(e lookup.Entry) bool { return wanted(e.Named()) })
}

// holding names the windows that have a hold on one of a window's objects.
func (s *Schedules) holding(spec api.ScheduleSpec) (windows []string) {
	for _, entry := range s.objectsOf(spec) {
		for _, one := range s.pauses.Set(entry.ObjectRef, entry.Scaler) {
			if one.Pause.Window != "" {
				windows = append(windows, one.Pause.Window)
			}
		}
	}
	return windows
}

// opening is the request that one start of a window makes, in the caller's name. It has no targets if there is nothing to hold.
func (s *Schedules) opening(ctx context.Context, caller *access.Caller, spec *api.ScheduleSpec) (_ intent.Intent, err error) {
	wanted := intent.Intent{Kind: intent.OpenWindow, Batch: spec.Members != nil, Raises: spec.Raises, Terms: api.Terms{
		Reason: spec.Reason, AutoResume: api.AutoResumeIdle, For: &spec.For,
	}}
	found, search := s.objectsOf(*spec), lookup.NewSearch(s.fleet, caller)
	if wanted.Batch {
		if found, err = search.Known(ctx, found, lookup.Always(authz.Schedule)); err == nil {
			wanted.Skipped, err = search.LeftOut(ctx, *spec.Members)
		}
	}
	if len(found) > api.MaxTargets {
		return wanted, refusal.New(fmt.Sprintf("It covers %d autoscalers by now, and one window can hold %d.", len(found), api.MaxTargets))
	}
	for _, entry := range found {
		wanted.Targets = append(wanted.Targets, api.Target{Object: entry.ObjectRef, Hold: spec.HoldOn(entry.ObjectRef)})
	}
	return wanted, err
}
