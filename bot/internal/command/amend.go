package command

import (
	"context"
	"strconv"
	"time"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/hold"
)

// amendments serves extend, adopt and take over.
type amendments struct {
	changer changer
	fleet   fleet.Fleet
	reader  *hold.Reader
	amender *hold.Amender
	buttons *hold.Buttons
	forms   forms
}

// named finds the one pause that a command names. The selection is empty if that was made outside kedabot.
func (a amendments) named(ctx context.Context, c *call, args grammar.Args) (hold.Selection, api.Target, error) {
	if err := needsUnit(args); err != nil {
		return hold.Selection{}, api.Target{}, err
	}
	entry, err := c.one(ctx, args, authz.Freeze)
	if err != nil {
		return hold.Selection{}, api.Target{}, err
	}
	selection, found, err := a.amender.Select(ctx, c.Origin, entry.ObjectRef, args.Verb, args.Verb == "extend")
	if err != nil {
		return hold.Selection{}, api.Target{}, err
	}
	return selection, api.Target{Object: entry.ObjectRef, Hold: &found.Hold}, nil
}

func (a amendments) extend(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	selection, target, err := a.named(ctx, c, args)
	if err != nil {
		return view.Message{}, err
	}
	if len(selection.Pauses) == 0 {
		return view.Message{}, refusal.New(a.fleet.Name(target.Object) + " is under a " + target.Hold.Noun() +
			" that was made outside kedabot, so it has no deadline. " +
			"To give it one: `/keda adopt " + target.Object.Path() + " for 4h`.")
	}
	return view.Message{}, a.amender.Extend(ctx, selection, termsOf(args, c.Caller))
}

func (a amendments) adopt(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	selection, target, err := a.named(ctx, c, args)
	if err != nil {
		return view.Message{}, err
	}
	if len(selection.Pauses) == 0 {
		return a.adoptOutside(ctx, c, args, target)
	}
	newDeadline := args.Forever || args.For > 0 || !args.Until.IsZero()
	return view.Message{}, a.amender.TakeOver(ctx, selection, termsOf(args, c.Caller), newDeadline)
}

func (a amendments) adoptOutside(ctx context.Context, c *call, args grammar.Args, target api.Target) (view.Message, error) {
	return a.changer.submit(ctx, c, c.Origin, intent.Intent{Kind: intent.Adopt, Terms: termsOf(args, c.Caller), Targets: []api.Target{target}})
}

func (a amendments) adoptClicked(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	entry, err := c.search.ByPauseName(ctx, action.Record)
	if err != nil {
		return view.Message{}, err
	}
	for _, one := range a.reader.Set(entry.ObjectRef, entry.Scaler) {
		if found := one.Pause; !found.Owned() && showed(c, action, found) {
			// A button has no way to give the reason that a channel may need.
			args := grammar.Args{Reason: api.Clip(found.Written[api.AnnotationReason], intent.MaxReason-1)}
			if args.Reason == "" && c.Caller.Settings.NeedsReason() {
				args.Reason = "it was held outside kedabot"
			}
			return a.adoptOutside(ctx, c, args, api.Target{Object: entry.ObjectRef, Hold: &found.Hold})
		}
	}
	return view.Message{}, refusal.New("That hold has ended or changed since that message, so I adopted nothing. " +
		"`/keda status` shows how it is now.")
}

// showed reports whether the message of an Adopt button showed a hold. Where the button does not say, its message must be the newer.
func showed(c *call, action view.Action, found *api.FoundPause) bool {
	if action.Shown.Terms != "" {
		return action.Shown.Terms == found.ID()
	}
	posted, err := strconv.ParseFloat(clickOf(c, action).TS, 64)
	return err != nil || found.Since == nil || float64(found.Since.Unix()) <= posted
}

func (a amendments) takeOverClicked(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	selection, err := a.buttons.Select(ctx, c.Origin, clickOf(c, action))
	if err != nil {
		return view.Message{}, err
	}
	return view.Message{}, a.amender.TakeOver(ctx, selection, api.Terms{}, false)
}

func (a amendments) extendClicked(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	selection, err := a.buttons.Select(ctx, c.Origin, clickOf(c, action))
	if err != nil {
		return view.Message{}, err
	}
	if action.Number > 0 {
		return view.Message{}, a.amender.KeepFor(ctx, selection, time.Duration(action.Number)*time.Minute)
	}
	objects, shown, err := selection.Extendable(ctx)
	if err != nil {
		return view.Message{}, err
	}
	action.Shown = shown
	return a.forms.open(ctx, c, view.ExtendForm(objects, a.forms.metadata(c, action)), "extend "+objects[0].Path()+" by 2h")
}

func (a amendments) extendSubmitted(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	length, err := parseLength(c.delivery.Form.Values[view.FieldLength])
	if err != nil {
		return view.Message{}, err
	}
	selection, err := a.buttons.Select(ctx, c.Origin, clickOf(c, action))
	if err != nil {
		return view.Message{}, err
	}
	return view.Message{}, a.amender.KeepFor(ctx, selection, length)
}
