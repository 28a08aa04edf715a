package command

import (
	"context"
	"slices"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/lookup"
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
	if args.By == grammar.Me {
		args.By = c.Caller.User
	}
	entries = slices.DeleteFunc(entries, func(entry journal.Entry) bool {
		return entry.At.Before(args.Since) || args.By != "" && !entry.IsBy(args.By)
	})
	return view.History(journal.Condensed(entries), args.Page, c.Caller.Config.History), err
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
		found, err = c.one(ctx, args, authz.Read) // the name may be wrong
		objects = append(objects, found.Named())
	}
	if err != nil {
		return nil, err
	}
	return r.journal.History(func(about api.ObjectRef) bool { return slices.ContainsFunc(objects, about.Scope().Covers) }), nil
}
