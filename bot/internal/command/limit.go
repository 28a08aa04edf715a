package command

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/k8s"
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
	var seen *k8s.Observation
	if mayRead, _ := c.Caller.May(ctx, authz.Read, targets[0].Object); mayRead { // without the count, the advice is only less exact
		if status, err := p.reader.Status(ctx, targets[0].Object); err == nil {
			seen = status.Seen
		}
	}
	nearest := hold.NearestPause(targets[0].Object, targets[0].Hold.Limit, termsOf(args, c.Caller), seen)
	return refusal.New(strings.TrimSpace(access.ErrLimitsOff.Error() + " " + nearest))
}

// mayLimit says whether to offer a limit. A click is authorized afresh, so in doubt it is left out.
func (c *call) mayLimit(ctx context.Context, object api.ObjectRef) bool {
	if !c.Caller.Config.AllowLimits || c.Caller.MayStart(intent.Pause) != nil {
		return false
	}
	may, _ := c.Caller.May(ctx, authz.Limit, object)
	return may
}
