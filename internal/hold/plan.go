package hold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/k8s"
)

// longestQuote keeps what KEDA or admission says, which has no limit, within what a batch's record can hold for each target.
const longestQuote = 500

// ImpossibleError is a change that KEDA would ignore. Its text is for the person who asked.
type ImpossibleError struct{ Why string }

var errNoCount = &ImpossibleError{"A ScaledJob has no replica count or direction to hold: KEDA can only stop it starting Jobs, " +
	"and those running carry on. Pause or resume it without either."}

func (e *ImpossibleError) Error() string { return e.Why }

// planner works out what a request would write, and what to ask first. It stores nothing.
type planner struct {
	objects objects
	reader  *Reader
	config  *config.Live
	ahead   *Ahead
}

// plan fills in each target. In a batch, one that cannot be changed is skipped.
func (p *planner) plan(ctx context.Context, wanted intent.Intent) (intent.Intent, error) {
	planned, skips := wanted, make([]*api.Skip, len(wanted.Targets))
	planned.Targets = slices.Clone(wanted.Targets)
	err := parallel.Each(len(skips), func(i int) error {
		err := p.planTarget(ctx, wanted, &planned.Targets[i])
		if !wanted.Batch {
			return err
		}
		skips[i] = skipOf(wanted, &planned.Targets[i], err)
		return ctx.Err()
	})
	if err != nil {
		return intent.Intent{}, err
	}
	planned.Skip(skips)
	if wanted.Terms.For == nil && slices.ContainsFunc(planned.Targets, func(t api.Target) bool { return t.Hold.WarmsUp() }) {
		planned.Terms.For = &metav1.Duration{Duration: warmUpWithin}
	}
	return planned, nil
}

func (p *planner) planTarget(ctx context.Context, wanted intent.Intent, target *api.Target) error {
	status, err := p.status(ctx, target.Object)
	if err != nil {
		return err
	}
	return p.planFrom(ctx, wanted, target, status)
}

// settleHold turns the hold that was asked for into the one to write, or refuses it.
func (p *planner) settleHold(wanted intent.Intent, target *api.Target, status *Status, version keda.Version) error {
	switch kind, hold, seen := wanted.Kind, target.Hold, status.Seen; {
	case hold == nil:
	case hold.Limits():
		if err := onlyLower(wanted, target, seen.Scaler); err != nil {
			return err
		}
		return checkLimit(kind, target, seen.Scaler, p.config.Current().MaxLimitFactor)
	case target.Object.Kind == keda.ScaledJob && hold.NeedsCount() && (!hold.WarmUp || hold.Replicas != nil):
		return errNoCount
	case hold.Is(api.ModeWake) && kind == intent.Pause &&
		!slices.ContainsFunc(target.Stays, func(found api.FoundPause) bool { return found.Hold.Pauses() }):
		return &ImpossibleError{"It is not paused, so there is no pause to come back to. To end a limit, resume it with no length."}
	case hold.WarmUp:
		return planWarmUp(target, status)
	// An older KEDA may still run its loop under a pause at a count, and that loop honours only a count.
	case intent.MakesPause(target) && hold.Mode == api.ModeCurrent && seen.Hold.Is(api.ModeReplicas) && seen.Replicas != nil &&
		target.Place == 0 && version.MayPauseByPolling():
		target.Hold = &api.Hold{Mode: api.ModeReplicas, Replicas: seen.Replicas}
	}
	return nil
}

// planFrom needs only the target's Object and Hold, and the Terms and Count of a hold that it carries on.
func (p *planner) planFrom(ctx context.Context, wanted intent.Intent, target *api.Target, status *Status) error {
	if err := arrange(wanted, target, status.Set.Holds()); err != nil {
		return err
	}
	seen := status.Seen
	version := p.objects.fleet[target.Object.Cluster].Version.Get(ctx)
	if wanted.Kind != intent.Adopt {
		if err := p.settleHold(wanted, target, status, version); err != nil {
			return err
		}
	}
	if !p.config.Current().AllowLimits {
		endUnwrittenLimits(target, seen.Scaler)
	}
	target.Before, target.Replicas, target.NotReady = seen.Annotations, seen.Replicas, api.Clip(seen.NotReady, longestQuote)
	if record := status.Set.First().record; record != nil {
		target.NotReady = cmp.Or(target.NotReady, seen.Scaler.Restate(record.Spec.NotReady))
	}
	if target.Hold != nil {
		target.Peak, target.Previous = status.Peak, previousOf(status)
	}
	forecast := planWrite(wanted.Kind, target, status, version)
	if wanted.Kind == intent.Adopt || wanted.Kind == intent.HoldAgain { // that is the same hold, so it ends none
		target.Ends = nil
	}
	return p.judge(ctx, wanted, target, seen, forecast)
}

// arrange sorts an object's holds into those that a change ends and those that stay, and finds the new one its place.
func arrange(wanted intent.Intent, target *api.Target, set []api.FoundPause) error {
	rules := wanted.Kind.Rules()
	ended, err := rules.Ends(wanted, *target, set)
	if err != nil {
		return err
	}
	target.Ends, target.AlsoEnds, target.Stays, target.Place = nil, nil, nil, 0
	for _, found := range set {
		switch {
		case !slices.ContainsFunc(ended, func(one api.FoundPause) bool { return one.ID() == found.ID() }):
			target.Stays = append(target.Stays, found)
			// Nobody is there to ask when a window starts, so it goes below every hold that a person or a pipeline has made.
			if wanted.Kind == intent.OpenWindow && (found.Window == "" || found.Outside) && found.Hold.Limits() == target.Hold.Limits() {
				target.Place = len(target.Stays)
			}
		case target.Ends != nil:
			target.AlsoEnds = append(target.AlsoEnds, found)
		case rules.Continues:
			target.Ends, target.Place = &found, len(target.Stays)
		default:
			target.Ends = &found
		}
	}
	if target.Hold != nil && len(target.Stays) >= mostHolds {
		return &ImpossibleError{fmt.Sprintf("It has %d holds, which is the most. End one first.", mostHolds)}
	}
	return nil
}

// planWrite works out the annotations of the set after a change, and what KEDA would make of them.
func planWrite(kind intent.Kind, target *api.Target, status *Status, version keda.Version) k8s.Forecast {
	seen, entries := status.Seen, entriesIn(target.Stays)
	starts := entry(keda.AnnotationsFor(target.Hold))
	if kind == intent.Adopt {
		starts = entry(target.Ends.Written).without(noteKeys()...)
	} else if target.Count != nil {
		starts[keyCount] = fmt.Sprint(*target.Count)
	}
	if target.Hold != nil {
		entries = slices.Insert(entries, target.Place, starts)
	}
	keepCounts(target.Object.Kind, entries, func(i int) *int32 {
		if target.Hold != nil && i == target.Place { // it has never held, so its count is the one from before the pauses
			return target.Previous
		}
		return cmp.Or(status.Set.First().Held, seen.Replicas)
	})
	write := decide(seen.Scaler, entries)
	then := keda.HoldOf(target.Object.Kind, write)
	if then != nil {
		then.Limit = keda.LimitOf(write)
	}
	forecast := seen.Forecast(then, version, time.Now())
	target.Starts, target.Then = nil, nil
	if target.Hold != nil {
		starts = entries[target.Place]
		entries = slices.Delete(entries, target.Place, target.Place+1)
		if nudge := entry(forecast.Write).only(keda.Paused); kind != intent.Adopt && target.Hold.Is(api.ModeReplicas) && !target.Below() {
			starts, write = starts.with(nudge), write.with(nudge)
		}
		if !maps.Equal(starts, write) {
			target.Starts = starts
		}
	}
	for i := range target.Stays {
		target.Stays[i].Written, target.Then = entries[i], then
	}
	target.Write = write
	return forecast
}

// dryRun asks admission about each target, and returns the failures that a real run would meet.
func (p *planner) dryRun(ctx context.Context, op *api.Operation) ([]api.Result, error) {
	op = op.DeepCopy()
	op.Status.StartedAt = new(metav1.Now())
	results := make([]api.Result, len(op.Spec.Targets))
	return results, parallel.Each(len(results), func(i int) error {
		target := &op.Spec.Targets[i]
		err := p.objects.change(ctx, changeFor(op, target, true))
		results[i].Failure = p.objects.failureOf(err, target)
		if results[i].Failure != nil || err == nil {
			return nil
		}
		return errors.New(err.Error()) // however a dry run fails, it is clear that it has stored nothing
	})
}
