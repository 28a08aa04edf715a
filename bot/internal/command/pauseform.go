package command

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/slack-go/slack"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/duration"
	"github.com/kedabot/kedabot/internal/intent"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/lookup"
	"github.com/kedabot/kedabot/internal/parallel"
	"github.com/kedabot/kedabot/internal/refusal"
)

// pauseForm serves the form that asks for all that the command pause takes.
type pauseForm struct {
	pauses pauses
	forms  forms
	// reviews are remembered for the type-ahead alone.
	reviews *kube.Memo[bool]
}

func (p pauseForm) open(ctx context.Context, c *call, _ grammar.Args) (view.Message, error) {
	return p.openClicked(ctx, c, view.Action{Verb: view.Pause, Record: "form"})
}

func (p pauseForm) openClicked(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	if err := c.Caller.MayStart(intent.Pause); err != nil {
		return view.Message{}, err
	}
	form := view.PauseForm(p.forms.metadata(c, action), c.Caller.DefaultLength(), c.Caller.Settings.RequireReason)
	return p.forms.open(ctx, c, form, "pause NAME at 0 for 2h")
}

// suggest gives each option a UID as its value, since a name can be too long for one.
func (p pauseForm) suggest(ctx context.Context, c *call) ([]*slack.OptionBlockObject, error) {
	if err := c.Caller.MayStart(intent.Pause); err != nil {
		return nil, err
	}
	entries, err := c.search.Suggest(ctx, strings.Fields(strings.ToLower(*c.delivery.Form.Query)), p.reviews)
	options := make([]*slack.OptionBlockObject, len(entries))
	for i, entry := range entries {
		options[i] = view.TargetOption(entry.ObjectRef, len(c.fleet) > 1)
	}
	return options, err
}

// readPauseForm returns the command that the form stands for, and what is wrong with each field.
func readPauseForm(values map[string]string, settings config.Channel) (grammar.Args, map[string]string) {
	args, wrong := grammar.Args{Verb: "pause", Reason: reasonIn(values)}, map[string]string{}
	count := strings.TrimSpace(values[view.FieldCount])
	switch mode := values[view.FieldMode]; {
	case mode == string(api.ModeReplicas):
		replicas, err := strconv.ParseUint(count, 10, 31)
		args.Replicas = new(int32(replicas))
		if err != nil {
			wrong[view.FieldCount] = "Give a whole number, like 0 or 3."
		}
	case count != "":
		wrong[view.FieldCount] = "This mode takes no count. Clear it, or choose to hold at a count."
	case mode == view.ModePeak:
		args.Peak = true
	case mode == string(api.ModeScaleIn), mode == string(api.ModeScaleOut):
		args.Only = mode
	case mode != string(api.ModeCurrent):
		wrong[view.FieldMode] = "Choose one."
	}

	length := strings.ToLower(strings.TrimSpace(values[view.FieldLength]))
	args.Forever = slices.Contains([]string{"ever", "for ever", "forever"}, length)
	if !args.Forever {
		var err error
		if args.For, err = parseLength(length); err != nil {
			wrong[view.FieldLength] = err.Error()
		}
	}
	if most := settings.MaxDuration.Duration; most > 0 && (args.Forever || args.For > most) {
		wrong[view.FieldLength] = "A pause in this channel can last at most " + duration.Format(most) + "."
	}
	if values[view.FieldAutoResume] != "" {
		args.AutoResume = string(api.AutoResumeSafe)
		if args.Forever {
			wrong[view.FieldAutoResume] = "A pause for ever has no time to resume at."
		}
	}
	if settings.RequireReason && args.Reason == "" || utf8.RuneCountInString(args.Reason) > grammar.MaxReason {
		wrong[view.FieldReason] = "Give a short reason."
	}
	return args, wrong
}

// chosen finds the object that was picked, if the caller may know of it.
func chosen(ctx context.Context, c *call) (api.ObjectRef, error) {
	uid := types.UID(c.delivery.Form.Values[view.FieldTarget])
	found, err := c.search.Unchecked(ctx, lookup.Query{}, func(scaler *keda.Scaler) bool { return scaler.UID == uid })
	if err == nil {
		found, err = parallel.Filter(ctx, found, func(ctx context.Context, entry lookup.Entry) (bool, error) {
			return c.search.MayKnowOf(ctx, authz.Freeze, entry.ObjectRef)
		})
	}
	if err != nil || len(found) != 1 {
		return api.ObjectRef{}, cmp.Or(err, refusal.New("Pick one again: that is gone, or you may not pause it."))
	}
	return found[0].ObjectRef, nil
}

// check adds to wrong what the submission would be refused for. What it cannot tell in time, it lets through to that.
func (pauseForm) check(ctx context.Context, c *call, args grammar.Args, wrong map[string]string) {
	object, err := chosen(ctx, c)
	if refused, is := errors.AsType[*refusal.Error](err); is {
		wrong[view.FieldTarget] = refused.Text
	}
	if err != nil {
		return
	}
	hold := holdOf(args)
	for _, need := range intent.Pause.Rules().Needs(intent.Intent{Terms: termsOf(args, c.Caller)}, api.Target{Object: object, Hold: hold}) {
		field := view.FieldMode
		if need.Verb == authz.Resume {
			field = view.FieldAutoResume
		}
		if allowed, err := c.Caller.May(ctx, need.Verb, object); !allowed && err == nil {
			wrong[field] = "That needs the verb " + string(need.Verb) + ", which you do not have here."
		}
	}
	if object.Kind == keda.ScaledJob && hold.Mode != api.ModeCurrent {
		wrong[view.FieldMode] = "A ScaledJob has no count or direction. Choose the first mode, which stops it starting Jobs."
	}
}

func (p pauseForm) submit(ctx context.Context, c *call, _ view.Action) (view.Message, error) {
	args, wrong := readPauseForm(c.delivery.Form.Values, c.Caller.Settings)
	for _, complaint := range wrong {
		return view.Message{}, refusal.New(complaint)
	}
	object, err := chosen(ctx, c)
	if err != nil {
		return view.Message{}, err
	}
	targets := []api.Target{{Object: object, Hold: holdOf(args)}}
	return p.pauses.change(ctx, c, args, intent.Intent{Kind: intent.Pause, Terms: termsOf(args, c.Caller), Targets: targets})
}
