package hold

import (
	"cmp"
	"context"
	"errors"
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
	status, err := p.reader.Status(ctx, target.Object)
	if err != nil {
		return err
	}
	return p.planFrom(ctx, wanted, target, status)
}

// settleHold turns the hold that was asked for into the one to write, or refuses it.
func (p *planner) settleHold(kind intent.Kind, target *api.Target, status *Status, version keda.Version) error {
	switch hold, seen := target.Hold, status.Seen; {
	case hold == nil:
	case hold.Limits():
		return planLimit(kind, target, seen.Scaler, p.config.Current().MaxLimitFactor)
	case target.Object.Kind == keda.ScaledJob && hold.Mode != api.ModeCurrent && (!hold.WarmUp || hold.Replicas != nil):
		return errNoCount
	case hold.WarmUp:
		return planWarmUp(target, status)
	// An older KEDA may still run its loop under a pause at a count, and that loop honours only a count.
	case intent.MakesPause(target) && hold.Mode == api.ModeCurrent && seen.Hold.Is(api.ModeReplicas) && seen.Replicas != nil &&
		version.MayPauseByPolling():
		target.Hold = &api.Hold{Mode: api.ModeReplicas, Replicas: seen.Replicas}
	}
	return nil
}

// planFrom needs only the target's Object and Hold, and the Terms and Earlier of a pause that it carries on.
func (p *planner) planFrom(ctx context.Context, wanted intent.Intent, target *api.Target, status *Status) error {
	if err := wanted.Kind.Rules().Precondition(wanted, *target, status.Pause); err != nil {
		return err
	}
	cluster, seen := p.objects.fleet[target.Object.Cluster], status.Seen
	version := cluster.Version.Get(ctx)
	if err := p.settleHold(wanted.Kind, target, status, version); err != nil {
		return err
	}
	forecast := seen.Forecast(target.Hold, version, time.Now())
	target.Before, target.Replicas, target.NotReady = seen.Annotations, seen.Replicas, api.Clip(seen.NotReady, longestQuote)
	target.Ends, target.Bounds, target.Questions, target.Caveats = nil, nil, nil, nil
	if status.record != nil {
		target.NotReady = cmp.Or(target.NotReady, seen.Scaler.Restate(status.record.Spec.NotReady))
	}
	if target.Hold != nil {
		target.Peak, target.Previous = status.Peak, previousOf(status)
	}
	if scaler := seen.Scaler; target.Hold.Limits() || !scaler.Limit().IsZero() {
		target.Bounds, target.Caveats = boundsOf(scaler.Under(target.Hold.Bounds())), limitCaveats(target, scaler)
	}
	if target.Hold.Resumes() && !wanted.Batch && !wanted.Kind.Rules().Unattended {
		if outage := p.objects.outage(ctx, target.Object, seen); outage != "" {
			target.Caveats = append(target.Caveats, "When this was asked for: "+outage)
		}
	}
	if forecast.Contested != "" {
		target.Caveats = append(target.Caveats, forecast.Contested)
	}
	switch {
	case wanted.Kind == intent.Adopt:
		target.Write = keda.Holding(seen.Annotations)
		return nil
	case forecast.Impossible != "":
		return &ImpossibleError{forecast.Impossible}
	case wanted.Kind != intent.HoldAgain: // that is the same pause, so it ends none
		target.Ends = status.Pause
	}
	if target.Hold == nil || intent.MakesPause(target) {
		target.Write = forecast.Write
	}
	target.Earlier = earlierOf(wanted, target, status)
	target.Questions = slices.Concat(questions(wanted, target, seen, forecast), quirks(cluster, version, target, seen))
	target.Questions = append(target.Questions, limitQuestions(wanted, target, seen.Scaler)...)
	p.checkVolumes(ctx, wanted.Kind, target, seen)
	if forecast.Unprovable {
		target.Caveats = append(target.Caveats,
			"KEDA already reported Paused before this, left over from an earlier pause, so its word proves little here.")
	}
	if holdsCount(target.Object.Kind, target.Hold) && !target.Hold.WarmUp {
		if declarer := cluster.Inspector.CountOwners(ctx, target.Object).Declarer; declarer != "" {
			target.Caveats = append(target.Caveats, "The workload's manifest sets its replicas ("+declarer+
				"), so applying it again can move the count while KEDA still reports Paused. Remove replicas from that manifest.")
		}
	}
	return nil
}

// earlierOf lists the pauses that will lie under a target's. For a resume, it lists those that wait, and now will not come back.
func earlierOf(wanted intent.Intent, target *api.Target, status *Status) []api.EarlierPause {
	switch {
	case target.Hold.Resumes() && status.record != nil:
		return Waiting(status.record.Spec.Terms, status.record.Spec.Earlier)
	case wanted.Kind.Rules().Continues && (wanted.Kind != intent.UndoResume || target.Ends == nil):
		return target.Earlier
	case target.Hold.Resumes() || target.Ends == nil:
		return nil
	}
	earlier := under(wanted.Terms, replaced(status))
	// What a limit protects is still there after a pause, so a resume offers it back.
	earlier[0].Waits = earlier[0].Waits || earlier[0].Hold.Limits() && !target.Hold.Limits()
	return earlier
}

// dryRun asks admission about each target, and returns the failures that a real run would meet.
func (p *planner) dryRun(ctx context.Context, op *api.Operation) ([]api.Result, error) {
	op = op.DeepCopy()
	op.Status.StartedAt = new(metav1.Now())
	results := make([]api.Result, len(op.Spec.Targets))
	return results, parallel.Each(len(results), func(i int) error {
		target := &op.Spec.Targets[i]
		err := p.objects.change(ctx, k8s.Change{Object: target.Object, From: target.Before, To: annotationsFor(op, target), DryRun: true})
		results[i].Failure = p.objects.failureOf(err, target)
		if results[i].Failure != nil || err == nil {
			return nil
		}
		return errors.New(err.Error()) // however a dry run fails, it is clear that it has stored nothing
	})
}
