package command

import (
	"cmp"
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/keda"
)

// pauses serves pause, freeze, limit and resume.
type pauses struct {
	changer changer
	fleet   fleet.Fleet
	reader  *hold.Reader
}

// pause serves freeze and limit too, which differ only in their holds.
func (p pauses) pause(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	message, err := p.changeNamed(ctx, c, args, intent.Intent{Kind: intent.Pause, Terms: termsOf(args, c.Caller)}, holdOf(args))
	if err == nil && args.Swallowed != "" {
		remark := "I read `" + args.Swallowed + "` as part of the reason. If you meant it as an option, put it before `because`."
		return message.Remark(remark), nil
	}
	return message, err
}

func (p pauses) resume(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	var shape *api.Hold
	switch timed := args.Timed() && !args.Forever; {
	case timed && (args.Previous || args.Replicas != nil):
		return view.Message{}, refusal.New("Give a count or a length, not both. " +
			"To hold it at a count for a while, pause it with `--auto-resume`.")
	case timed:
		terms := termsOf(args, c.Caller)
		terms.AutoResume = api.AutoResumeBack
		return p.changeNamed(ctx, c, args, intent.Intent{Kind: intent.Pause, Terms: terms}, &api.Hold{Mode: api.ModeWake})
	case args.Previous || args.Replicas != nil:
		shape = hold.WarmUp(args.Replicas)
	}
	return p.changeNamed(ctx, c, args, intent.Intent{Kind: intent.Resume, Terms: api.Terms{Reason: args.Reason}}, shape)
}

// termsOf is the terms that were typed, with the default length if none was.
func termsOf(args grammar.Args, caller *access.Caller) api.Terms {
	terms := api.Terms{Reason: args.Reason, Notify: args.Notify, AutoResume: api.AutoResume(args.AutoResume)}
	switch {
	case args.Forever:
	case !args.Until.IsZero():
		terms.Until = new(metav1.NewTime(args.Until).Rfc3339Copy())
	default:
		terms.For = &metav1.Duration{Duration: cmp.Or(args.For, caller.DefaultLength())}
	}
	return terms
}

// holdOf is the hold that was typed. Counts that were given as a word are still to be found.
func holdOf(args grammar.Args) *api.Hold {
	if args.Limits() {
		return &api.Hold{Mode: api.ModeLimit, Limit: api.Bounds{Min: args.Min, Max: args.Max}}
	}
	if args.Counted() {
		return &api.Hold{Mode: api.ModeReplicas, Replicas: args.Replicas}
	}
	return &api.Hold{Mode: cmp.Or(api.Mode(args.Only), api.ModeCurrent)}
}

// changeNamed finds what a command names, and asks if that can be read in more than one way.
func (p pauses) changeNamed(ctx context.Context, c *call, args grammar.Args, wanted intent.Intent, shape *api.Hold) (view.Message, error) {
	if args.Bulk() {
		return p.changeMany(ctx, c, args, wanted, shape)
	}
	if args.Own == (intent.OwnCounts{}) {
		typed := c.search.AsTyped(args.Query())
		typed.Namespace = cmp.Or(typed.Namespace, "YOUR-NAMESPACE")
		c.byHand = hold.Kubectl(c.fleet, typed, shape)
	}
	if only, err := c.search.Unchecked(ctx, args.Query(), args.Query().Matcher()); err == nil && len(only) == 1 {
		c.ahead = p.reader.ReadAhead(ctx, only[0].ObjectRef)
	}
	found, err := c.search.One(ctx, args.Query(), lookup.ToHold(shape))
	if plain, is := errors.AsType[*lookup.PlainHPA](err); is {
		return view.Message{}, p.refusePlain(ctx, plain, shape, args.Own)
	}
	switch ambiguous, is := errors.AsType[*lookup.Ambiguous](err); {
	case is:
		return view.Message{}, c.ask(ctx, args, whichTarget(args, ambiguous.Candidates, len(p.fleet) > 1))
	case err != nil:
		return view.Message{}, err
	case len(args.Readings) > 0:
		return view.Message{}, c.ask(ctx, args, whichReading(args, p.fleet.Name(found.ObjectRef)))
	}
	wanted.Targets = []api.Target{{Object: found.ObjectRef, Hold: shape}}
	return p.change(ctx, c, args, wanted)
}

func (p pauses) changeMany(ctx context.Context, c *call, args grammar.Args, wanted intent.Intent, shape *api.Hold) (view.Message, error) {
	if len(args.Readings) > 0 {
		return view.Message{}, c.ask(ctx, args, whichReading(args, "these"))
	}
	ends := shape.Resumes() || shape.Is(api.ModeWake)
	entries, err := c.many(ctx, args, lookup.ToHold(shape), ends)
	if err == nil && !ends {
		wanted.Skipped, err = c.search.LeftOut(ctx, c.search.Patterns(args.Query(), entries))
	}
	if err != nil {
		return view.Message{}, err
	}
	wanted.Batch, wanted.Raises = true, args.Raises
	for _, entry := range entries {
		if args.Verb == "freeze" && entry.Kind == keda.ScaledJob {
			wanted.Skipped = append(wanted.Skipped, api.Skip{Object: entry.ObjectRef, Why: api.SkipOther, Detail: "a freeze would stop its work"})
		} else {
			wanted.Targets = append(wanted.Targets, api.Target{Object: entry.ObjectRef, Hold: shape})
		}
	}
	return p.change(ctx, c, args, wanted)
}

// change takes an intent whose objects have been found.
func (p pauses) change(ctx context.Context, c *call, args grammar.Args, wanted intent.Intent) (view.Message, error) {
	wanted.Unreached = c.search.Unreached()
	if err := p.reader.FillCounts(ctx, &wanted, args.Own); err != nil {
		return view.Message{}, err
	}
	if args.Limits() && !c.Caller.Config.AllowLimits && !c.Caller.Config.AlertsOnly {
		return view.Message{}, p.limitsOff(ctx, c, args, wanted.Targets)
	}
	if args.DryRun {
		return p.changer.try(ctx, c, wanted)
	}
	return p.changer.submit(ctx, c, c.Origin, wanted)
}

func (p pauses) refusePlain(ctx context.Context, plain *lookup.PlainHPA, shape *api.Hold, own intent.OwnCounts) error {
	status, err := p.reader.Status(ctx, plain.ObjectRef)
	if err == nil && shape != nil {
		shape, err = hold.WithOwnCounts(*shape, own, status)
	}
	if err != nil || status.Seen.Replicas == nil {
		return plain
	}
	return plain.Refuse(hold.KubectlForHPA(plain.Scaler, shape, *status.Seen.Replicas)...)
}
