package pause

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/intent"
	"github.com/kedabot/kedabot/internal/journal"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/parallel"
	"github.com/kedabot/kedabot/k8s"
)

const (
	// noteAfter gives KEDA time to catch up with its own status before an oddity is worth a note.
	noteAfter = 3 * time.Second
	// quietFor is how long nothing must run before we say so: a Pod or Job may have been on its way.
	quietFor = 2 * time.Second
	// countEvery spares Slack's edit limit while many Pods come or go one by one.
	countEvery = 5 * time.Second
)

// confirmer watches a change until the cluster shows its effect.
type confirmer struct {
	objects objects
	records *records
	journal *journal.Journal
	config  *config.Live
	log     *slog.Logger
}

// confirm looks at each target that is being watched, and stores what has changed.
func (c *confirmer) confirm(ctx context.Context, op *api.Operation) error {
	changed, progress, batch := make([]*api.Result, len(op.Spec.Targets)), lastProgress(op), intent.Of(op).Batch
	err := parallel.Each(len(changed), func(i int) error {
		was, target := op.Status.Results[i], &op.Spec.Targets[i]
		if !was.Written() || !journal.Watched(op, i) {
			return nil
		}
		patient := min(time.Since(was.WrittenAt.Time), time.Since(progress)) < c.patience(ctx, target)
		if batch && patient && was.State == api.StateRequested && c.untouchedByKEDA(target) {
			return nil
		}
		now, err := c.look(ctx, op, target, was)
		if err != nil {
			return err
		}
		if now.State == api.StateStalled && was.State != api.StateStalled && patient {
			now.State, now.Problems = api.StateRequested, nil
		}
		if batch {
			now = brief(now)
		}
		now.Terms, now.Overload = was.Terms, was.Overload
		if !worthStoring(was, now) {
			return nil
		}
		now.ChangedAt = new(metav1.Now())
		changed[i] = &now
		if now.State != was.State {
			c.log.InfoContext(ctx, "observed", "operation", op.Name, "state", now.State, "problems", now.Problems, target.Object.LogAttr())
		}
		return nil
	})
	return errors.Join(err, setResults(ctx, c.journal, op, changed))
}

// patience is how long a change may go unconfirmed. An older KEDA reaches a count only at its next poll.
func (c *confirmer) patience(ctx context.Context, target *api.Target) time.Duration {
	const usualPoll = 30 * time.Second // confirmTimeout allows for that much
	patience := c.config.Current().ConfirmTimeout.Duration
	cluster, scaler := c.objects.cached(target.Object)
	if scaler != nil && target.Hold != nil && target.Hold.Mode == api.ModeReplicas && cluster.KEDAVersion(ctx).MayPauseByPolling() {
		patience += max(scaler.PollsEvery()-usualPoll, 0)
	}
	return patience
}

// brief keeps of a result what a batch's message shows, so that hundreds of them fit in the record.
func brief(result api.Result) api.Result {
	const longestProblem = 200
	result.Notes = nil
	if len(result.Problems) > 0 {
		result.Problems = []string{api.Clip(strings.Join(result.Problems, " "), longestProblem)}
	}
	if result.Drain != nil {
		result.Drain = result.Drain.DeepCopy()
		result.Drain.Names, result.Drain.Unknown = nil, api.Clip(result.Drain.Unknown, longestProblem)
	}
	return result
}

// lastProgress is when KEDA last confirmed any target. It works through a batch one by one, and is given time while it does.
func lastProgress(op *api.Operation) (last time.Time) {
	for _, result := range op.Status.Results {
		if result.State == api.StateConfirmed && result.ChangedAt != nil && result.ChangedAt.After(last) {
			last = result.ChangedAt.Time
		}
	}
	return last
}

// untouchedByKEDA reports whether the caches show that a live look at a target would find it still waiting.
func (c *confirmer) untouchedByKEDA(target *api.Target) bool {
	switch cluster, scaler := c.objects.cached(target.Object); {
	case scaler == nil || !cluster.StaleSince().IsZero() || !sameHold(scaler.Holding(), target.Write):
		return false
	case target.Hold != nil && !target.Hold.Limits():
		return !scaler.Is(keda.ConditionPaused)
	default:
		return scaler.Kind == keda.ScaledObject && cluster.OwnHPA(scaler) == nil
	}
}

func (c *confirmer) look(ctx context.Context, op *api.Operation, target *api.Target, was api.Result) (api.Result, error) {
	seen, err := c.objects.observe(ctx, target.Object)
	// A crash can come between the end of a limit and the write that gives up its fields.
	if err == nil && seen.Parts().Scaler.OwnedNeedlessly() && c.objects.disown(ctx, target.Object) == nil {
		seen, err = c.objects.observe(ctx, target.Object)
	}
	switch {
	case errors.Is(err, k8s.ErrGone):
		return c.overtaken(ctx, op, target, nil, was)
	case err != nil && was.State == api.StateConfirmed:
		was.Drain = &api.Drain{Unknown: err.Error(), Awaited: true}
		return was, nil
	case err != nil:
		return unconfirmed(was, []string{"It cannot be read: " + err.Error()}), nil
	case seen.Hold != liveHold(target.Hold),
		intent.MakesPause(target) && cmp.Or(seen.Annotations[api.AnnotationOperation], op.Name) != op.Name:
		return c.overtaken(ctx, op, target, seen, was)
	}
	return c.objects.assess(ctx, target, seen, was), nil
}

// assess is the result for an object whose annotations are still what was written.
func (o objects) assess(ctx context.Context, target *api.Target, seen *k8s.Observation, was api.Result) api.Result {
	if target.Hold == nil || target.Hold.Limits() {
		if was.Pods != nil {
			was.Replicas = seen.Replicas // the count is the HPA's to move
		}
		if outage := o.outage(ctx, target.Object, seen); outage != "" {
			return unconfirmed(was, append(seen.Verdict().Problems, outage))
		}
	}
	now := judge(seen, was)
	if now.State == api.StateConfirmed && startsPods(target, now.Replicas) && ptr.Equal(now.Replicas, seen.Replicas) {
		now.Pods = o.countPods(ctx, target.Object, seen, was.Pods)
	}
	return now
}

// overtaken handles a change whose annotations are no longer what it wrote. seen is nil if the object is gone.
func (c *confirmer) overtaken(ctx context.Context, op *api.Operation, target *api.Target, seen *k8s.Observation, was api.Result) (
	api.Result, error,
) {
	if !intent.MakesPause(target) {
		was.Ending = &api.Ending{Cause: api.CauseReplaced, At: metav1.Now()}
		if seen == nil {
			was.Ending.Cause = api.CauseDeleted
		}
		return was, nil
	}
	// While the pause has a record, the follower of that record says how it ends.
	record, err := c.records.get(ctx, target.Object)
	if err != nil || record != nil && record.Spec.Operation == op.Name {
		return noAllClear(was), err
	}
	busy, err := c.journal.Busy(ctx, target.Object)
	if !busy && err == nil {
		was.Ending = new(endingOutside(target.Hold, seen))
	}
	return noAllClear(was), err
}

// judge is the part of assess that needs no further request.
func judge(seen *k8s.Observation, was api.Result) api.Result {
	if was.State == api.StateConfirmed && !ptr.Equal(was.Replicas, seen.Replicas) {
		return noAllClear(was) // a count that moves after it was confirmed is drift, which the follower reports
	}
	verdict := seen.Verdict()
	if len(verdict.Problems) > 0 {
		return unconfirmed(was, verdict.Problems)
	}
	if len(verdict.Notes) > 0 && time.Since(was.WrittenAt.Time) < noteAfter {
		return was
	}
	now := api.Result{
		State: api.StateConfirmed, WrittenAt: was.WrittenAt, ChangedAt: was.ChangedAt, Replicas: seen.Replicas, Notes: verdict.Notes,
	}
	if seen.Running != nil && (seen.Hold.Mode == k8s.ModeCurrent || seen.Hold.Mode == k8s.ModeReplicas) {
		now.Drain = drainOf(seen.Running, was)
	}
	return now
}

func unconfirmed(was api.Result, problems []string) api.Result {
	now := api.Result{State: api.StateStalled, Problems: problems, WrittenAt: was.WrittenAt, ChangedAt: was.ChangedAt}
	if was.Drain != nil && was.Drain.Awaited {
		now.Drain = &api.Drain{Awaited: true}
	}
	return now
}

func worthStoring(was, now api.Result) bool {
	running := func(drain *api.Drain) bool { return drain != nil && drain.Unknown == "" && drain.Pods+drain.Jobs > 0 }
	counting := running(was.Drain) && running(now.Drain) || was.Pods.Short() && now.Pods.Short() && was.Pods.Stuck == now.Pods.Stuck
	if counting && now.Ending == nil && was.ChangedAt != nil && time.Since(was.ChangedAt.Time) < countEvery {
		return false
	}
	return !equality.Semantic.DeepEqual(was, now)
}

// recheck withdraws the confirmation of a paused ScaledJob that has started a Job. No watch would tell of that.
func (c *confirmer) recheck(ctx context.Context, object api.ObjectRef) (time.Duration, error) {
	record := c.records.cached(object)
	if record == nil {
		return 0, nil
	}
	seen, err := c.objects.observe(ctx, object)
	if err != nil || seen.Parts().StrayJob == "" {
		return time.Minute, nil // the follower reports an object that is gone or out of reach
	}
	return time.Minute, c.journal.UpdateNamed(ctx, record.Spec.Operation, func(op *api.Operation) {
		if stored := op.ResultFor(object); stored != nil && stored.State == api.StateConfirmed {
			stored.State, stored.Problems, stored.Drain = api.StateStalled, seen.Verdict().Problems, nil
		}
	})
}
