package command

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/alert"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

func (r reads) list(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	entries, err := c.search.List(ctx, args.Query(), lookup.InNamespace(args.Namespace))
	if err != nil {
		return view.Message{}, err
	}
	if len(entries) == 0 {
		return nothingVisible(ctx, c, args)
	}
	selector, err := labels.Parse(args.Selector)
	if err != nil {
		return view.Message{}, err
	}
	entries = slices.DeleteFunc(entries, func(e lookup.Entry) bool { return !selector.Matches(labels.Set(e.Scaler.Labels)) })
	rows := slices.DeleteFunc(r.rows(ctx, c, entries...), func(row view.Row) bool {
		return args.Paused && len(row.Set) == 0 || args.By != "" && !row.Set.HasOwner(whoIs(args.By, c))
	})
	if args.AtMin || args.AtMax {
		rows = r.atBound(rows, args.AtMax)
	}
	if len(rows) == 0 {
		return view.Note("Nothing that you may see " + strings.Join(filters(args), " and ") + "."), nil
	}
	home := string(c.Caller.Settings.Namespace)
	var ranked [4][]view.Row
	for i := range rows {
		place := rank(&rows[i], home)
		ranked[place] = append(ranked[place], rows[i])
	}
	return r.page(ctx, c, slices.Concat(ranked[:]...), args.Page), nil
}

func whoIs(by string, c *call) string {
	if by == grammar.Me {
		return c.Caller.User
	}
	return by
}

// filters words what a list was narrowed down to.
func filters(args grammar.Args) (words []string) {
	if args.Selector != "" {
		words = append(words, "has the labels `"+args.Selector+"`")
	}
	if args.By != "" {
		words = append(words, "is held by that person")
	} else if args.Paused {
		words = append(words, "is paused or limited")
	}
	if args.AtMax {
		words = append(words, "is at its maximum")
	} else if args.AtMin {
		words = append(words, "is at its minimum")
	}
	return words
}

// atBound keeps the rows that are at their maximum, or else their minimum, the longest there first.
func (r reads) atBound(rows []view.Row, high bool) (kept []view.Row) {
	for _, row := range rows {
		if row.Bound = r.fleet[row.Object.Cluster].Inventory.AtBound(row.Scaler, high); row.Bound != nil {
			kept = append(kept, row)
		}
	}
	slices.SortStableFunc(kept, func(a, b view.Row) int { return a.Bound.Since.Compare(b.Bound.Since) })
	return kept
}

// page takes a closer look at the rows that it shows.
func (r reads) page(ctx context.Context, c *call, rows []view.Row, page int) view.Message {
	shown := view.ListPage(rows, page)
	_ = parallel.Each(len(shown), func(i int) error { // what cannot be read is shown from the caches
		cluster := r.fleet[shown[i].Object.Cluster]
		if cluster.Health.DownSince().IsZero() {
			shown[i].Explain(cluster.Snapshots.Glance(ctx, shown[i].Scaler, c.Caller.Config))
		} else {
			shown[i].Explain(cluster.Snapshots.Cached(shown[i].Scaler, c.Caller.Config))
		}
		return nil
	})
	return view.List(rows, page)
}

// rows explains only those that may be in trouble, which is all that their order needs.
func (r reads) rows(ctx context.Context, c *call, entries ...lookup.Entry) []view.Row {
	worst := map[api.ObjectRef]*api.Alert{}
	for _, open := range r.alerts.Alerts() {
		for _, party := range open.Spec.Parties() {
			if other := worst[party]; open.Open() && (other == nil || alert.WorstFirst(open.Spec, other.Spec) < 0) {
				worst[party] = open
			}
		}
	}
	rows := make([]view.Row, len(entries))
	kedaDown := map[string]bool{}
	for i, entry := range entries {
		cluster := r.fleet[entry.Cluster]
		if _, asked := kedaDown[cluster.ID]; !asked {
			kedaDown[cluster.ID] = cluster.Outages.KEDADown(ctx, entry.Namespace)
		}
		rows[i] = view.Row{Object: entry.ObjectRef, Scaler: entry.Scaler, Alert: worst[entry.ObjectRef]}
		if kedaDown[cluster.ID] || !cluster.Snapshots.LooksFine(entry.Scaler) {
			snapshot := cluster.Snapshots.Cached(entry.Scaler, c.Caller.Config)
			snapshot.Outage = cluster.Outages.Of(ctx, entry.Scaler, snapshot.HPA, true)
			rows[i].Set = r.pauses.Set(entry.ObjectRef, entry.Scaler)
			rows[i].Explain(snapshot)
		}
	}
	return rows
}

// rank puts first what a list that is cut short must not lose. home is the channel's namespace.
func rank(row *view.Row, home string) int {
	switch {
	case len(row.Set) > 0:
		return 0
	case row.Troubled():
		return 1
	case row.Object.Namespace == home:
		return 2
	}
	return 3
}

func nothingVisible(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	scope := c.search.AsTyped(args.Query())
	if scope.Namespace == "" {
		return view.Note("There are no autoscalers that you may see from this channel. " +
			"`/keda list -n NAMESPACE` shows which right you need."), nil
	}
	return view.Note("There are no autoscalers in `" + scope.Namespace + "`."), c.Caller.Require(ctx, scope, intent.Need{Verb: authz.Read})
}
