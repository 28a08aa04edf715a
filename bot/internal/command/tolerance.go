package command

import (
	"context"
	"errors"
	"math"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/alert/remedy"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/change/request"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/keda"
)

// tolerances serves the command tolerance. Where the bot may not set one, it gives the YAML.
type tolerances struct {
	fleet  fleet.Fleet
	editor *request.Editor
}

func withShare(current *resource.Quantity, share *grammar.Share) *resource.Quantity {
	switch {
	case share == nil:
		return current
	case share.Default:
		return nil
	}
	return resource.NewScaledQuantity(int64(math.Round(share.Fraction*1e6)), resource.Micro)
}

func (t tolerances) tolerance(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	c.onlyReads = args.Up == nil && args.Down == nil
	found, err := c.one(ctx, args, authz.Read)
	if err != nil {
		return view.Message{}, err
	}
	name, cluster := t.fleet.Name(found.ObjectRef), t.fleet[found.Cluster]
	if found.Kind == keda.ScaledJob {
		return view.Message{}, refusal.New(name + " is a ScaledJob, which has no HPA and so no tolerance.")
	}
	snapshot := cluster.Snapshots.Cached(found.Scaler, c.Caller.Config)
	if seen, err := cluster.Live.Observe(ctx, found.ObjectRef); err == nil { // the caches lack only the load
		snapshot = cluster.Snapshots.Live(ctx, seen, c.Caller.Config)
	}
	now := remedy.ThresholdsOf(snapshot)
	if c.onlyReads {
		return view.Tolerance(found.ObjectRef, now), nil
	}

	to := keda.Tolerance{Up: withShare(now.Set.Up, args.Up), Down: withShare(now.Set.Down, args.Down)}
	words := view.ToleranceWords(to.Or(now.Default))
	if to.Equal(keda.Tolerance{}) {
		words = "the cluster's default of " + words
	}
	if to.Equal(now.Set) && to.Equal(now.Live) {
		already := "The tolerance of " + name + " is " + words + " already."
		return view.Message{}, refuseWith(errors.New(already), view.WithThresholds(view.Note(already), now))
	}
	if version := cluster.Version.Get(ctx); !version.KnowsTolerance() {
		dropped := view.Mistake("KEDA " + version.String() + " drops a tolerance: it needs 2.18 or later. Nothing was changed.")
		return view.WithEquivalents(dropped, now, to), nil
	}

	wanted := intent.Intent{Kind: intent.SetTolerance, Terms: api.Terms{Reason: args.Reason}, Edit: &api.Edit{
		Scope: found.Scope(), Summary: "set the tolerance of " + name + " to " + words,
		Tolerance: &api.ToleranceEdit{Object: found.ObjectRef, From: api.Tolerance(now.Set), To: api.Tolerance(to)},
	}}
	onlyYAML := func(why string) view.Message {
		return view.WithToleranceYAML(view.Note("I did not set the tolerance of "+name+" to "+words+": "+why), to)
	}
	err = c.Caller.Authorize(ctx, &wanted)
	forbidden, isForbidden := errors.AsType[*access.Forbidden](err)
	refused, isRefused := errors.AsType[*refusal.Error](err)
	switch {
	case isForbidden:
		return view.Message{}, refuseWith(err, onlyYAML("you need the verb `"+string(forbidden.Verb)+"` on it."))
	case isRefused:
		return view.Message{}, refuseWith(err, onlyYAML(refused.Text))
	case err != nil:
		return view.Message{}, err
	case !now.HasHPA:
		return onlyYAML("it has no HPA just now, so I could not confirm it."), nil
	case args.DryRun:
		return onlyYAML("this is a dry run."), nil
	}

	err = t.editor.Start(ctx, c.Origin, c.Operation(wanted.Spec()))
	switch _, failed := errors.AsType[*request.FailedError](err); {
	case errors.Is(err, remedy.ErrToleranceDropped):
		dropped := view.Mistake("The tolerance *did not reach the HPA* of " + name + ", so I left the ScaledObject as it was. " +
			"KEDA drops the field before 2.18, and Kubernetes before 1.35 unless the gate `HPAConfigurableTolerance` is on.")
		return view.WithEquivalents(dropped, now, to), nil
	case failed:
		return view.WithToleranceYAML(view.Failed("I could not set the tolerance of "+name+".", err, ""), to), nil
	}
	return view.Message{}, err
}
