package command

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/diagnose/explain"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/k8s"
)

func (r reads) why(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	found, err := c.oneToExplain(ctx, args)
	if err != nil {
		return view.Message{}, err
	}
	return r.explain(ctx, c, found, args.Since)
}

func (r reads) whyClicked(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	c.onlyReads = true
	found, err := c.search.ByPauseName(ctx, action.Record)
	if err != nil {
		return view.Message{}, err
	}
	from, err := r.pauses.RightsFor(ctx, c.Origin, found.ObjectRef)
	if err == nil {
		err = from.Caller.Require(ctx, found.ObjectRef, intent.Need{Verb: authz.Read})
	}
	if err != nil {
		return view.Message{}, err
	}
	return r.explain(ctx, c, found, time.Time{})
}

// explain looks back to since, or an hour if that is zero.
func (r reads) explain(ctx context.Context, c *call, found lookup.Entry, since time.Time) (view.Message, error) {
	return r.describe(ctx, c, found, func(status *hold.Status, snapshot *explain.Snapshot) view.Message {
		past := view.Past{From: cmp.Or(since, time.Now().Add(-time.Hour)), Asked: !since.IsZero(), Zone: c.Caller.Zone}
		past.History = r.fleet[found.Cluster].Inventory.History(found.Scaler, past.From)
		reason := explain.Of(snapshot)
		if reason.Raise > 0 && !c.mayLimit(ctx, found.ObjectRef) {
			reason.Raise = 0
		}
		return view.Why(status, reason, past)
	})
}

// describe reads one object, live. While its cluster is down, the answer is its line of the list.
func (r reads) describe(
	ctx context.Context, c *call, found lookup.Entry, show func(*hold.Status, *explain.Snapshot) view.Message,
) (view.Message, error) {
	cluster := r.fleet[found.Cluster]
	if !cluster.Health.DownSince().IsZero() {
		if found.Kind == keda.KindHPA {
			return view.Message{}, cluster.Health.Usable()
		}
		return r.page(ctx, c, r.rows(ctx, c, found), 1), nil
	}
	status, err := r.pauses.Status(ctx, found.ObjectRef)
	if errors.Is(err, k8s.ErrGone) {
		err = refusal.New(r.fleet.Name(found.ObjectRef) + " has just been deleted or re-created.")
	}
	if err != nil {
		return view.Message{}, err
	}
	return show(status, cluster.Snapshots.Live(ctx, status.Seen, c.Caller.Config)), nil
}
