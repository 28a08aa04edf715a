package window

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/change/request"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/scheduler"
)

const mostWindows = 20

// Requests is the one way in to every change of a Schedule.
type Requests struct {
	schedules *Schedules
	fleet     fleet.Fleet
	pauses    *hold.Requests
	editor    *request.Editor
}

// CannotStartError is a window whose pause would be refused. Tried is the dry run that showed it.
type CannotStartError struct{ Tried *api.Operation }

func (e *CannotStartError) Error() string { return e.Tried.Status.Results[0].Failure.Summary }

// Plan authorizes a new window, and refuses now what would be refused at each start, when nobody is there to ask.
func (r *Requests) Plan(ctx context.Context, from request.Origin, found lookup.Entry, spec api.ScheduleSpec) (intent.Intent, error) {
	spec.Object, spec.By, spec.From = found.Named(), from.Caller.Person, spec.From.Rfc3339Copy()
	if _, err := Of(spec); err != nil {
		return intent.Intent{}, refusal.New("I cannot keep that window: " + err.Error() + ".")
	}
	wanted := r.change(intent.AddWindow, "added", api.ScheduleEdit{Name: nameOf(spec), Spec: spec}, spec.Reason)
	if err := from.Caller.Authorize(ctx, &wanted); err != nil {
		return wanted, err
	}
	others, _, err := r.schedules.store.List(ctx, "")
	if err != nil {
		return wanted, err
	}
	others = slices.DeleteFunc(others, func(other *api.Schedule) bool { return other.Spec.Object != spec.Object })
	name := r.fleet.Name(spec.Object)
	twin := slices.IndexFunc(others, func(other *api.Schedule) bool { return includes(other.Spec, spec) })
	switch count, most := spec.Hold.Replicas, found.Scaler.Under(api.Bounds{}).Max(); {
	case twin >= 0:
		return wanted, hasTwin(name, others[twin].Name)
	case len(others) >= mostWindows:
		return wanted, refusal.New(fmt.Sprintf("%s has %d windows, which is the most. Remove one first.", name, mostWindows))
	case count != nil && *count > most:
		return wanted, refusal.New(fmt.Sprintf("%d is above the maxReplicaCount of %s, which is %d. A window does not go above it.",
			*count, name, most))
	}
	tried, err := r.pauses.Try(ctx, from, intent.Intent{
		Kind: intent.OpenWindow, Terms: api.Terms{Reason: spec.Reason, For: &spec.For},
		Targets: []api.Target{{Object: found.ObjectRef, Hold: &spec.Hold}},
	})
	switch {
	case err != nil:
		return wanted, err
	case tried.Operation.Status.Results[0].Failure != nil:
		return wanted, &CannotStartError{tried.Operation}
	}
	target := &tried.Operation.Spec.Targets[0]
	wanted.Edit.Remark = lastingWarnings(target)
	if risk := target.VolumesAtRisk(); risk != nil {
		wanted.Edit.Schedule.Spec.Agreed = []api.Question{*risk}
		wanted.Edit.Remark = strings.TrimSpace("At each start: " + risk.Text + " " + wanted.Edit.Remark)
	}
	return wanted, nil
}

// lastingWarnings keeps, of what a hold would ask about now, what will be true at every start.
func lastingWarnings(target *api.Target) string {
	warnings := slices.Clone(target.Caveats)
	for _, question := range target.Questions {
		if slices.Contains([]api.Topic{api.TopicOwnedByGit, api.TopicStartsPods, api.TopicGoesIdle, api.TopicHighMinimum}, question.Topic) {
			warnings = append(warnings, question.Text)
		}
	}
	return strings.Join(warnings, " ")
}

// nameOf is the same for the same window, so that two requests at once cannot make twins.
func nameOf(spec api.ScheduleSpec) string {
	identity := fmt.Sprint(spec.Object, spec.Hold.Mode, ptr.Deref(spec.Hold.Replicas, -1), spec.Cron, spec.TimeZone, spec.For) +
		spec.Hold.Limit.String()
	if spec.Cron == "" || spec.From.After(time.Now()) {
		identity += " " + strconv.FormatInt(spec.From.Unix(), 10)
	}
	return api.ScheduleName(identity)
}

// includes reports whether one window of an object does all that another would.
func includes(stored, added api.ScheduleSpec) bool {
	sameStarts := stored.From.Equal(&added.From)
	if stored.Cron != "" {
		sameStarts = stored.TimeZone == added.TimeZone && !added.From.Before(&stored.From)
	}
	return sameStarts && scheduler.SameCron(stored.Cron, added.Cron) && stored.For == added.For && stored.Hold.Same(&added.Hold)
}

func hasTwin(object, window string) error {
	return refusal.Needless(object + " has that window already, as `" + window + "`, so I added none. " +
		refusal.Command("schedule list") + " shows it.")
}

// Add stores a window that Plan has returned. If that may delete volumes, it returns the question that it has stored instead.
func (r *Requests) Add(ctx context.Context, from request.Origin, planned intent.Intent) (question *api.Operation, _ error) {
	if len(planned.Edit.Schedule.Spec.Agreed) > 0 {
		return r.editor.Ask(ctx, from, planned)
	}
	return nil, r.editor.Start(ctx, from, from.Operation(planned.Spec()))
}

// Skip leaves the next start out.
func (r *Requests) Skip(ctx context.Context, from request.Origin, schedule *api.Schedule, reason string) error {
	starts := Next(schedule, 1)
	if len(starts) == 0 {
		return refusal.New("That window has no start left to skip. To end one that is open: " +
			refusal.Command("resume "+schedule.Spec.Object.Path()) + ".")
	}
	skip := api.ScheduleEdit{Name: schedule.Name, Spec: schedule.Spec, Skip: &metav1.Time{Time: starts[0]}}
	return r.editor.Submit(ctx, from, r.change(intent.SkipWindow, "skipped one start of", skip, reason))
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
	object := change.Spec.Object
	return intent.Intent{Kind: kind, Terms: api.Terms{Reason: reason}, Edit: &api.Edit{
		Scope: object.Scope(), Summary: verb + " the window `" + change.Name + "` for " + r.fleet.Name(object), Schedule: &change,
	}}
}
