package command

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/duration"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/parallel"
	"github.com/kedabot/kedabot/internal/pause"
	"github.com/kedabot/kedabot/k8s"
)

// plan authorizes a request as the caller, afresh, and works out what it would do now.
func (c *call) plan(ctx context.Context, spec api.OperationSpec) (*api.Operation, error) {
	if c.config.AlertsOnly {
		const why = "I am installed for alerts only, so I changed nothing. To do it by hand:"
		return nil, &refusal{why: why, message: view.ByHand(why, pause.Kubectl(spec.Targets[0].Object, spec.Targets[0].Hold))}
	}
	spec.By, spec.Unreached = c.caller.Person, union(spec.Unreached, c.reach.missed())
	if err := c.authorize(ctx, &spec, func(target api.Target) []need { return needs(spec, target) }); err != nil {
		return nil, err
	}
	if err := c.channelAllows(spec); err != nil {
		return nil, err
	}
	op, err := c.Pauses.Plan(ctx, spec)
	if err != nil {
		return nil, c.planError(err, spec.Targets[0].Object)
	}
	// The write goes ahead only if the annotations are still as planned, so this cannot be raced.
	if err := c.authorize(ctx, &op.Spec, func(target api.Target) []need {
		if target.Hold == nil || target.Ends == nil {
			return nil
		}
		return []need{{authz.Resume, "It is paused already, and replacing a pause can start a workload."}}
	}); err != nil {
		return nil, err
	}
	if len(op.Spec.Targets) == 0 {
		return nil, nothingLeft(op)
	}
	op.Name = c.recordName()
	return op, nil
}

// need is a verb, and the reason for it if the caller did not type it.
type need struct {
	verb authz.Verb
	why  string
}

func needs(spec api.OperationSpec, target api.Target) []need {
	first := need{verb: verbFor(target.Object.Kind, target.Hold)}
	if spec.Renews != "" {
		first = need{authz.Pause, "Holding it again can change its count, so `freeze` is not enough."}
	} else if target.Object.Kind == keda.ScaledJob && target.Hold != nil {
		first.why = "Holding a ScaledJob stops its work, so `freeze` is not enough."
	}
	if spec.AutoResume != "" {
		return []need{first, {authz.Resume, "`--auto-resume` resumes it in your name."}}
	}
	return []need{first}
}

// authorize reviews each target. In a bulk request it skips those that are refused, unless that is all of them.
func (c *call) authorize(ctx context.Context, spec *api.OperationSpec, needsOf func(api.Target) []need) error {
	skips, lacking := make([]*api.Skip, len(spec.Targets)), make([]need, len(spec.Targets))
	errs := make([]error, len(skips))
	_ = parallel.Each(len(skips), func(i int) error { // each failure is a skip
		for _, need := range needsOf(spec.Targets[i]) {
			allowed, err := c.may(ctx, need.verb, spec.Targets[i].Object)
			if errs[i] = err; err != nil {
				skips[i] = &api.Skip{Why: api.SkipOther, Detail: "its cluster did not answer"}
				break
			} else if !allowed {
				skips[i], lacking[i] = &api.Skip{Why: api.SkipRefused, Detail: "you need the verb `" + string(need.verb) + "`"}, need
				break
			}
		}
		return nil
	})
	if len(skips) > 0 && !slices.Contains(skips, nil) {
		if errs[0] != nil {
			return errs[0]
		}
		return c.lacks(ctx, lacking[0].verb, spec.Targets[0].Object, lacking[0].why)
	}
	pause.Leave(spec, skips)
	return nil
}

// channelAllows applies the config's rules, which can only take rights away.
func (c *call) channelAllows(spec api.OperationSpec) error {
	settings := c.caller.settings
	if err := c.requireListed(); err != nil || spec.Action != api.ActionPause || spec.Renews != "" || len(spec.Targets) > 0 && spec.Targets[0].Terms != nil {
		return err
	}
	if settings.RequireReason && spec.Reason == "" {
		return refuse("This channel needs a reason for every pause. Add one, like `because database migration`.")
	}
	var length time.Duration
	if spec.For != nil {
		length = spec.For.Duration
	} else if spec.Until != nil {
		if length = time.Until(spec.Until.Time); length <= 0 {
			return refuse("The time that this pause was to end has passed. Send the command again.")
		}
	}
	if most := settings.MaxDuration.Duration; most > 0 && (length == 0 || length > most) {
		return refuse("A pause in this channel can last at most `" + duration.Format(most) + "`. Ask for less.")
	}
	return nil
}

func (c *call) requireListed() error {
	if c.caller.listed {
		return nil
	}
	return refuse(strings.Join(append([]string{notListed, "Ask someone who is, or ask for a place on it."}, c.caller.remarks...), " "))
}

const notListed = "You are not on this channel's `allow` list in kedabot's config, so you cannot change anything here."

func (c *call) planError(err error, object api.ObjectRef) error {
	name := c.name(object)
	if impossible, ok := errors.AsType[*pause.ImpossibleError](err); ok {
		return refuse(name + " was not changed. " + impossible.Why)
	}
	switch {
	case errors.Is(err, pause.ErrNotPaused):
		return &refusal{why: object.Path() + " is not paused", message: view.Note(name + " is not paused, so there is nothing to resume.")}
	case errors.Is(err, pause.ErrEnded):
		return refuse(pauseIsOver)
	case errors.Is(err, k8s.ErrGone):
		return refuse(name + " has just been deleted or re-created, so I changed nothing.")
	}
	return err
}
