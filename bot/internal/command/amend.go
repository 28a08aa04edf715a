package command

import (
	"context"
	"errors"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

// named finds one hold of each object that a command names: those with a record, and the others.
func (a amendments) named(ctx context.Context, c *call, args grammar.Args) (hold.Selection, []api.Target, error) {
	if err := needsUnit(args); err != nil {
		return hold.Selection{}, nil, err
	}
	entries, err := c.named(ctx, args, authz.Freeze, true)
	if err != nil {
		return hold.Selection{}, nil, err
	}
	objects := make([]api.ObjectRef, len(entries))
	for i, entry := range entries {
		objects[i] = entry.ObjectRef
	}
	selection, outside, err := a.amender.Select(ctx, c.Origin, objects, args.Verb, args.Verb == "extend")
	selection.Batch = args.Bulk()
	return selection, outside, err
}

func (a amendments) extend(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	selection, outside, err := a.named(ctx, c, args)
	switch {
	case err != nil:
		return view.Message{}, err
	case len(selection.Pauses) == 0:
		return view.Message{}, refusal.New(a.fleet.Name(outside[0].Object) + " is under a " + outside[0].Hold.Noun() +
			" that was made outside kedabot, so it has no deadline. To give it one: `/keda adopt " + outside[0].Object.Path() + " for 4h`.")
	case !args.Timed() && len(selection.Pauses) == 1:
		record := selection.Pauses[0].Spec
		return view.Message{}, c.ask(ctx, args, howLong(args, "the "+record.Hold.Noun()+" of "+a.fleet.Name(record.Object)))
	case !args.Timed():
		return view.Message{}, c.ask(ctx, args, howLong(args, "these"))
	}
	for _, target := range outside {
		selection.Skipped = append(selection.Skipped, api.Skip{Object: target.Object, Why: api.SkipOther, Detail: hold.AdoptFirst})
	}
	return previewed(a.amender.Extend(ctx, selection, termsOf(args, c.Caller)))
}

// adopt makes two requests of a batch that has holds of both sorts, since one changes records and the other makes them.
func (a amendments) adopt(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	selection, outside, err := a.named(ctx, c, args)
	var recorded view.Message
	if err == nil && len(selection.Pauses) > 0 {
		recorded, err = previewed(a.amender.TakeOver(ctx, selection, termsOf(args, c.Caller), args.Timed()))
		c.Name = api.OperationName(c.Name + "/outside")
		selection.Skipped = nil
	}
	if refused, is := errors.AsType[*refusal.Error](err); len(outside) == 0 || err != nil && (!is || !refused.Needless) {
		return recorded, err
	}
	others, err := a.changer.submit(ctx, c, c.Origin, intent.Intent{
		Kind: intent.Adopt, Terms: termsOf(args, c.Caller), Batch: selection.Batch, Targets: outside, Skipped: selection.Skipped,
	})
	if err != nil || recorded.Empty() {
		return others, err
	}
	// Each is a message of its own, since an answer takes its question away.
	return others, c.reply.Privately(ctx, recorded)
}

// previewed shows the question that a change of many holds has stored, if any.
func previewed(question *api.Operation, err error) (view.Message, error) {
	if question == nil || err != nil {
		return view.Message{}, err
	}
	return view.Preview(question, 0), nil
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
			targets := []api.Target{{Object: entry.ObjectRef, Hold: &found.Hold}}
			return a.changer.submit(ctx, c, c.Origin, intent.Intent{Kind: intent.Adopt, Terms: termsOf(args, c.Caller), Targets: targets})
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
	return previewed(a.amender.TakeOver(ctx, selection, api.Terms{}, false))
}

func (a amendments) extendClicked(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	selection, err := a.buttons.Select(ctx, c.Origin, clickOf(c, action))
	if err != nil {
		return view.Message{}, err
	}
	switch length := time.Duration(action.Number) * time.Minute; {
	case length > 0 && c.delivery.InHome(): // a reminder's buttons count from now, but Home shows holds that are not due yet
		return previewed(a.amender.Extend(ctx, selection, api.Terms{For: &metav1.Duration{Duration: length}}))
	case length > 0:
		return view.Message{}, a.amender.KeepFor(ctx, selection, length)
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
