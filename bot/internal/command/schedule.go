package command

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/hold/window"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/scheduler"
)

// windows serves the schedule commands.
type windows struct {
	schedules *window.Schedules
	requests  *window.Requests
	journal   *journal.Journal
}

func (w windows) add(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	zone := cmp.Or(args.Zone, c.Caller.Zone)
	switch {
	case len(args.Readings) > 0:
		return view.Message{}, refusal.New("A count follows `at`, and a duration needs a unit, like `11h`.")
	case args.Cron == "" && args.From.IsZero():
		return view.Message{}, refusal.New("Say when it starts, like `--cron \"0 20 * * 1-5\"` or `--from tomorrow 20:00`.")
	case args.For == 0 && args.Ends == "":
		return view.Message{}, refusal.New("Say how long it lasts, like `for 11h` or `until 7:00`.")
	case zone.String() == "":
		return view.Message{}, refusal.New("Slack does not tell me your time zone. Give one, like `--tz Europe/Berlin`.")
	}
	from := cmp.Or(args.From, time.Now()).In(zone).Truncate(time.Second)
	if args.Ends != "" {
		var err error
		if args.For, err = scheduler.LengthUntil(args.Ends, args.Cron, from, time.Now()); err != nil {
			return view.Message{}, refusal.New("I cannot keep a window until `" + args.Ends + "`: " + err.Error() + ".")
		}
	}
	spec := api.ScheduleSpec{
		Hold: *holdOf(args), Raises: args.Raises, Cron: args.Cron, TimeZone: zone.String(), Reason: args.Reason,
		From: metav1.NewTime(from), For: metav1.Duration{Duration: args.For},
	}
	found, err := c.named(ctx, args, authz.Schedule, false)
	if err != nil {
		return view.Message{}, err
	}
	if args.Bulk() {
		spec.Members = new(c.search.Patterns(args.Query(), found))
	}
	planned, err := w.requests.Plan(ctx, c.Origin, found, spec)
	switch cannot, is := errors.AsType[*window.CannotStartError](err); {
	case is:
		return view.Message{}, refuseWith(err, view.Mistake("That window could not start, so I did not add it.").Then(view.DryRun(cannot.Tried)))
	case err != nil:
		return view.Message{}, err
	case args.DryRun:
		return view.Scheduled(c.Operation(planned.Spec()), true), nil
	}
	question, err := w.requests.Add(ctx, c.Origin, planned)
	if question == nil || err != nil {
		return view.Message{}, err
	}
	return view.ConfirmWindow(question), nil
}

// named returns the windows that a command names, and that the caller may read or change. It may name one by its ID, by an
// object that it holds, or by the names and the selector that it was added with.
func (w windows) named(ctx context.Context, c *call, args grammar.Args) ([]window.Listed, error) {
	wanted, err := c.search.Names(ctx, args.Query())
	isNamed := func(s *api.Schedule) bool {
		return s.Name == args.Target.Name || w.schedules.Covers(s.Spec, wanted) ||
			args.Target.Name == "" && slices.ContainsFunc(s.Spec.Subjects(), wanted)
	}
	if err == nil && args.Bulk() && args.Verb != "schedule list" && !api.IsScheduleName(args.Target.Name) {
		var found []lookup.Entry
		found, err = c.named(ctx, args, authz.Schedule, false)
		members := c.search.Patterns(args.Query(), found)
		isNamed = func(s *api.Schedule) bool {
			return members.Same(s.Spec.Members) || len(found) == 1 && s.Spec.Object == found[0].Named()
		}
	}
	if err != nil {
		return nil, err
	}
	listed, err := parallel.Filter(ctx, w.schedules.List(isNamed), func(ctx context.Context, listed window.Listed) (bool, error) {
		for _, subject := range listed.Spec.Subjects() {
			if may, err := c.search.MayKnowOf(ctx, authz.Schedule, subject); !may {
				return false, err
			}
		}
		return true, nil
	})
	if err == nil && len(listed) == 0 && args.Target.Name != "" && !args.Bulk() && !api.IsScheduleName(args.Target.Name) {
		_, err = c.one(ctx, args, authz.Schedule) // the name may be wrong
	}
	return listed, err
}

func (w windows) list(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	schedules, err := w.named(ctx, c, args)
	if err == nil && len(schedules) == 0 && args.Target.Name != "" {
		return view.Note("`" + args.Target.Name + "` has no window that you may see. `/keda schedule list` shows the others."), nil
	}
	return view.Windows(schedules), err
}

func (w windows) one(ctx context.Context, c *call, args grammar.Args) (*api.Schedule, error) {
	schedules, err := w.named(ctx, c, args)
	var question string
	switch {
	case err != nil:
		return nil, err
	case len(schedules) == 0:
		what := "`" + args.Target.Name + "`"
		if args.Bulk() {
			what = "exactly those"
		}
		return nil, refusal.New("I found no window for " + what + " that you may see. `/keda schedule list` shows them.")
	case len(schedules) > 1:
		question = "❓ Which one?"
	case schedules[0].Spec.Members != nil && !args.Bulk() && schedules[0].Name != args.Target.Name:
		question = "❓ Its window holds others too, so I changed nothing. Do you mean the whole window?"
	default:
		return schedules[0].Schedule, nil
	}
	question += " Name it by its ID, like `/keda " + args.Verb + " " + schedules[0].Name + "`."
	return nil, refuseWith(errors.New("the window is in doubt"), view.Note(question).Then(view.Windows(schedules)))
}

func (w windows) skip(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	schedule, err := w.one(ctx, c, args)
	if err == nil {
		err = w.requests.Skip(ctx, c.Origin, schedule.Name, args.From, args.Reason)
	}
	if skipped, is := errors.AsType[*window.SkippedError](err); is {
		err = refuseWith(err, view.SkippedAlready(&skipped.ScheduleEdit))
	}
	return view.Message{}, err
}

func (w windows) unskip(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	schedule, err := w.one(ctx, c, args)
	if err != nil {
		return view.Message{}, err
	}
	return view.Message{}, w.requests.Unskip(ctx, c.Origin, schedule.Name, args.From, false, args.Reason)
}

func (w windows) unskipClicked(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	op, err := w.journal.Get(ctx, action.Record)
	if op == nil || intent.Of(op).Kind != intent.SkipWindow {
		return view.Message{}, cmp.Or(err, errUnknownButton)
	}
	skip := op.Spec.Edit.Schedule
	return view.Message{}, w.requests.Unskip(ctx, c.Origin, skip.Name, skip.Skip.Time, true, "")
}

func (w windows) remove(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	schedule, err := w.one(ctx, c, args)
	if err != nil {
		return view.Message{}, err
	}
	return view.Message{}, w.requests.Remove(ctx, c.Origin, schedule, args.Reason)
}
