package command

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/parallel"
	"github.com/kedabot/kedabot/internal/rules"
)

func (c *call) alerts(ctx context.Context, args grammar.Args) (view.Message, error) {
	clusters, err := c.clusters(args)
	if err != nil {
		return view.Message{}, err
	}
	wanted := func(object api.ObjectRef) bool {
		return slices.Contains(clusters, object.Cluster) && (args.Namespace == "" || object.Namespace == "" || object.Namespace == args.Namespace)
	}
	alerts := slices.DeleteFunc(c.Alerts.Alerts(), func(a *api.Alert) bool { return !a.Open() || !wanted(a.Spec.Object) })
	if alerts, err = readable(ctx, c, alerts, func(a *api.Alert) api.ObjectRef { return a.Spec.Object }); err != nil {
		return view.Message{}, err
	}
	silences := slices.DeleteFunc(c.Alerts.Silences(), func(s api.SilenceSpec) bool { return !wanted(s.Scope.Ref()) })
	silences, err = readable(ctx, c, silences, func(s api.SilenceSpec) api.ObjectRef { return s.Scope.Ref() })
	return view.Alerts(alerts, silences), err
}

// sharing returns the open Alerts in the message whose button names a record.
func (c *call) sharing(record string) ([]*api.Alert, error) {
	alerts := c.Alerts.Alerts()
	var post *api.Post
	if i := slices.IndexFunc(alerts, func(a *api.Alert) bool { return a.Name == record }); i >= 0 {
		post = alerts[i].PostIn(c.request.Channel)
	}
	alerts = slices.DeleteFunc(alerts, func(a *api.Alert) bool {
		own := a.PostIn(c.request.Channel)
		return !a.Open() || a.Name != record && (post == nil || post.Burst || own == nil || own.TS != post.TS)
	})
	if len(alerts) == 0 {
		return nil, refuse("That alert is closed, so I changed nothing. `/keda alerts` shows what is open.")
	}
	return alerts[:min(len(alerts), view.MostSharing)], nil
}

// permitted keeps the alerts whose objects the caller may do verb to, and refuses if that is none of them.
func (c *call) permitted(ctx context.Context, verb authz.Verb, alerts []*api.Alert) ([]*api.Alert, error) {
	allowed, err := parallel.Filter(ctx, alerts, func(ctx context.Context, a *api.Alert) (bool, error) { return c.may(ctx, verb, a.Spec.Object) })
	if err == nil && len(allowed) == 0 {
		err = c.lacks(ctx, verb, alerts[0].Spec.Object, "")
	}
	return allowed, err
}

func (c *call) recheck(ctx context.Context, record string) (view.Message, error) {
	alerts, err := c.sharing(record)
	if err == nil {
		alerts, err = c.permitted(ctx, authz.Read, alerts)
	}
	if err != nil {
		return view.Message{}, err
	}
	var unsure atomic.Bool
	standing, err := parallel.Filter(ctx, alerts, func(ctx context.Context, alert *api.Alert) (bool, error) {
		findings, undecided, err := c.Alerts.Check(ctx, alert.Spec.Object, true)
		if rules.Unsure(undecided, alert.Spec.Rule) {
			unsure.Store(true)
		}
		return slices.ContainsFunc(findings, func(f api.AlertSpec) bool { return f.Name() == alert.Name }), err
	})
	switch rule := "`" + alerts[0].Spec.Rule + "`"; {
	case err != nil:
		return view.Message{}, err
	case len(standing) > 1:
		return view.Note(fmt.Sprintf("Checked just now: %s is *still there* on %d objects.", rule, len(standing))), nil
	case len(standing) == 1:
		return view.Note("Checked just now: " + rule + " is *still there* on " + c.name(standing[0].Spec.Object) + "."), nil
	case unsure.Load():
		return view.Note("I cannot judge " + rule + " just now. `/keda check " + alerts[0].Spec.Object.Path() + "` shows what I can."), nil
	default:
		return view.Note("✅ Checked just now: " + rule + " is *gone*. I will mark the alert resolved once that has held for a while."), nil
	}
}
