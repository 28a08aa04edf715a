package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/bot/internal/transport"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/parallel"
	"github.com/kedabot/kedabot/internal/window"
)

const mostWindows = 20

func (c *call) addWindow(ctx context.Context, args grammar.Args) (view.Message, error) {
	zone := cmp.Or(args.Zone, c.caller.zone)
	switch {
	case len(args.Readings) > 0:
		return view.Message{}, refuse("A count follows `at`, and a duration needs a unit, like `11h`.")
	case args.Cron == "" && args.From.IsZero():
		return view.Message{}, refuse("Say when it starts, like `--cron \"0 20 * * 1-5\"` or `--from tomorrow 20:00`.")
	case args.For == 0:
		return view.Message{}, refuse("Say how long it lasts, like `--for 11h`.")
	case zone.String() == "":
		return view.Message{}, refuse("Slack does not tell me your time zone. Give one, like `--tz Europe/Berlin`.")
	}
	found, err := c.findOne(ctx, args, verbSchedule)
	if err != nil {
		return view.Message{}, err
	}
	schedule := &api.Schedule{ObjectMeta: metav1.ObjectMeta{Name: api.ScheduleName(c.request.ID)}, Spec: api.ScheduleSpec{
		Object: found.Named(), Hold: *holdOf(args), Cron: args.Cron, TimeZone: zone.String(), By: c.caller.Person, Reason: args.Reason,
		From: metav1.NewTime(cmp.Or(args.From, time.Now())).Rfc3339Copy(), For: metav1.Duration{Duration: args.For},
	}}
	if _, err := window.Of(schedule.Spec); err != nil {
		return view.Message{}, refuse("I cannot keep that window: " + err.Error() + ".")
	}
	if err := c.mayKeep(ctx, schedule.Spec); err != nil {
		return view.Message{}, err
	}
	if err := c.checkWindow(ctx, found, schedule.Spec); err != nil {
		return view.Message{}, err
	}
	if args.DryRun {
		return view.Scheduled(schedule, window.Next(schedule, 3), true), nil
	}
	op := c.newEdit(api.ActionSchedule, found.Scope(), "added the window `"+schedule.Name+"` for "+c.name(found.ObjectRef), args.Reason)
	if err := c.Pauses.Edit(ctx, op, func() error { return c.Windows.Add(ctx, schedule) }); err != nil {
		return view.Message{}, err
	}
	return c.announce(ctx, view.Scheduled(schedule, window.Next(schedule, 3), false)), nil
}

// checkWindow refuses now what would be refused at each start, when nobody is there to ask.
func (c *call) checkWindow(ctx context.Context, found entry, spec api.ScheduleSpec) error {
	if others := slices.DeleteFunc(c.Windows.All(), func(s *api.Schedule) bool { return s.Spec.Object != spec.Object }); len(others) >= mostWindows {
		return refuse(fmt.Sprintf("%s has %d windows, which is the most. Remove one first.", c.name(spec.Object), mostWindows))
	}
	if count := spec.Hold.Replicas; count != nil && *count > found.scaler.Max() {
		return refuse(fmt.Sprintf("%d is above the maxReplicaCount of %s, which is %d. A window does not go above it.", *count, c.name(spec.Object), found.scaler.Max()))
	}
	op, err := c.Pauses.Plan(ctx, api.OperationSpec{Action: api.ActionPause, By: spec.By, Terms: api.Terms{Reason: spec.Reason, For: &spec.For}, Targets: []api.Target{{Object: found.ObjectRef, Hold: &spec.Hold}}})
	if err != nil {
		return c.planError(err, found.ObjectRef)
	}
	op.Name = "probe"
	if op.Status.Results, err = c.Pauses.DryRun(ctx, op); err == nil && op.Status.Results[0].Failure != nil {
		return &refusal{why: op.Status.Results[0].Failure.Summary, message: view.Mistake("That window could not start, so I did not add it.").Then(view.DryRun(op, op.Status.Results))}
	}
	return err
}

// mayKeep checks all that a window takes, as the caller.
func (c *call) mayKeep(ctx context.Context, spec api.ScheduleSpec) error {
	if c.config.AlertsOnly {
		return refuse("I am installed for alerts only, so I pause nothing.")
	}
	for _, need := range []need{{verbSchedule, ""}, {verbFor(spec.Object.Kind, &spec.Hold), "A window pauses it in your name."}, {authz.Resume, "A window resumes it in your name."}} {
		if err := c.require(ctx, need.verb, spec.Object, need.why); err != nil {
			return err
		}
	}
	if err := c.channelAllows(api.OperationSpec{Action: api.ActionPause, Terms: api.Terms{Reason: spec.Reason, For: &spec.For}}); err != nil || isDirect(spec.By.Channel) {
		return err
	}
	switch member, err := c.Slack.InChannel(ctx, spec.By.Channel, spec.By.User); {
	case send.CannotPostThere(err):
		return refuse("I cannot see who is in the channel, and a window needs its author there. `/invite` me.")
	case err != nil:
		return fmt.Errorf("%w: %w", errDirectory, err)
	case !member:
		return refuse("A window needs its author to be in the channel.")
	}
	return nil
}

// MayStart implements window.Authorizer.
func (h *Handler) MayStart(ctx context.Context, schedule *api.Schedule) (string, error) {
	by := schedule.Spec.By
	c := &call{Handler: h, config: h.Config.Current(), request: transport.Request{User: by.User, Channel: by.Channel}}
	var err error
	if c.caller, err = c.identify(ctx, by.Channel); err == nil {
		err = c.mayKeep(ctx, schedule.Spec)
	}
	refused, ok := errors.AsType[*refusal](err)
	switch {
	case !ok:
		return "", err
	case len(c.caller.remarks) > 0: // a user group that could not be read may be what grants it
		return "", errors.New(c.caller.remarks[0])
	}
	return "Its author may no longer do this: " + refused.why, nil
}

// windows returns those that a command names, by their target or ID, and that the caller may read or change.
func (c *call) windows(ctx context.Context, args grammar.Args) ([]*api.Schedule, error) {
	wanted, err := c.byName(ctx, args)
	if err != nil {
		return nil, err
	}
	all := slices.DeleteFunc(c.Windows.All(), func(s *api.Schedule) bool { return s.Name != args.Target.Name && !wanted(s.Spec.Object) })
	return parallel.Filter(ctx, all, func(ctx context.Context, s *api.Schedule) (bool, error) {
		return c.mayKnowOf(ctx, s.Spec.Object, verbSchedule)
	})
}

func (c *call) listWindows(ctx context.Context, args grammar.Args) (view.Message, error) {
	schedules, err := c.windows(ctx, args)
	return view.Windows(schedules), err
}

func (c *call) oneWindow(ctx context.Context, args grammar.Args) (*api.Schedule, error) {
	schedules, err := c.windows(ctx, args)
	switch {
	case err != nil:
		return nil, err
	case len(schedules) == 0:
		return nil, refuse("I found no window for `" + args.Target.Name + "` that you may see. `/keda schedule list` shows them.")
	case len(schedules) > 1:
		list := view.Windows(schedules)
		return nil, &refusal{why: "more than one window", message: view.Note("❓ Which one? Name it by its ID, like `/keda " + args.Verb + " " + schedules[0].Name + "`.").Then(list)}
	}
	return schedules[0], c.requireToChange(ctx, verbSchedule, schedules[0].Spec.Object)
}

func (c *call) editWindow(ctx context.Context, args grammar.Args, schedule *api.Schedule, deed string, do func() error) (*api.Operation, error) {
	op := c.newEdit(api.ActionSchedule, schedule.Spec.Object.Scope(), deed+" the window `"+schedule.Name+"` for "+c.name(schedule.Spec.Object), args.Reason)
	err := c.Pauses.Edit(ctx, op, do)
	if errors.Is(err, window.ErrGone) {
		err = refuse("That window has just been removed.")
	}
	return op, err
}

func (c *call) skipWindow(ctx context.Context, args grammar.Args) (view.Message, error) {
	schedule, err := c.oneWindow(ctx, args)
	if err != nil {
		return view.Message{}, err
	}
	starts := window.Next(schedule, 2)
	if len(starts) == 0 {
		return view.Message{}, refuse("That window has no start left to skip. To end one that is open: `/keda resume " + schedule.Spec.Object.Path() + "`.")
	}
	op, err := c.editWindow(ctx, args, schedule, "skipped one start of", func() error { return c.Windows.Skip(ctx, schedule.Name, starts[0]) })
	if err != nil {
		return view.Message{}, err
	}
	return c.announce(ctx, view.SkippedStart(op, starts)), nil
}

func (c *call) removeWindow(ctx context.Context, args grammar.Args) (view.Message, error) {
	schedule, err := c.oneWindow(ctx, args)
	if err != nil {
		return view.Message{}, err
	}
	op, err := c.editWindow(ctx, args, schedule, "removed", func() error { return c.Windows.Remove(ctx, schedule.Name) })
	if err != nil {
		return view.Message{}, err
	}
	return c.announce(ctx, view.Edited("🗓️", op, "A pause that it has started still ends as planned.")), nil
}
