package access

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// NotListed says why an allow list stops someone.
const NotListed = "You are not on this channel's `allow` list in kedabot's config, so you cannot change anything here."

// ErrAlertsOnly is a refusal that the caller may want to add a command to.
var ErrAlertsOnly = refusal.New("I am installed for alerts only, so I changed nothing.")

// ErrLimitsOff is a refusal that the caller may want to add the nearest pause to.
var ErrLimitsOff = refusal.New("Limits are off here, so I changed nothing. They write `minReplicaCount` and `maxReplicaCount`: " +
	"whoever installed me can turn them on with the chart value `allowLimits: true`.")

// Authorize checks all that a request takes, and makes the caller its author. Targets that are refused move to the skipped
// ones, unless that is all of them. Ask again once the request has been planned: replacing a pause takes more.
func (c *Caller) Authorize(ctx context.Context, request *intent.Intent) error {
	request.By = c.Person
	if err := c.switchedOn(request.Kind); err != nil {
		return err
	}
	if !c.Config.AllowLimits && c.startsLimit(request) {
		return ErrLimitsOff
	}
	if err := c.reviewTargets(ctx, request); err != nil {
		return err
	}
	for _, subject := range c.editSubjects(request.Edit) {
		if err := c.Require(ctx, subject.Object, request.Kind.Rules().Needs(*request, subject)...); err != nil {
			return err
		}
	}
	if err := c.MayStart(request.Kind); err != nil {
		return err
	}
	if err := c.withinLimits(request); err != nil {
		return err
	}
	if request.Kind == intent.AddWindow || request.Kind == intent.TakeWindow || request.Kind == intent.OpenWindow {
		return c.isInChannel(ctx)
	}
	return nil
}

// MayStart makes the checks that need no object, for a form that is about to open.
func (c *Caller) MayStart(kind intent.Kind) error {
	if err := c.switchedOn(kind); err != nil || c.Listed {
		return err
	}
	return refusal.New(strings.Join(append([]string{NotListed, "Ask someone who is, or ask for a place on it."}, c.Remarks...), " "))
}

// switchedOn applies the installer's settings.
func (c *Caller) switchedOn(kind intent.Kind) error {
	switch {
	case !kind.Known():
		return refusal.New("A newer release of mine took that request, so I changed nothing. Send the command again.")
	case c.Config.AlertsOnly && !kind.Rules().ForAlerts:
		return ErrAlertsOnly
	case kind == intent.SetTolerance && !c.Config.AllowSpecChanges:
		return refusal.New("I am not set up to write a tolerance (`allowSpecChanges` is off).")
	}
	return nil
}

// startsLimit is false for a request that only ends a limit or changes its terms, which must work after limits are turned off.
func (c *Caller) startsLimit(request *intent.Intent) bool {
	targets := request.Targets
	if request.Kind == intent.AddWindow {
		targets = c.editSubjects(request.Edit)
	} else if request.Edit != nil {
		return false
	}
	return slices.ContainsFunc(targets, func(target api.Target) bool { return target.Hold.Limits() })
}

func (c *Caller) reviewTargets(ctx context.Context, request *intent.Intent) error {
	needs := request.Kind.Rules().Needs
	errs := parallel.Map(request.Targets, func(target api.Target) error { return c.Require(ctx, target.Object, needs(*request, target)...) })
	if len(errs) > 0 && !slices.Contains(errs, nil) {
		return errs[0]
	}
	skips := make([]*api.Skip, len(errs))
	for i, err := range errs {
		if forbidden, refused := errors.AsType[*Forbidden](err); refused {
			skips[i] = &api.Skip{Why: api.SkipRefused, Detail: "you need the verb `" + string(forbidden.Verb) + "`"}
		} else if err != nil {
			skips[i] = &api.Skip{Why: api.SkipOther, Detail: "its cluster did not answer"}
		}
	}
	request.Skip(skips)
	return nil
}

// editSubjects lists what an Edit touches, apart from its targets. The caller needs the right on every one.
func (c *Caller) editSubjects(edit *api.Edit) []api.Target {
	switch {
	case edit == nil:
		return nil
	case edit.HPA != nil:
		return []api.Target{{Object: *edit.HPA}}
	case edit.Schedule != nil:
		return parallel.Map(edit.Schedule.Spec.Subjects(), func(object api.ObjectRef) api.Target {
			return api.Target{Object: object, Hold: edit.Schedule.Spec.HoldOn(object)}
		})
	case edit.Tolerance != nil:
		return []api.Target{{Object: edit.Scope.Ref()}}
	}
	var subjects []api.Target
	for _, silence := range slices.Concat(edit.Silences, edit.EndedSilences) {
		for _, object := range c.silenced(silence.Scope) {
			subjects = append(subjects, api.Target{Object: object})
		}
	}
	return subjects
}

// silenced names both kinds for a scope that covers both, unless it is known to hold no ScaledJob.
func (c *Caller) silenced(scope api.Scope) []api.ObjectRef {
	if scope.Kind != "" {
		return []api.ObjectRef{scope.Ref()}
	}
	objects, jobs := scope, scope
	objects.Kind, jobs.Kind = keda.ScaledObject, keda.ScaledJob
	if c.gate.Clusters.LacksScaledJobs(jobs) {
		return []api.ObjectRef{objects.Ref()}
	}
	return []api.ObjectRef{objects.Ref(), jobs.Ref()}
}

// isInChannel is for what goes on acting in the caller's name when they are not there.
func (c *Caller) isInChannel(ctx context.Context) error {
	if Direct(c.Channel) || c.inChannel.Load() {
		return nil
	}
	switch member, err := c.gate.Directory.InChannel(ctx, c.Channel, c.User); {
	case errors.Is(err, ErrHiddenChannel):
		return refusal.New("I cannot see who is in the channel, and a window needs its author there. `/invite` me.")
	case err != nil:
		return fmt.Errorf("%w: %w", ErrDirectory, err)
	case !member:
		return refusal.New("A window needs its author to be in the channel.")
	}
	c.inChannel.Store(true)
	return nil
}
