package command

import (
	"context"
	"fmt"
	"slices"

	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/parallel"
	"github.com/kedabot/kedabot/internal/pause"
)

// changeMany previews a change to all that a command covers.
func (c *call) changeMany(ctx context.Context, args grammar.Args, spec api.OperationSpec, hold *api.Hold) (view.Message, error) {
	if len(args.Readings) > 0 {
		question, choices := whichReading(args, "these")
		return c.offer(ctx, args, spec.Action, question, choices)
	}
	entries, err := c.covered(ctx, args, hold)
	if err != nil {
		return view.Message{}, err
	}
	if question, choices := c.whichCluster(args, entries); len(choices) > 0 {
		return c.offer(ctx, args, spec.Action, question, choices)
	}
	if len(entries) > api.MaxTargets {
		return view.Message{}, refuse(fmt.Sprintf("That covers %d autoscalers, and one command can change %d. Split it with `-n`, `-l` or a glob.", len(entries), api.MaxTargets))
	}

	spec.Bulk, spec.Targets = true, make([]api.Target, len(entries))
	skips := make([]*api.Skip, len(entries))
	_ = parallel.Each(len(entries), func(i int) error { // each failure is a skip
		target := &spec.Targets[i]
		if *target = (api.Target{Object: entries[i].ObjectRef, Hold: hold}); args.Verb == "freeze" && target.Object.Kind == keda.ScaledJob {
			skips[i] = &api.Skip{Why: api.SkipOther, Detail: "a freeze would stop its work"}
		} else if args.Peak {
			if target.Hold, _ = c.atPeak(ctx, target.Object); target.Hold == nil {
				skips[i] = &api.Skip{Why: api.SkipOther, Detail: "it has no peak above zero"}
			}
		}
		return nil
	})
	if pause.Leave(&spec, skips); len(spec.Targets) == 0 {
		return view.Message{}, nothingLeft(&api.Operation{Spec: spec})
	}
	return c.change(ctx, spec, args.DryRun)
}

func nothingLeft(op *api.Operation) error {
	return &refusal{why: "every object was skipped", message: view.NothingLeft(op)}
}

// page shows more of a batch, to its author or in a channel that has its message.
func (c *call) page(ctx context.Context, action view.Action) (view.Message, error) {
	op, err := c.Pauses.Operation(ctx, action.Record)
	switch {
	case err != nil:
		return view.Message{}, err
	case op == nil || !op.Spec.Bulk:
	case pause.Open(op) && op.Spec.By.User == c.request.User:
		return view.Preview(op, action.Number), nil
	case len(op.Status.Results) == len(op.Spec.Targets) && slices.ContainsFunc(op.Status.Messages, func(m api.Message) bool { return m.Channel == c.request.Channel }):
		return view.Batch(op, action.Number), nil
	}
	return view.Message{}, refuse("That list is no longer here. `/keda list` shows how things are now.")
}
