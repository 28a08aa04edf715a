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
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/parallel"
	"github.com/kedabot/kedabot/internal/rules"
)

func (c *call) check(ctx context.Context, args grammar.Args) (view.Message, error) {
	if args.Target.Name == "" {
		return c.checkAll(ctx, args)
	}
	found, err := c.findOne(ctx, args, authz.Read)
	if err != nil {
		return view.Message{}, err
	}
	findings, undecided, err := c.Alerts.Check(ctx, found.ObjectRef, true)
	if err != nil {
		return view.Message{}, err
	}
	slices.SortFunc(findings, alert.WorstFirst)
	return view.Checked(c.name(found.ObjectRef), findings, undecided), nil
}

// checkAll takes the answers of admission and validators from the open alerts if there are many objects: asking would take minutes.
func (c *call) checkAll(ctx context.Context, args grammar.Args) (view.Message, error) {
	clusters, err := c.clusters(args)
	if err != nil {
		return view.Message{}, err
	}
	var objects []api.ObjectRef
	for _, id := range clusters {
		if loaded, err := c.loaded(ctx, c.Fleet[id]); err != nil {
			return view.Message{}, err
		} else if loaded {
			objects = append(objects, c.Fleet[id].Checkable()...)
		}
	}
	objects = slices.DeleteFunc(objects, func(o api.ObjectRef) bool { return args.Namespace != "" && o.Namespace != args.Namespace })
	if objects, err = readable(ctx, c, objects, func(o api.ObjectRef) api.ObjectRef { return o }); err != nil {
		return view.Message{}, err
	}
	if len(objects) == 0 {
		return c.nothingVisible(ctx, args)
	}
	const mostAsked = 16
	live, found := len(objects) <= mostAsked, make([][]api.AlertSpec, len(objects))
	if err := parallel.Each(len(objects), func(i int) error {
		findings, _, err := c.Alerts.Check(ctx, objects[i], live)
		found[i] = slices.DeleteFunc(findings, func(f api.AlertSpec) bool { return f.Object != objects[i] })
		return err
	}); err != nil {
		return view.Message{}, err
	}
	all := slices.Concat(found...)
	for _, open := range c.Alerts.Alerts() {
		if rule := open.Spec.Rule; !live && open.Open() && (rule == rules.PauseBlocked || config.RuleName(rule).Outside()) && slices.Contains(objects, open.Spec.Object) {
			all = append(all, open.Spec)
		}
	}
	slices.SortFunc(all, alert.WorstFirst)
	subject := fmt.Sprintf("the %d autoscalers that you may see", len(objects))
	if len(objects) == 1 {
		subject = c.name(objects[0])
	}
	return view.Checked(subject, all, nil), nil
}
