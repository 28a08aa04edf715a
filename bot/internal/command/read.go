package command

import (
	"context"
	"slices"
	"time"

	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/alert"
	"github.com/kedabot/kedabot/internal/alert/remedy"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/explain"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/hold/window"
	"github.com/kedabot/kedabot/internal/keda"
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
	if len(entries) == 0 {
		return nothingVisible(ctx, c, args)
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
	found, err := c.oneToExplain(ctx, args)
	if err != nil {
		return view.Message{}, err
	}
	if found.Kind == keda.KindHPA {
		return r.explain(ctx, c, found, time.Time{})
	}
	return r.describe(ctx, c, found, func(status *hold.Status, snapshot *explain.Snapshot) view.Message {
		alerts := slices.DeleteFunc(r.alerts.Alerts(), func(a *api.Alert) bool {
			return !a.Open() || !slices.Contains(a.Spec.Parties(), found.ObjectRef)
		})
		schedules := r.schedules.List(func(s *api.Schedule) bool {
			return r.schedules.Covers(s.Spec, func(object api.ObjectRef) bool { return object == found.Named() })
		})
		message := view.Status(status, explain.Of(snapshot), snapshot.Pods, remedy.ThresholdsOf(snapshot))
		return view.WithAlertsAndWindows(message, alerts, r.gone(ctx, alerts), schedules)
	})
}

// gone names the open alerts that a check would not find now. An alert stays open until that has lasted, and through a pause.
func (r reads) gone(ctx context.Context, alerts []*api.Alert) (names []string) {
	for _, open := range alerts {
		if open.Spec.Rule == rules.PauseBlocked || config.RuleName(open.Spec.Rule).Outside() { // only a real check asks about those
			continue
		}
		findings, _, err := r.alerts.Check(ctx, open.Spec.Object, false)
		if err == nil && !slices.ContainsFunc(findings, func(f api.AlertSpec) bool { return f.Name() == open.Name }) {
			names = append(names, open.Name)
		}
	}
	return names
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
