package command

import (
	"cmp"
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/hold/window"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/scheduler"
)

// windows serves the schedule commands.
type windows struct {
	schedules *window.Schedules
	requests  *window.Requests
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
	found, err := c.one(ctx, args, authz.Schedule)
	if err != nil {
		return view.Message{}, err
	}
	planned, err := w.requests.Plan(ctx, c.Origin, found, api.ScheduleSpec{
		Hold: *holdOf(args), Cron: args.Cron, TimeZone: zone.String(), Reason: args.Reason,
		From: metav1.NewTime(from), For: metav1.Duration{Duration: args.For},
	})
	switch cannot, is := errors.AsType[*window.CannotStartError](err); {
	case is:
		return view.Message{}, refuseWith(err, view.Mistake("That window could not start, so I did not add it.").Then(view.DryRun(cannot.Tried)))
	case err != nil:
		return view.Message{}, err
	case args.DryRun:
		return view.Scheduled(planned.Edit, true), nil
	}
	question, err := w.requests.Add(ctx, c.Origin, planned)
	if question == nil || err != nil {
		return view.Message{}, err
	}
	return view.ConfirmWindow(question), nil
}

// named returns the windows that a command names, by their target or ID, and that the caller may read or change.
func (w windows) named(ctx context.Context, c *call, args grammar.Args) ([]window.Listed, error) {
	wanted, err := c.search.Names(ctx, args.Query())
	if err != nil {
		return nil, err
	}
	all := w.schedules.List(func(s *api.Schedule) bool { return s.Name == args.Target.Name || wanted(s.Spec.Object) })
	return parallel.Filter(ctx, all, func(ctx context.Context, listed window.Listed) (bool, error) {
		return c.search.MayKnowOf(ctx, authz.Schedule, listed.Spec.Object)
	})
}

func (w windows) list(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	schedules, err := w.named(ctx, c, args)
	return view.Windows(schedules), err
}

func (w windows) one(ctx context.Context, c *call, args grammar.Args) (*api.Schedule, error) {
	switch schedules, err := w.named(ctx, c, args); {
	case err != nil:
		return nil, err
	case len(schedules) == 0:
		return nil, refusal.New("I found no window for `" + args.Target.Name + "` that you may see. `/keda schedule list` shows them.")
	case len(schedules) > 1:
		question := view.Note("❓ Which one? Name it by its ID, like `/keda " + args.Verb + " " + schedules[0].Name + "`.")
		return nil, refuseWith(errors.New("more than one window"), question.Then(view.Windows(schedules)))
	default:
		return schedules[0].Schedule, nil
	}
}

func (w windows) skip(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	schedule, err := w.one(ctx, c, args)
	if err != nil {
		return view.Message{}, err
	}
	return view.Message{}, w.requests.Skip(ctx, c.Origin, schedule, args.Reason)
}

func (w windows) remove(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	schedule, err := w.one(ctx, c, args)
	if err != nil {
		return view.Message{}, err
	}
	return view.Message{}, w.requests.Remove(ctx, c.Origin, schedule, args.Reason)
}
