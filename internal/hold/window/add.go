package window

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/change/request"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// CannotStartError is a window whose holds would all be refused. Tried is the dry run that showed it.
type CannotStartError struct{ Tried *api.Operation }

func (*CannotStartError) Error() string { return "the window could not start" }

// Plan authorizes a new window, and refuses now what would be refused at each start, when nobody is there to ask.
// found is its one object, or with Members those that they are now.
func (r *Requests) Plan(ctx context.Context, from request.Origin, found []lookup.Entry, spec api.ScheduleSpec) (intent.Intent, error) {
	spec.Object, spec.By, spec.From = found[0].Named(), from.Caller.Person, spec.From.Rfc3339Copy()
	if _, err := Of(spec); err != nil {
		return intent.Intent{}, refusal.New("I cannot keep that window: " + err.Error() + ".")
	}
	if spec.Members != nil {
		if err := guard(ctx, from.Caller, &spec, found); err != nil {
			return intent.Intent{}, err
		}
	}
	wanted := r.change(intent.AddWindow, "added", api.ScheduleEdit{Name: nameOf(spec), Spec: spec}, spec.Reason)
	if err := from.Caller.Authorize(ctx, &wanted); err != nil {
		return wanted, err
	}
	if err := r.refuseTwin(ctx, spec); err != nil {
		return wanted, err
	}
	if count, most := spec.Hold.Replicas, found[0].Scaler.Under(api.Bounds{}).Max(); spec.Members == nil && count != nil && *count > most {
		return wanted, refusal.New(fmt.Sprintf("%d is above the maxReplicaCount of %s, which is %d. A window does not go above it.",
			*count, subjectOf(r.fleet, spec), most))
	}
	err := r.try(ctx, from, &wanted)
	return wanted, err
}

// guard settles whose window for many it is. Where the caller may not keep a window, it is left out for now.
func guard(ctx context.Context, caller *access.Caller, spec *api.ScheduleSpec, found []lookup.Entry) (err error) {
	spec.Object = api.ObjectRef{Cluster: found[0].Cluster, Kind: keda.ScaledObject, Namespace: spec.Members.Patterns[0].Namespace}
	globs := false
	for _, pattern := range spec.Members.Patterns {
		globs = globs || strings.Contains(pattern.Name, "*")
		if pattern.Cluster != spec.Object.Cluster {
			return refusal.New("A window is for one cluster. Add one for each, with `--cluster`.")
		} else if pattern.Namespace != spec.Object.Namespace {
			spec.Object.Namespace = ""
		}
	}
	if !globs {
		spec.Guarded = parallel.Map(found, lookup.Entry.Named)
		return nil
	}
	scopes := lookup.Scopes(found)
	spec.Guarded, err = parallel.Filter(ctx, slices.Clone(scopes), func(ctx context.Context, scope api.ObjectRef) (bool, error) {
		return caller.May(ctx, authz.Schedule, scope)
	})
	if len(spec.Guarded) == 0 {
		spec.Guarded = scopes[:1] // which is then refused, with the right that it takes
	}
	return err
}

func (r *Requests) refuseTwin(ctx context.Context, spec api.ScheduleSpec) error {
	others, _, err := r.schedules.store.List(ctx, "")
	others = slices.DeleteFunc(others, func(other *api.Schedule) bool {
		return other.Spec.Object != spec.Object || !other.Spec.Members.Same(spec.Members)
	})
	if twin := slices.IndexFunc(others, func(other *api.Schedule) bool { return includes(other.Spec, spec) }); twin >= 0 {
		return hasTwin(subjectOf(r.fleet, spec), others[twin].Name)
	}
	if len(others) >= mostWindows {
		return refusal.New(fmt.Sprintf("%s has %d windows, which is the most. Remove one first.", subjectOf(r.fleet, spec), mostWindows))
	}
	return err
}

// try makes one start in a dry run, and notes what its author should know.
func (r *Requests) try(ctx context.Context, from request.Origin, wanted *intent.Intent) error {
	added := wanted.Edit.Schedule
	opening, err := r.schedules.opening(ctx, from.Caller, &added.Spec)
	if err != nil {
		return err
	}
	outcome, err := r.pauses.Try(ctx, from, opening)
	if err != nil {
		return err
	}
	tried := outcome.Operation
	if !slices.ContainsFunc(tried.Status.Results, func(result api.Result) bool { return result.Failure == nil }) {
		return &CannotStartError{tried}
	}
	if target := &tried.Spec.Targets[0]; added.Spec.Members == nil {
		wanted.Edit.Remark = strings.Join(lastingWarnings(target), " ")
		if risk := target.VolumesAtRisk(); risk != nil {
			added.Spec.Agreed = []api.Question{*risk}
			wanted.Edit.Remark = strings.TrimSpace("At each start: " + risk.Text + " " + wanted.Edit.Remark)
		}
		return nil
	}
	wanted.Batch, wanted.Skipped = true, tried.Spec.Skipped
	var warnings []string
	for i := range tried.Spec.Targets {
		target := &tried.Spec.Targets[i]
		skip := api.Skip{Object: target.Object, Why: api.SkipOther}
		if miss := obstacle(&added.Spec, target); miss != nil {
			skip.Detail = miss.Why
		} else if failure := tried.Status.Results[i].Failure; failure != nil {
			skip.Detail = failure.Summary
		}
		if skip.Detail != "" {
			wanted.Skipped = append(wanted.Skipped, skip)
			continue
		}
		added.Covers = append(added.Covers, target.Object)
		for _, warning := range lastingWarnings(target) {
			warnings = append(warnings, target.Object.Path()+": "+warning)
		}
	}
	const mostWarnings = 3
	if len(warnings) > mostWarnings {
		warnings = append(warnings[:mostWarnings], fmt.Sprintf("And %d more warnings.", len(warnings)-mostWarnings))
	}
	wanted.Edit.Remark = strings.Join(warnings, "\n")
	return nil
}

// lastingWarnings keeps, of what a hold would ask about now, what will be true at every start.
func lastingWarnings(target *api.Target) []string {
	warnings := slices.Clone(target.Caveats)
	for _, question := range target.Questions {
		if slices.Contains([]api.Topic{api.TopicOwnedByGit, api.TopicStartsPods, api.TopicGoesIdle, api.TopicHighMinimum}, question.Topic) {
			warnings = append(warnings, question.Text)
		}
	}
	return warnings
}

// nameOf is the same for the same window, so that two requests at once cannot make twins.
func nameOf(spec api.ScheduleSpec) string {
	identity := fmt.Sprint(spec.Object, spec.Hold.Mode, ptr.Deref(spec.Hold.Replicas, -1), spec.Cron, spec.TimeZone, spec.For) +
		spec.Hold.Limit.String()
	if spec.Members != nil {
		identity += fmt.Sprint(*spec.Members)
	}
	if spec.Cron == "" || spec.From.After(time.Now()) {
		identity += " " + strconv.FormatInt(spec.From.Unix(), 10)
	}
	return api.ScheduleName(identity)
}

// includes reports whether one window does all that another for the same objects would.
func includes(stored, added api.ScheduleSpec) bool {
	first, firstErr := Of(stored)
	second, secondErr := Of(added)
	inPlaceOfASkip := added.Cron == "" && skips(stored, added.From.Time)
	return firstErr == nil && secondErr == nil && stored.Hold.Same(&added.Hold) && !inPlaceOfASkip && first.Includes(second, time.Now())
}

func hasTwin(object, window string) error {
	return refusal.Needless(object + " has that window already, as `" + window + "`, so I added none. " +
		refusal.Command("schedule list") + " shows it.")
}

// Add stores a window that Plan has returned. If that is for many, or may delete volumes, it returns the question that it has stored
// instead.
func (r *Requests) Add(ctx context.Context, from request.Origin, planned intent.Intent) (question *api.Operation, _ error) {
	if planned.Batch || len(planned.Edit.Schedule.Spec.Agreed) > 0 {
		return r.editor.Ask(ctx, from, planned)
	}
	return nil, r.editor.Start(ctx, from, from.Operation(planned.Spec()))
}
