package command

import (
	"cmp"
	"context"

	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/alert"
	"github.com/kedabot/kedabot/internal/alert/remedy"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/change/request"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
)

// removals serves the button that removes a rival HPA. Its question is answered like any other.
type removals struct {
	journal *journal.Journal
	alerts  *alert.Service
	editor  *request.Editor
	hpas    *remedy.HPAs
}

// conflictOf returns what an Alert or a blocked Operation names.
func (r removals) conflictOf(ctx context.Context, c *call, record string) (remedy.Conflict, error) {
	op, err := r.journal.Get(ctx, record)
	if err != nil {
		return remedy.Conflict{}, err
	}
	if op != nil {
		if conflict, blocked := remedy.BlockedBy(op); blocked {
			return conflict, nil
		}
		return remedy.Conflict{}, errUnknownButton
	}
	alerts, err := r.alerts.Sharing(record, c.delivery.Channel)
	if err != nil {
		return remedy.Conflict{}, err
	}
	// The alert that the button names is the one whose HPA the message showed.
	for _, open := range alerts {
		if spec := open.Spec; open.Name == record && spec.Rule == rules.HPAConflict && spec.Other != nil {
			return remedy.Conflict{Object: spec.Object, HPA: *spec.Other}, nil
		}
	}
	return remedy.Conflict{}, refusal.New("That HPA no longer conflicts, so I removed nothing. `/keda alerts` shows what is open.")
}

func (r removals) ask(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	conflict, err := r.conflictOf(ctx, c, action.Record)
	if err != nil {
		return view.Message{}, err
	}
	var thread string
	if !c.delivery.Click.Private {
		thread = cmp.Or(c.Thread, c.delivery.Click.TS)
	}
	planned, remaining, err := r.hpas.Plan(ctx, c.Origin, conflict, thread)
	if err != nil {
		return view.Message{}, err
	}
	op, err := r.editor.Ask(ctx, c.Origin, planned)
	if err != nil {
		return view.Message{}, err
	}
	return view.ConfirmRemoval(op, remaining), nil
}
