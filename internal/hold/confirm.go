package hold

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/k8s"
)

const (
	// noteAfter gives KEDA time to catch up with its own status before an oddity is worth a note.
	noteAfter = 3 * time.Second
	// quietFor is how long nothing must run before we say so: a Pod or Job may have been on its way.
	quietFor = 2 * time.Second
	// countEvery spares a channel's rate limit while many Pods come or go one by one.
	countEvery = 5 * time.Second
)

// confirmer watches a change until the cluster shows its effect.
type confirmer struct {
	objects objects
	records *records
	journal *journal.Journal
	config  *config.Live
	pace    pace
	log     *slog.Logger
}

// confirm looks at each target that is being watched, and stores what has changed.
func (c *confirmer) confirm(ctx context.Context, op *api.Operation) error {
	changed, progress, batch := make([]*api.Result, len(op.Spec.Targets)), lastProgress(op), intent.Of(op).Batch
	prints := make([]string, len(changed))
	err := parallel.Each(len(changed), func(i int) error {
		was, target := op.Status.Results[i], &op.Spec.Targets[i]
		if !c.needsRead(ctx, op, i, progress) {
			return nil
		}
		inTime := c.inTime(ctx, op, i, progress)
		prints[i] = c.objects.fingerprint(target.Object)
		now, err := c.look(ctx, op, target, was)
		if err != nil {
			prints[i] = ""
			return err
		}
		if now.State == api.StateStalled && was.State != api.StateStalled && inTime {
			now.State, now.Problems = api.StateRequested, nil
		}
		if batch {
			now = shortened(now)
		}
		now.Terms, now.Overload, now.Overridden = was.Terms, was.Overload, was.Overridden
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
	if storeErr := setResults(ctx, c.journal, op, changed); storeErr != nil {
		return errors.Join(err, storeErr)
	}
	for i, fingerprint := range prints {
		if fingerprint != "" && journal.Watched(op, i) {
			c.pace.read(op, i, fingerprint)
		}
	}
	return err
}

// needsRead reports whether a live read could tell anything new of a target. progress is lastProgress of op.
func (c *confirmer) needsRead(ctx context.Context, op *api.Operation, index int, progress time.Time) bool {
	result, target := &op.Status.Results[index], &op.Spec.Targets[index]
	switch {
	case !result.Written() || !journal.Watched(op, index):
		return false
	case result.State == api.StateRequested:
		return !c.inTime(ctx, op, index, progress) || !c.untouchedByKEDA(target)
	case op.Stage(index) == api.StageHolding: // its all-clear is about to be sent
		return true
	}
	return c.pace.due(op, index, c.objects.fingerprint(target.Object))
}

// waiting reports whether op has targets to watch, and none of them is worth a look yet.
func (c *confirmer) waiting(ctx context.Context, op *api.Operation) bool {
	progress, watched := lastProgress(op), false
	for i := range op.Status.Results {
		if c.needsRead(ctx, op, i, progress) {
			return false
		}
		watched = watched || journal.Watched(op, i)
	}
	return watched
}

func (c *confirmer) inTime(ctx context.Context, op *api.Operation, index int, progress time.Time) bool {
	return min(time.Since(op.Status.Results[index].WrittenAt.Time), time.Since(progress)) < c.confirmWithin(ctx, &op.Spec.Targets[index])
}

// confirmWithin is how long a change may go unconfirmed. An older KEDA reaches a count only at its next poll.
func (c *confirmer) confirmWithin(ctx context.Context, target *api.Target) time.Duration {
	const usualPoll = 30 * time.Second // confirmTimeout allows for that much
	confirmWithin := c.config.Current().ConfirmTimeout.Duration
	cluster, scaler := c.objects.cached(target.Object)
	if scaler != nil && target.Effect().Is(api.ModeReplicas) && cluster.Version.Get(ctx).MayPauseByPolling() {
		confirmWithin += max(scaler.PollsEvery()-usualPoll, 0)
	}
	return confirmWithin
}

// shortened keeps of a result what a batch's message shows, so that hundreds of them fit in the record.
func shortened(result api.Result) api.Result {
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
	case target.Effect().Pauses():
		return !scaler.Is(keda.ConditionPaused)
	default:
		return scaler.Kind == keda.ScaledObject && cluster.Inventory.OwnHPA(scaler) == nil
	}
}

func (c *confirmer) look(ctx context.Context, op *api.Operation, target *api.Target, was api.Result) (api.Result, error) {
	seen, err := c.objects.observe(ctx, target.Object)
	// A crash can come between the end of a limit and the write that gives up its fields.
	if err == nil && keda.OwnedNeedlessly(seen.Scaler) && c.objects.writers[target.Object.Cluster].Disown(ctx, target.Object) == nil {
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
	}
	entries := entriesOf(target.Object.Kind, seen.Annotations, nil)
	if !inEffect(op.Name, target, seen, entries) {
		return c.overtaken(ctx, op, target, seen, was)
	}
	now := c.objects.assess(ctx, target, seen, was, c.config.Current())
	if now.State == api.StateConfirmed && len(entries) > 0 && entries[0].goingBack(target.Object.Kind) {
		return was, nil // the follower has one more step to take
	}
	return now, nil
}

// inEffect reports whether an object's set still has the effect that a change was to have.
func inEffect(operation string, target *api.Target, seen *k8s.Observation, entries []entry) bool {
	kind := target.Object.Kind
	isOurs := func(e entry) bool {
		return target.Hold.Same(keda.HoldOf(kind, e)) && cmp.Or(e.operation(), operation) == operation
	}
	switch {
	case !intent.MakesPause(target):
		return sameHold(seen.Annotations, target.Write) ||
			len(entries) > 0 && len(target.Stays) > 0 && maps.Equal(entries[0], entry(target.Stays[0].Written).without(keyCount))
	case target.Hold.Limits():
		return slices.ContainsFunc(entries, isOurs)
	}
	return len(entries) > 0 && isOurs(entries[0])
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
	record, err := c.records.get(ctx, target.Object, op.Name)
	if err != nil || record != nil || seen != nil && len(target.Stays) > 0 && lists(seen.Annotations, op.Name) {
		return noAllClear(was), err
	}
	busy, err := c.journal.Busy(ctx, target.Object)
	if !busy && err == nil {
		was.Ending = new(endingOutside(target.Hold, seen))
	}
	return noAllClear(was), err
}

func worthStoring(was, now api.Result) bool {
	running := func(drain *api.Drain) bool { return drain != nil && drain.Unknown == "" && drain.Pods+drain.Jobs > 0 }
	counting := running(was.Drain) && running(now.Drain) || was.Pods.Short() && now.Pods.Short() && was.Pods.Stuck == now.Pods.Stuck
	if counting && now.Ending == nil && was.ChangedAt != nil && time.Since(was.ChangedAt.Time) < countEvery {
		return false
	}
	return !equality.Semantic.DeepEqual(was, now)
}

// recheck withdraws the confirmation of a paused ScaledJob that has started a Job. No watch would report that.
func (c *confirmer) recheck(ctx context.Context, object api.ObjectRef) (time.Duration, error) {
	records := c.records.cached(object)
	if len(records) == 0 {
		return 0, nil
	}
	i := slices.IndexFunc(records, func(record *api.Pause) bool {
		result := c.journal.Cached(record.Spec.Operation).ResultFor(object)
		return record.Spec.Hold.Pauses() && result != nil && result.State == api.StateConfirmed && !result.Overridden
	})
	if i < 0 {
		return time.Minute, nil
	}
	record := records[i]
	seen, err := c.objects.observe(ctx, object)
	if err != nil || seen.StrayJob == "" {
		return time.Minute, nil // the follower reports an object that is gone or out of reach
	}
	return time.Minute, c.journal.UpdateNamed(ctx, record.Spec.Operation, func(op *api.Operation) {
		if stored := op.ResultFor(object); stored != nil && stored.State == api.StateConfirmed {
			stored.State, stored.Problems, stored.Drain = api.StateStalled, seen.Verdict().Problems, nil
		}
	})
}
