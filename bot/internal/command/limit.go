package command

import (
	"context"
	"fmt"
	"time"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/scheduler"
)

// raise serves the button that gives a workload the room that its load called for.
func (p pauses) raise(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	found, err := c.search.ByPauseName(ctx, action.Record)
	if err != nil {
		return view.Message{}, err
	}
	count := int32(action.Number) //nolint:gosec // it has nine digits at most
	if found.Scaler.Max() >= count || found.Scaler.Capped() {
		if err := c.Caller.Require(ctx, found.ObjectRef, intent.Need{Verb: authz.Read}); err != nil {
			return view.Message{}, err
		}
		return view.Message{}, refusal.Needless(fmt.Sprintf("The maximum of %s has changed to %d since that message, so I changed nothing.",
			p.fleet.Name(found.ObjectRef), found.Scaler.Max()))
	}
	args := grammar.Args{Verb: "limit", Max: &count, For: kube.Soonest(2*time.Hour, c.Caller.Settings.MaxDuration.Duration),
		Reason: "it is stuck at its maximum"}
	targets := []api.Target{{Object: found.ObjectRef, Hold: holdOf(args)}}
	return p.change(ctx, c, args, intent.Intent{Kind: intent.Pause, Terms: termsOf(args, c.Caller), Targets: targets})
}

// limitsOff refuses a limit, and names the pause that comes nearest to it.
func (p pauses) limitsOff(ctx context.Context, c *call, args grammar.Args, targets []api.Target) error {
	if len(targets) != 1 || targets[0].Object.Kind == keda.ScaledJob {
		return refusal.New(access.ErrLimitsOff.Error() + " `/keda help pause` shows what needs only an annotation.")
	}
	object := targets[0].Object
	var running *int32
	var own int32
	if mayRead, _ := c.Caller.May(ctx, authz.Read, object); mayRead { // without the count, the advice is only less exact
		if status, err := p.reader.Status(ctx, object); err == nil {
			running, own = status.Seen.Replicas, status.Seen.Scaler.Max()
		}
	}
	verb, how, effect := nearestPause(args, running, own)
	command := "/keda " + verb + " " + object.Path() + " " + how
	if object.Cluster != api.LocalCluster {
		command += " --cluster " + object.Cluster
	}
	if args.For > 0 {
		command += " for " + scheduler.FormatDuration(args.For)
	}
	return refusal.New(access.ErrLimitsOff.Error() + " The nearest that needs only an annotation is `" + command + "`, which " + effect + ".")
}

// nearestPause takes the count that runs, which may be nil, and the object's own maximum.
func nearestPause(args grammar.Args, running *int32, own int32) (verb, how, effect string) {
	count := args.Max
	switch {
	case running == nil:
	case args.Max == nil && *running >= *args.Min:
		return "freeze", "--only scale-in", fmt.Sprintf("keeps it at %d or more", *running)
	case args.Min == nil && *running <= *args.Max && *args.Max <= own && *running > 0:
		return "freeze", "--only scale-out", fmt.Sprintf("keeps it at %d or fewer", *running)
	}
	if args.Min != nil && (args.Max == nil || running == nil || *running < *args.Max) {
		count = args.Min
		if running != nil {
			count = new(max(*running, *args.Min))
		}
	}
	return "pause", fmt.Sprint("at ", *count), "holds it there whatever the load"
}
