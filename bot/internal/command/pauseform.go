package command

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/transport"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/duration"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/parallel"
	"github.com/kedabot/kedabot/scheduler"
)

func (c *call) openPauseForm(ctx context.Context) (view.Message, error) {
	if c.config.AlertsOnly {
		return view.Message{}, refuse("I am installed for alerts only, so I pause nothing.")
	}
	if err := c.requireListed(); err != nil {
		return view.Message{}, err
	}
	form := view.PauseForm(c.formMetadata(view.Action{Verb: view.Pause, Record: "form"}), c.defaultLength(), c.caller.settings.RequireReason)
	return c.openForm(ctx, form, "pause NAME at 0 for 2h")
}

// readPauseForm returns the command that the form stands for, and what is wrong with each field.
func readPauseForm(values map[string]string, settings config.Channel) (grammar.Args, map[string]string) {
	args, wrong := grammar.Args{Verb: "pause", Reason: strings.Join(strings.Fields(values[view.FieldReason]), " ")}, map[string]string{}
	count := strings.TrimSpace(values[view.FieldCount])
	switch mode := values[view.FieldMode]; {
	case mode == string(api.ModeReplicas):
		replicas, err := strconv.ParseUint(count, 10, 31)
		if args.Replicas = new(int32(replicas)); err != nil {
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
	var err error
	if args.Forever = slices.Contains([]string{"ever", "for ever", "forever"}, length); !args.Forever {
		if args.For, err = scheduler.ParseDuration(length); err != nil {
			wrong[view.FieldLength] = "That is not a duration: " + err.Error() + "."
		}
	}
	if most := settings.MaxDuration.Duration; most > 0 && (args.Forever || args.For > most) {
		wrong[view.FieldLength] = "A pause in this channel can last at most " + duration.Format(most) + "."
	}
	if values[view.FieldAutoResume] != "" {
		if args.AutoResume = string(api.AutoResumeSafe); args.Forever {
			wrong[view.FieldAutoResume] = "A pause for ever has no time to resume at."
		}
	}
	if settings.RequireReason && args.Reason == "" || utf8.RuneCountInString(args.Reason) > grammar.MaxReason {
		wrong[view.FieldReason] = "Give a short reason."
	}
	return args, wrong
}

// chosen finds the object that was picked, if the caller may know of it.
func (c *call) chosen(ctx context.Context) (api.ObjectRef, error) {
	uid := types.UID(c.request.Form.Values[view.FieldTarget])
	found, err := c.cached(ctx, grammar.Args{}, func(scaler *keda.Scaler) bool { return scaler.UID == uid })
	if err == nil {
		found, err = parallel.Filter(ctx, found, func(ctx context.Context, e entry) (bool, error) {
			return c.mayKnowOf(ctx, e.ObjectRef, authz.Freeze)
		})
	}
	if err != nil || len(found) != 1 {
		return api.ObjectRef{}, cmp.Or(err, refuse("Pick one again: that is gone, or you may not pause it."))
	}
	return found[0].ObjectRef, nil
}

// checkPauseForm decides nothing: the submission is authorized like a command. What it cannot tell in time, it lets through to that.
func (h *Handler) checkPauseForm(ctx context.Context, request transport.Request) map[string]string {
	args, wrong := readPauseForm(request.Form.Values, h.Config.Current().Channel(h.formChannel(request)))
	c, hold := h.inForm(ctx, request), holdOf(args)
	if c == nil {
		return wrong
	}
	object, err := c.chosen(ctx)
	if refused, ok := errors.AsType[*refusal](err); ok {
		wrong[view.FieldTarget] = refused.why
	}
	if err != nil {
		return wrong
	}
	check := func(field string, verb authz.Verb) {
		if allowed, err := c.may(ctx, verb, object); !allowed && err == nil {
			wrong[field] = "That needs the verb " + string(verb) + ", which you do not have here."
		}
	}
	if check(view.FieldMode, verbFor(object.Kind, hold)); args.AutoResume != "" {
		check(view.FieldAutoResume, authz.Resume)
	}
	if object.Kind == keda.ScaledJob && hold.Mode != api.ModeCurrent {
		wrong[view.FieldMode] = "A ScaledJob has no count or direction. Choose the first mode, which stops it starting Jobs."
	}
	return wrong
}

func (c *call) pauseSubmitted(ctx context.Context) (view.Message, error) {
	args, wrong := readPauseForm(c.request.Form.Values, c.caller.settings)
	for _, complaint := range wrong {
		return view.Message{}, refuse(complaint)
	}
	object, err := c.chosen(ctx)
	if err != nil {
		return view.Message{}, err
	}
	return c.changeOne(ctx, args, c.pauseSpec(args), object, holdOf(args))
}
