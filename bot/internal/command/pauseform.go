package command

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/scheduler"
)

// reviewFormWithin leaves the rest of a trigger's three seconds for opening the form.
const reviewFormWithin = 1500 * time.Millisecond

// pauseForm serves the form that asks for all that the command pause takes.
type pauseForm struct {
	pauses pauses
	forms  forms
	// reviews are remembered for the type-ahead alone.
	reviews *kube.Memo[bool]
}

func (p pauseForm) open(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	if err := c.Caller.MayStart(intent.Pause); err != nil {
		return view.Message{}, err
	}
	offer := view.FormOffer{
		Length: c.Caller.DefaultLength(), NeedsReason: c.Caller.Settings.NeedsReason(), Limits: c.Caller.Config.AllowLimits,
		Mode: api.ModeCurrent,
	}
	instead, action := "pause NAME at 0 for 2h", view.Action{Verb: view.Pause, Record: "form"}
	if args.Verb == "limit" {
		if !offer.Limits {
			return view.Message{}, access.ErrLimitsOff
		}
		offer.Mode, instead, action.Record = api.ModeLimit, "limit NAME min 20 for 2h", args.Verb
	}
	// What cannot be told in time is left to the form's own checks.
	reviewing, cancel := context.WithTimeout(ctx, reviewFormWithin)
	defer cancel()
	err := c.search.RequireAnyToHold(reviewing, p.reviews)
	_, forbidden := errors.AsType[*access.Forbidden](err)
	if _, refused := errors.AsType[*refusal.Error](err); forbidden || refused {
		return view.Message{}, err
	}
	if c.delivery.Mention {
		return view.FormButton(action), nil
	}
	return p.forms.open(ctx, c, view.PauseForm(p.forms.metadata(c, action), offer), instead)
}

func (p pauseForm) openClicked(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	return p.open(ctx, c, grammar.Args{Verb: action.Record})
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
	readMode(values, &args, wrong)
	length := strings.ToLower(strings.TrimSpace(values[view.FieldLength]))
	args.Forever = slices.Contains(intent.ForeverWords(), length)
	if !args.Forever {
		var err error
		if args.For, err = parseLength(length); err != nil {
			wrong[view.FieldLength] = err.Error()
		}
	}
	if most := settings.MaxDuration.Duration; most > 0 && (args.Forever || args.For > most) {
		wrong[view.FieldLength] = "A pause or a limit in this channel can last at most " + scheduler.FormatDuration(most) + "."
	}
	if values[view.FieldAutoResume] != "" {
		args.AutoResume = string(api.AutoResumeSafe)
	}
	if settings.NeedsReason() && args.Reason == "" {
		wrong[view.FieldReason] = "Give a short reason."
	}
	fields := map[intent.Part]string{
		intent.Minimum: view.FieldMin, intent.Maximum: view.FieldMax, intent.Reason: view.FieldReason, intent.AutoResume: view.FieldAutoResume,
	}
	for _, found := range args.Mistakes(values[view.FieldMode] == string(api.ModeLimit)) {
		wrong[fields[found.Part]] = cmp.Or(wrong[fields[found.Part]], found.Problem)
	}
	return args, wrong
}

// readMode reads the mode and the counts that go with it, and adds to wrong.
func readMode(values map[string]string, args *grammar.Args, wrong map[string]string) {
	mode := values[view.FieldMode]
	count := func(field string, takenBy api.Mode, otherwise string) *int32 {
		typed := strings.TrimSpace(values[field])
		number, ok := intent.ParseCount(typed)
		switch {
		case mode != string(takenBy) && typed != "":
			wrong[field] = otherwise
		case mode != string(takenBy), typed == "" && takenBy == api.ModeLimit:
		default:
			if !ok {
				wrong[field] = "Give a whole number, like 0 or 3." // the mode's rights are still checked
			}
			return &number
		}
		return nil
	}
	const noBound = "This mode takes no bounds. Clear it, or choose to limit."
	args.Replicas = count(view.FieldCount, api.ModeReplicas, "This mode takes no count. Clear it, or choose to hold at a count.")
	args.Min, args.Max = count(view.FieldMin, api.ModeLimit, noBound), count(view.FieldMax, api.ModeLimit, noBound)
	switch mode {
	case string(api.ModeCurrent), string(api.ModeReplicas), string(api.ModeLimit):
	case view.ModePeak:
		args.Own.Replicas = intent.Peak
	case string(api.ModeScaleIn), string(api.ModeScaleOut):
		args.Only = mode
	default:
		wrong[view.FieldMode] = "Choose one."
	}
}

// chosen finds the object that was picked, if the caller may know of it.
func chosen(ctx context.Context, c *call, args grammar.Args) (api.ObjectRef, error) {
	verb := authz.Freeze
	if args.Limits() {
		verb = authz.Limit
	}
	uid := types.UID(c.delivery.Form.Values[view.FieldTarget])
	found, err := c.search.Unchecked(ctx, lookup.Query{}, func(scaler *keda.Scaler) bool { return scaler.UID == uid })
	if err == nil {
		found, err = parallel.Filter(ctx, found, func(ctx context.Context, entry lookup.Entry) (bool, error) {
			return c.search.MayKnowOf(ctx, verb, entry.ObjectRef)
		})
	}
	if err != nil || len(found) != 1 {
		return api.ObjectRef{}, cmp.Or(err, refusal.New("Pick one again: that is gone, or you may not pause it."))
	}
	return found[0].ObjectRef, nil
}

// check adds to wrong what the submission would be refused for. What it cannot tell in time, it lets through to that.
func (pauseForm) check(ctx context.Context, c *call, args grammar.Args, wrong map[string]string) {
	object, err := chosen(ctx, c, args)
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
	if object.Kind == keda.ScaledJob && args.Min != nil {
		wrong[view.FieldMin] = "A ScaledJob takes only a maximum."
	} else if object.Kind == keda.ScaledJob && hold.Mode != api.ModeCurrent && !hold.Limits() {
		wrong[view.FieldMode] = "A ScaledJob has no count or direction. Choose the first mode, which stops it starting Jobs."
	}
}

func (p pauseForm) submit(ctx context.Context, c *call, _ view.Action) (view.Message, error) {
	args, wrong := readPauseForm(c.delivery.Form.Values, c.Caller.Settings)
	for _, complaint := range wrong {
		return view.Message{}, refusal.New(complaint)
	}
	object, err := chosen(ctx, c, args)
	if err != nil {
		return view.Message{}, err
	}
	targets := []api.Target{{Object: object, Hold: holdOf(args)}}
	return p.pauses.change(ctx, c, args, intent.Intent{Kind: intent.Pause, Terms: termsOf(args, c.Caller), Targets: targets})
}
