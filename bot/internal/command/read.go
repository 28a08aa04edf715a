package command

import (
	"context"
	"slices"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/alert"
	"github.com/kedabot/kedabot/internal/alert/remedy"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/diagnose/explain"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/hold/window"
)

// reads serves the commands that show how things stand.
type reads struct {
	fleet     fleet.Fleet
	pauses    *hold.Reader
	alerts    *alert.Service
	schedules *window.Schedules
	journal   *journal.Journal
}

// overview answers /keda alone.
func (r reads) overview(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	entries, err := c.search.List(ctx, args.Query(), lookup.InNamespace(""))
	if err != nil {
		return view.Message{}, err
	}
	alerts, err := r.openAlerts(ctx, c, args)
	var paused, troubled []view.Row
	for _, row := range r.rows(ctx, c, entries...) {
		if len(row.Set) > 0 {
			paused = append(paused, row)
		} else if row.Troubled() && row.Alert == nil {
			troubled = append(troubled, row)
		}
	}
	return view.Overview(paused, troubled, slices.DeleteFunc(alerts, func(a *api.Alert) bool { return a.Status.Silence != nil })), err
}

func (r reads) status(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	if args.Target.Name == "" {
		return r.list(ctx, c, args)
	}
	found, err := c.one(ctx, args, authz.Read)
	if err != nil {
		return view.Message{}, err
	}
	return r.describe(ctx, c, found, func(status *hold.Status, snapshot *explain.Snapshot) view.Message {
		alerts := slices.DeleteFunc(r.alerts.Alerts(), func(a *api.Alert) bool {
			return !a.Open() || !slices.Contains(a.Spec.Parties(), found.ObjectRef)
		})
		schedules := r.schedules.List(func(s *api.Schedule) bool { return s.Spec.Object == found.Named() })
		thresholds := remedy.ThresholdsOf(r.fleet[found.Cluster], found.Scaler, c.Caller.Config)
		return view.WithAlertsAndWindows(view.Status(status, explain.Of(snapshot), snapshot.Pods, thresholds), alerts, schedules)
	})
}

func (r reads) list(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	entries, err := c.search.List(ctx, args.Query(), lookup.InNamespace(args.Namespace))
	if err != nil {
		return view.Message{}, err
	}
	if len(entries) == 0 {
		return nothingVisible(ctx, c, args)
	}
	rows := r.rows(ctx, c, entries...)
	if args.Paused {
		rows = slices.DeleteFunc(rows, func(row view.Row) bool { return len(row.Set) == 0 })
	}
	if len(rows) == 0 {
		return view.Note("Nothing that you may see is paused or limited."), nil
	}
	home := string(c.Caller.Settings.Namespace)
	slices.SortStableFunc(rows, func(a, b view.Row) int { return rank(a, home) - rank(b, home) })
	return view.List(rows, args.Page), nil
}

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
	for i, entry := range entries {
		snapshot := r.fleet[entry.Cluster].Snapshots.Cached(ctx, entry.Scaler, c.Caller.Config)
		rows[i] = view.Row{
			Object: entry.ObjectRef, Scaler: entry.Scaler, Set: r.pauses.Set(entry.ObjectRef, entry.Scaler),
			Snapshot: snapshot, Reason: explain.Of(snapshot), Alert: worst[entry.ObjectRef],
		}
	}
	return rows
}

// rank puts first what a list that is cut short must not lose. home is the channel's namespace.
func rank(row view.Row, home string) int {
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

func (r reads) listAlerts(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	alerts, err := r.openAlerts(ctx, c, args)
	if err != nil {
		return view.Message{}, err
	}
	silences, err := visible(ctx, c, args, r.alerts.Silencer.InForce(), func(s api.SilenceSpec) api.ObjectRef { return s.Scope.Ref() })
	return view.Alerts(alerts, silences), err
}

func (r reads) openAlerts(ctx context.Context, c *call, args grammar.Args) ([]*api.Alert, error) {
	open := slices.DeleteFunc(r.alerts.Alerts(), func(a *api.Alert) bool { return !a.Open() })
	return visible(ctx, c, args, open, objectOfAlert)
}

func objectOfAlert(a *api.Alert) api.ObjectRef { return a.Spec.Object }

// visible keeps the items in the clusters and the namespace that a command means, if the caller may read them.
func visible[T any](ctx context.Context, c *call, args grammar.Args, items []T, about func(T) api.ObjectRef) ([]T, error) {
	clusters, err := c.search.Clusters(args.Query())
	if err != nil {
		return nil, err
	}
	items = slices.DeleteFunc(items, func(item T) bool {
		object := about(item)
		return !slices.Contains(clusters, object.Cluster) || args.Namespace != "" && object.Namespace != "" && object.Namespace != args.Namespace
	})
	return lookup.Readable(ctx, c.search, items, about)
}
