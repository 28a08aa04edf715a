package window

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
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/hold"
)

const mostWindows = 20

var errRemoved = refusal.New("That window has been removed.")

// Requests is the one way in to every change of a Schedule.
type Requests struct {
	schedules *Schedules
	fleet     fleet.Fleet
	pauses    *hold.Requests
	editor    *request.Editor
}

// subjectOf names what a window is for.
func subjectOf(clusters fleet.Fleet, spec api.ScheduleSpec) string {
	if spec.Members != nil {
		return spec.Members.Words() + clusters.Where(spec.Object.Cluster)
	}
	return clusters.Name(spec.Object)
}

// SkippedError is a request to skip a start that is left out already.
type SkippedError struct{ api.ScheduleEdit }

func (*SkippedError) Error() string { return "that start is skipped already" }

// Skip leaves out the first start from a time on, or with no time the next.
func (r *Requests) Skip(ctx context.Context, from request.Origin, name string, earliest time.Time, reason string) error {
	schedule, err := r.schedules.store.Get(ctx, name) // the cache may not show a skip of a moment ago
	if schedule == nil {
		return cmp.Or(err, errRemoved)
	}
	window, err := Of(schedule.Spec)
	if err != nil {
		return err
	}
	start := window.Next(cmp.Or(earliest, time.Now().Add(time.Second)).Add(-time.Second))
	skip := api.ScheduleEdit{Name: schedule.Name, Spec: schedule.Spec, Skip: &metav1.Time{Time: start}}
	switch {
	case start.IsZero():
		return refusal.New("That window has no start left to skip. " + refusal.Command("resume") + " ends one that is open.")
	case skips(schedule.Spec, start):
		return &SkippedError{skip}
	}
	return r.editor.Submit(ctx, from, r.change(intent.SkipWindow, "skipped one start of", skip, reason))
}

// Unskip takes back the first skip from a time on. With exact, it takes back no later one.
func (r *Requests) Unskip(ctx context.Context, from request.Origin, name string, earliest time.Time, exact bool, reason string) error {
	schedule, err := r.schedules.store.Get(ctx, name)
	if schedule == nil {
		return cmp.Or(err, errRemoved)
	}
	left := slices.DeleteFunc(Skipped(schedule.Spec), func(start time.Time) bool {
		return start.Before(earliest) || exact && start.After(earliest)
	})
	if len(left) == 0 {
		return refusal.Needless("The window `" + name + "` has no such skip still to come, so I changed nothing.")
	}
	unskip := api.ScheduleEdit{Name: name, Spec: schedule.Spec, Skip: &metav1.Time{Time: left[0]}}
	return r.editor.Submit(ctx, from, r.change(intent.UnskipWindow, "took back a skip of", unskip, reason))
}

// Remove deletes a Schedule.
func (r *Requests) Remove(ctx context.Context, from request.Origin, schedule *api.Schedule, reason string) error {
	wanted := r.change(intent.RemoveWindow, "removed", api.ScheduleEdit{Name: schedule.Name, Spec: schedule.Spec}, reason)
	wanted.Edit.Remark = "A pause that it has started still ends as planned."
	return r.editor.Submit(ctx, from, wanted)
}

// TakeOver makes the caller the author of a window, if that is still the person who has offered it. It stays in its channel.
func (r *Requests) TakeOver(ctx context.Context, from request.Origin, name, offeredBy string) error {
	schedule, err := r.schedules.store.Get(ctx, name)
	if schedule == nil || schedule.Spec.By.User == from.Caller.User {
		return err
	}
	if schedule.Spec.By.User != offeredBy {
		return refusal.New("Somebody else has taken the window `" + name + "` over since that offer.")
	}
	if from, err = from.In(ctx, schedule.Spec.By.Channel); err != nil {
		return err
	}
	if from.Caller.Channel != schedule.Spec.By.Channel {
		return refusal.New("The window `" + name + "` needs its author to be in its channel. Join that, and accept again.")
	}
	return r.editor.Submit(ctx, from, r.change(intent.TakeWindow, "took over", api.ScheduleEdit{Name: name, Spec: schedule.Spec}, ""))
}

func (r *Requests) change(kind intent.Kind, verb string, change api.ScheduleEdit, reason string) intent.Intent {
	summary := verb + " the window `" + change.Name + "` for " + subjectOf(r.fleet, change.Spec)
	return intent.Intent{
		Kind: kind, Terms: api.Terms{Reason: reason}, Edit: &api.Edit{Scope: change.Spec.Object.Scope(), Summary: summary, Schedule: &change},
	}
}
