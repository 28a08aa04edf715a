package command

import (
	"context"
	"slices"
	"time"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

func (r reads) history(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	wanted, err := c.search.Names(ctx, args.Query())
	if err != nil {
		return view.Message{}, err
	}
	entries := r.journal.History(wanted)
	if args.Target.Name == "" {
		entries, err = lookup.Readable(ctx, c.search, entries, func(entry journal.Entry) api.ObjectRef { return entry.Object })
	} else {
		entries, err = r.historyOfOne(ctx, c, args, entries)
	}
	if err == nil && len(entries) == 0 && args.Target.Name == "" && args.Namespace != "" {
		err = c.Caller.Require(ctx, c.search.AsTyped(args.Query()), intent.Need{Verb: authz.Read})
	}
	args.By = whoIs(args.By, c)
	entries = slices.DeleteFunc(entries, func(entry journal.Entry) bool {
		return entry.At.Before(args.Since) || args.By != "" && !entry.IsBy(args.By)
	})
	entries, past := journal.Condensed(entries), r.rescales(ctx, c, args)
	if past == nil {
		return view.History(entries, args.Page, c.Caller.Config.History), err
	}
	for _, run := range rules.Runs(past.Steps) {
		entries = append(entries, journal.Entry{At: run.Until.Add(time.Second - 1), Rescale: &run}) // its time has lost its fraction
	}
	slices.SortStableFunc(entries, func(a, b journal.Entry) int { return b.At.Compare(a.At) })
	return view.WithWatching(view.History(entries, args.Page, c.Caller.Config.History), *past), err
}

// rescales is nil unless a command names one workload that has a count, and asks for more than someone's doings.
func (r reads) rescales(ctx context.Context, c *call, args grammar.Args) *fleet.History {
	if args.Target.Name == "" || args.By != "" {
		return nil
	}
	found, err := c.oneToExplain(ctx, args)
	if err != nil || found.Kind == keda.ScaledJob {
		return nil
	}
	return new(r.fleet[found.Cluster].Inventory.History(found.Scaler, args.Since))
}

// historyOfOne keeps the entries that the caller may read, and adds the wider silences that covered the same objects.
func (r reads) historyOfOne(ctx context.Context, c *call, args grammar.Args, entries []journal.Entry) ([]journal.Entry, error) {
	var objects []api.ObjectRef
	for _, entry := range entries {
		if !slices.Contains(objects, entry.Object) {
			objects = append(objects, entry.Object)
		}
	}
	objects, err := parallel.Filter(ctx, objects, func(ctx context.Context, object api.ObjectRef) (bool, error) {
		return c.search.May(ctx, authz.Read, object)
	})
	if err == nil && len(objects) == 0 {
		var found lookup.Entry
		found, err = c.oneToExplain(ctx, args) // the name may be wrong
		objects = append(objects, found.Named())
	}
	if err != nil {
		return nil, err
	}
	return r.journal.History(func(about api.ObjectRef) bool { return slices.ContainsFunc(objects, about.Scope().Covers) }), nil
}
