package pause

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/parallel"
	"github.com/kedabot/kedabot/k8s"
)

const (
	// noteAfter gives KEDA time to catch up with its own status before an oddity is worth a note.
	noteAfter = 3 * time.Second
	// quietFor is how long nothing must run before we say so: a Pod or Job may have been on its way.
	quietFor = 2 * time.Second
	// countEvery spares Slack's edit limit while many Pods leave one by one.
	countEvery = 5 * time.Second
	// watchResumeFor bounds the wait for a stalled resume. A stalled pause is watched for as long as it lasts.
	watchResumeFor = time.Hour
)

func watchingAny(op *api.Operation) bool {
	for i := range op.Status.Results {
		if watching(op, i) {
			return true
		}
	}
	return false
}

// watching reports whether the target has more to come.
func watching(op *api.Operation, index int) bool {
	switch result := op.Status.Results[index]; {
	case !result.Written():
		return result.State == api.StatePending
	case result.Ending != nil, result.Drift != nil:
		return false
	case result.State != api.StateConfirmed:
		return op.Spec.Targets[index].Hold != nil && !op.Spec.Targets[index].HandsBack || time.Since(result.WrittenAt.Time) < watchResumeFor
	default:
		// The word that nothing runs must be true when it is sent, however late that is.
		drain := result.Drain
		return drain != nil && (!drain.Done || drain.Awaited && op.Spec.Window == "" && op.Status.Message(api.PurposeDrained) == nil)
	}
}

// confirm looks at each target that is being watched, and stores what has changed.
func (s *Service) confirm(ctx context.Context, op *api.Operation) error {
	changed, progress := make([]*api.Result, len(op.Spec.Targets)), lastProgress(op)
	err := parallel.Each(len(changed), func(i int) error {
		was := op.Status.Results[i]
		if !was.Written() || !watching(op, i) {
			return nil
		}
		patient := min(time.Since(was.WrittenAt.Time), time.Since(progress)) < s.config.Current().ConfirmTimeout.Duration
		if op.Spec.Bulk && patient && was.State == api.StateRequested && s.untouchedByKEDA(&op.Spec.Targets[i]) {
			return nil
		}
		now, err := s.look(ctx, op, &op.Spec.Targets[i], was)
		if now.State == api.StateStalled && was.State != api.StateStalled && patient {
			now.State, now.Problems = api.StateRequested, nil
		}
		if now.Terms = was.Terms; err != nil || !worthStoring(was, now) {
			return err
		}
		now.ChangedAt, changed[i] = new(metav1.Now()), &now
		if now.State != was.State {
			s.log.InfoContext(ctx, "observed", "operation", op.Name, "state", now.State, "problems", now.Problems, op.Spec.Targets[i].Object.LogAttr())
		}
		return nil
	})
	return errors.Join(err, s.setResults(ctx, op, changed))
}

func (s *Service) look(ctx context.Context, op *api.Operation, target *api.Target, was api.Result) (api.Result, error) {
	seen, err := s.observe(ctx, target.Object)
	switch {
	case errors.Is(err, k8s.ErrGone):
		was.Ending = s.endingOf(op.Name, target.Object, nil)
		return was, nil
	case err != nil && was.State == api.StateConfirmed:
		was.Drain = &api.Drain{Unknown: err.Error(), Awaited: true}
		return was, nil
	case err != nil:
		return unconfirmed(was, []string{"It cannot be read: " + err.Error()}), nil
	case target.Hold == nil && seen.Hold.Mode != k8s.ModeNone, target.HandsBack && seen.Hold != liveHold(target.Hold):
		was.Ending = &api.Ending{Cause: api.CauseReplaced, At: metav1.Now()}
		return was, nil
	case target.Hold != nil && !target.HandsBack && (seen.Hold != liveHold(target.Hold) || !slices.Contains([]string{"", op.Name}, seen.Annotations[api.AnnotationOperation])):
		return s.overtaken(ctx, op, target, seen, was)
	case was.State == api.StateConfirmed && !ptr.Equal(was.Replicas, seen.Replicas):
		return noAllClear(was), nil // the watch on its Pause tells of that
	}

	verdict := seen.Verdict()
	if len(verdict.Problems) > 0 {
		return unconfirmed(was, verdict.Problems), nil
	}
	if len(verdict.Notes) > 0 && time.Since(was.WrittenAt.Time) < noteAfter {
		return was, nil
	}
	now := api.Result{State: api.StateConfirmed, WrittenAt: was.WrittenAt, ChangedAt: was.ChangedAt, Replicas: seen.Replicas, Notes: verdict.Notes}
	if seen.Running != nil && (seen.Hold.Mode == k8s.ModeCurrent || seen.Hold.Mode == k8s.ModeReplicas) {
		now.Drain = drainOf(seen.Running, was)
	}
	return now, nil
}

func unconfirmed(was api.Result, problems []string) api.Result {
	now := api.Result{State: api.StateStalled, Problems: problems, WrittenAt: was.WrittenAt, ChangedAt: was.ChangedAt}
	if was.Drain != nil && was.Drain.Awaited {
		now.Drain = &api.Drain{Awaited: true}
	}
	return now
}

// overtaken handles a pause whose annotations are no longer what it wrote. While it has a record, that says how it ends.
func (s *Service) overtaken(ctx context.Context, op *api.Operation, target *api.Target, seen *k8s.Observation, was api.Result) (api.Result, error) {
	record, err := s.Pause(ctx, target.Object)
	if err == nil && (record == nil || record.Spec.Operation != op.Name) {
		was.Ending = s.endingOf(op.Name, target.Object, seen)
	}
	return noAllClear(was), err
}

func noAllClear(result api.Result) api.Result {
	if result.Drain != nil {
		result.Drain = &api.Drain{Awaited: result.Drain.Awaited}
	}
	return result
}

func drainOf(running *k8s.Running, was api.Result) *api.Drain {
	drain := &api.Drain{
		Pods:    max(count(running.Pods), running.Reported),
		Jobs:    count(running.Jobs),
		Names:   firstFew(slices.Concat(running.Jobs, running.Pods)),
		Unknown: running.Unknown,
	}
	if drain.Pods > 0 || drain.Jobs > 0 || drain.Unknown != "" {
		drain.Awaited = true
		return drain
	}
	drain.Awaited, drain.EmptySince = was.State == api.StateStalled, new(metav1.NowMicro())
	if was.Drain != nil {
		drain.Awaited = drain.Awaited || was.Drain.Awaited
		if was.Drain.EmptySince != nil {
			drain.EmptySince = was.Drain.EmptySince
		}
	}
	drain.Done = time.Since(drain.EmptySince.Time) >= quietFor
	return drain
}

func count(names []string) int32 { return int32(len(names)) } //nolint:gosec // no list of Pods is that long

func worthStoring(was, now api.Result) bool {
	running := func(drain *api.Drain) bool { return drain != nil && drain.Unknown == "" && drain.Pods+drain.Jobs > 0 }
	if running(was.Drain) && running(now.Drain) && now.Ending == nil && was.ChangedAt != nil && time.Since(was.ChangedAt.Time) < countEvery {
		return false
	}
	return !equality.Semantic.DeepEqual(was, now)
}
