package command

import (
	"cmp"
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/kube"
)

// pause serves freeze too, which is a pause that takes no count.
func (c *call) pause(ctx context.Context, args grammar.Args) (view.Message, error) {
	if args.Blank {
		return c.openPauseForm(ctx)
	}
	message, err := c.changeNamed(ctx, args, c.pauseSpec(args), holdOf(args))
	if err == nil && args.Swallowed != "" {
		remark := "I read `" + args.Swallowed + "` as part of the reason. If you meant it as an option, put it before `because`."
		return message.Remark(remark), nil
	}
	return message, err
}

// pauseSpec is a request for a pause on the terms typed, with the default length if none was.
func (c *call) pauseSpec(args grammar.Args) api.OperationSpec {
	spec := api.OperationSpec{Action: api.ActionPause, Terms: api.Terms{Reason: args.Reason, Notify: args.Notify, AutoResume: api.AutoResume(args.AutoResume)}}
	switch {
	case args.Forever:
	case !args.Until.IsZero():
		spec.Until = new(metav1.NewTime(args.Until))
	default:
		spec.For = &metav1.Duration{Duration: cmp.Or(args.For, c.defaultLength())}
	}
	return spec
}

func (c *call) defaultLength() time.Duration {
	return kube.Soonest(c.config.Reminders.Default.Duration, c.caller.settings.MaxDuration.Duration)
}

// holdOf is the hold that was typed. For "at peak", its count is still to be found.
func holdOf(args grammar.Args) *api.Hold {
	if args.Replicas != nil || args.Peak {
		return &api.Hold{Mode: api.ModeReplicas, Replicas: args.Replicas}
	}
	return &api.Hold{Mode: cmp.Or(api.Mode(args.Only), api.ModeCurrent)}
}
