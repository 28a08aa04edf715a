package command

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/duration"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/parallel"
)

func objectsOf(pauses []api.Pause) []api.ObjectRef {
	objects := make([]api.ObjectRef, len(pauses))
	for i := range pauses {
		objects[i] = pauses[i].Spec.Object
	}
	return objects
}

// amendable keeps the pauses that the caller could have made, and refuses if that is none of them.
func (c *call) amendable(ctx context.Context, pauses []api.Pause) ([]api.Pause, error) {
	verb := func(p *api.Pause) authz.Verb { return verbFor(p.Spec.Object.Kind, &p.Spec.Hold) }
	allowed, err := parallel.Filter(ctx, pauses, func(ctx context.Context, p api.Pause) (bool, error) { return c.may(ctx, verb(&p), p.Spec.Object) })
	if err == nil && len(allowed) == 0 {
		err = c.lacks(ctx, verb(&pauses[0]), pauses[0].Spec.Object, "That is the verb that made this pause.")
	}
	return allowed, cmp.Or(err, c.requireListed())
}

// amend is the one way to extend pauses or take them over.
func (c *call) amend(ctx context.Context, action api.Action, reason string, pauses []api.Pause, change func(*api.Terms)) (view.Message, error) {
	edit := func(terms *api.Terms) {
		if change(terms); terms.Until == nil {
			terms.AutoResume = ""
		}
	}
	pauses, err := c.amendable(ctx, pauses)
	if err != nil {
		return view.Message{}, err
	}
	before, after := pauses[0].Spec.Terms, pauses[0].Spec.Terms
	if edit(&after); equality.Semantic.DeepEqual(before, after) && action == api.ActionTakeOver {
		return view.Note("That pause is yours already."), nil
	}
	for i := range pauses {
		if err := c.allowDeadline(ctx, &pauses[i].Spec, edit); err != nil {
			return view.Message{}, err
		}
	}

	scope, subject := pauses[0].Spec.Object.Scope(), "the pause of "+c.name(pauses[0].Spec.Object)
	if len(pauses) > 1 {
		scope, subject = api.Scope{Cluster: scope.Cluster}, fmt.Sprintf("the pause of %d autoscalers", len(pauses))
	}
	summary := "extended " + subject
	if action == api.ActionTakeOver {
		summary = "took over " + subject
	}
	op := c.newEdit(action, scope, summary, reason)
	op.Spec.Until = after.Until
	if err := c.Pauses.Amend(ctx, op, pauses, edit); err != nil {
		return view.Message{}, c.planError(err, pauses[0].Spec.Object)
	}
	message := view.Amended(op, before, after)
	if former := before.Owner; former.Channel != c.caller.Channel && former.User != c.caller.User {
		if _, err := c.Slack.Post(ctx, send.Place{Channel: former.User}, message); err != nil {
			c.Log.WarnContext(ctx, "could not tell the owner about a change", "operation", op.Name, "error", err)
		}
	}
	return c.announce(ctx, message), nil
}

// allowDeadline holds a new deadline to the limits of the pause's channel and the caller's, counted from its start.
func (c *call) allowDeadline(ctx context.Context, spec *api.PauseSpec, edit func(*api.Terms)) error {
	after := spec.Terms
	if edit(&after); after.Until.Equal(spec.Until) {
		return nil
	}
	if after.AutoResume != "" && after.Until.Before(spec.Until) {
		return c.require(ctx, authz.Resume, spec.Object, "That would resume it sooner.")
	}
	most := kube.Soonest(c.caller.settings.MaxDuration.Duration, c.config.Channel(spec.Owner.Channel).MaxDuration.Duration)
	switch left := time.Until(spec.Since.Add(most)); {
	case most == 0, after.Until != nil && after.Until.Sub(spec.Since.Time) <= most:
		return nil
	case left < time.Second:
		return refuse("This pause can last at most `" + duration.Format(most) + "` in all, and has used that up. Resume it, or start a new one.")
	default:
		return refuse("This pause can last at most `" + duration.Format(most) + "` in all, which is another `" + duration.Format(left) + "` from now. Ask for less.")
	}
}
