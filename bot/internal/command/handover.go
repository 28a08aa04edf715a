package command

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/bot/internal/transport"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/hold"
)

// handOvers offers all of someone's pauses to another person. An offer grants nothing: to accept is to take each over.
type handOvers struct {
	amendments amendments
	slack      *send.Client
	windows    windows
	failures   failures
}

func (h handOvers) ask(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	forms := h.amendments.forms
	return forms.open(ctx, c, view.HandOverForm(forms.metadata(c, action)), "adopt NAME")
}

// checkSuccessor says what is wrong with the person who was picked. What it cannot tell, their click on Accept will.
func checkSuccessor(ctx context.Context, slack *send.Client, form transport.Request) map[string]string {
	successor := form.Form.Values[view.FieldPerson]
	if successor == "" || successor == form.User {
		return map[string]string{view.FieldPerson: "Pick somebody else."}
	}
	if member, err := slack.Member(ctx, successor); err == nil && member.Barred != "" {
		return map[string]string{view.FieldPerson: "Pick a full member of this workspace."}
	}
	return nil
}

func (h handOvers) offer(ctx context.Context, c *call, _ view.Action) (view.Message, error) {
	c.onlyReads = true
	for _, complaint := range checkSuccessor(ctx, h.slack, c.delivery) {
		return view.Message{}, refusal.New(complaint)
	}
	groups, err := h.amendments.reader.OwnedBy(ctx, c.Caller.User)
	if err != nil {
		return view.Message{}, err
	}
	windows := comingWindows(h.windows.schedules, c.Caller.User)
	if len(groups)+len(windows) == 0 {
		return view.Note("Nothing is paused or limited in your name, so there is nothing to hand over."), nil
	}
	successor := c.delivery.Form.Values[view.FieldPerson]
	for _, offer := range view.Offers(groups, windows) {
		if _, err := h.slack.PostFor(ctx, successor, send.Place{Channel: successor}, offer); err != nil {
			return view.Failed("I could not send them the whole offer. It all stays yours, unless they take it over.", err, ""), nil
		}
	}
	return view.Offered(successor, len(slices.Concat(groups...)), len(windows)), nil
}

// accept makes one request of each group, since each has its own channel, and so its own rights.
func (h handOvers) accept(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	var left []view.Message
	for i, takeOver := range action.Each {
		one := *c
		one.Name = api.OperationName(fmt.Sprint(c.delivery.ID, "/", i))
		if why, answer := h.takeOver(ctx, &one, takeOver); !answer {
			return view.Message{}, nil // another delivery of the click is ahead
		} else if !why.Empty() {
			left, c.outcome = append(left, why), one.outcome
		}
	}
	if offer := (send.Place{Channel: c.delivery.Channel, TS: c.delivery.Click.TS}); len(left) == 0 && offer.TS != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), decideWithin) // a long offer has used up the time
		defer cancel()
		// It is all theirs by now, so a button that stays does no harm.
		_ = h.slack.Edit(ctx, offer, view.Note("🤝 You have accepted this offer. My Home tab lists what is yours."))
	}
	return view.Accepted(len(action.Each)-len(left), len(action.Each), left), nil
}

// takeOver returns nothing if the pauses are the caller's afterwards or over, and otherwise why not. answer is as for failures.explain.
func (h handOvers) takeOver(ctx context.Context, c *call, action view.Action) (why view.Message, answer bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), decideWithin)
	defer cancel()
	if api.IsScheduleName(action.Record) {
		if err := h.windows.requests.TakeOver(ctx, c.Origin, action.Record, action.Shown.Terms); err != nil {
			return h.failures.explain(ctx, c, err)
		}
		return view.Message{}, true
	}
	selection, err := h.amendments.buttons.Select(ctx, c.Origin, clickOf(c, action))
	if err == nil && len(selection.Pauses) > 0 {
		_, err = h.amendments.amender.TakeOver(ctx, selection, api.Terms{}, false)
	}
	if err != nil && !errors.Is(err, hold.ErrOver) {
		return h.failures.explain(ctx, c, err)
	}
	notTheirs := func(record *api.Pause) bool { return record.Spec.Owner.User != c.Caller.User }
	// A take-over leaves out what the caller has no right to, so only the records tell what is theirs.
	selection, err = h.amendments.buttons.Select(ctx, c.Origin, clickOf(c, action))
	if errors.Is(err, hold.ErrOver) || err == nil && !slices.ContainsFunc(slices.Concat(selection.Pauses, selection.Changed), notTheirs) {
		selection, err = h.amendments.buttons.CarriedOn(ctx, clickOf(c, action))
	}
	if err != nil {
		return failure(err, "So I cannot tell whether you have it all.", ""), true
	}
	selection.Changed = slices.DeleteFunc(slices.Concat(selection.Pauses, selection.Changed),
		func(record *api.Pause) bool { return !notTheirs(record) })
	if len(selection.Changed) > 0 {
		return view.NotTakenOver(selection), true
	}
	return view.Message{}, true
}
