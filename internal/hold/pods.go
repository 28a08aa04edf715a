package hold

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/k8s"
)

// startsPods is true of a resume, and of a count or a minimum above the count that there was.
func startsPods(target *api.Target, replicas *int32) bool {
	hold := target.Hold
	if ptr.Deref(replicas, 0) == 0 || hold == nil && len(target.Stays) > 0 && sameHold(target.Before, target.Write) ||
		!hold.Pauses() && target.Effect().Stops() {
		return false
	}
	return hold.Resumes() || hold.Pauses() && !target.Effect().Pauses() ||
		ptr.Deref(cmp.Or(hold.Replicas, hold.Limit.Min), 0) > ptr.Deref(target.Replicas, 0)
}

// countPods returns nil for a workload that no controller runs. was may be nil.
func (o objects) countPods(ctx context.Context, object api.ObjectRef, seen *k8s.Observation, was *api.Pods) *api.Pods {
	const longestCause = 200
	pods := &api.Pods{Wanted: *seen.Replicas}
	switch counted, err := o.fleet[object.Cluster].Snapshots.Pods(ctx, seen); {
	case err != nil && was != nil:
		return was // the next look may do better
	case err != nil:
		pods.Unknown = api.Clip(err.Error(), longestCause)
	case counted == nil:
		return nil
	default:
		pods.Ready = min(counted.Ready, pods.Wanted)
		if pods.Short() {
			pods.Stuck = api.Clip(counted.Stuck, longestCause)
		}
	}
	pods.Awaited = pods.Short() || was != nil && was.Awaited
	return pods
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
		Names:   firstFew(slices.Concat(running.Jobs, running.Pods), 3),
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
