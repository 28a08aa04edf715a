package command

import (
	"context"
	"fmt"
	"slices"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/alert"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
)

// checks runs the rules on demand.
type checks struct {
	fleet  fleet.Fleet
	alerts *alert.Service
}

func (k checks) check(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	if args.Target.Name == "" {
		return k.checkAll(ctx, c, args)
	}
	found, err := c.one(ctx, args, authz.Read)
	if err != nil {
		return view.Message{}, err
	}
	findings, undecided, err := k.alerts.Check(ctx, found.ObjectRef, true)
	slices.SortFunc(findings, alert.WorstFirst)
	return view.Checked(k.fleet.Name(found.ObjectRef), findings, undecided), err
}

func (k checks) checkAll(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	clusters, err := c.search.Loaded(ctx, args.Query())
	if err != nil {
		return view.Message{}, err
	}
	var objects []api.ObjectRef
	for _, cluster := range clusters {
		objects = append(objects, cluster.Inventory.Checkable()...)
	}
	objects, err = visible(ctx, c, args, objects, func(object api.ObjectRef) api.ObjectRef { return object })
	if err != nil {
		return view.Message{}, err
	}
	if len(objects) == 0 {
		return nothingVisible(ctx, c, args)
	}
	subject := fmt.Sprintf("the %d autoscalers that you may see", len(objects))
	if len(objects) == 1 {
		subject = k.fleet.Name(objects[0])
	}
	findings, err := k.alerts.CheckAll(ctx, objects)
	return view.Checked(subject, findings, nil), err
}

// clickedAlerts returns the open alerts of a button's message on which the caller has a verb, and refuses if there are none.
func clickedAlerts(ctx context.Context, c *call, alerts *alert.Service, action view.Action, verb authz.Verb) ([]*api.Alert, error) {
	sharing, err := alerts.Sharing(action.Record, c.delivery.Channel)
	if err != nil {
		return nil, err
	}
	return access.Permitted(ctx, c.Caller, verb, sharing, objectOfAlert)
}

func (k checks) recheck(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	c.onlyReads = true
	alerts, err := clickedAlerts(ctx, c, k.alerts, action, authz.Read)
	if err != nil {
		return view.Message{}, err
	}
	standing, unsure, err := k.alerts.Recheck(ctx, alerts)
	switch rule := "`" + alerts[0].Spec.Rule + "`"; {
	case err != nil:
		return view.Message{}, err
	case len(standing) > 1:
		return view.Note(fmt.Sprintf("Checked just now: %s is *still there* on %d objects.", rule, len(standing))), nil
	case len(standing) == 1:
		return view.Note("Checked just now: " + rule + " is *still there* on " + k.fleet.Name(standing[0].Spec.Object) + "."), nil
	case unsure:
		return view.Note("I cannot judge " + rule + " just now. `/keda check " + alerts[0].Spec.Object.Path() + "` shows what I can."), nil
	default:
		return view.Note("✅ Checked just now: " + rule + " is *gone*. I will mark the alert resolved once that has held for a while."), nil
	}
}
