package hold

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/k8s"
)

// assess is the result for an object whose annotations are still what was written.
func (o objects) assess(ctx context.Context, target *api.Target, seen *k8s.Observation, was api.Result, settings *config.File) api.Result {
	if !seen.Hold.Pauses() {
		if was.Pods != nil {
			was.Replicas = seen.Replicas // the count is the HPA's to move
		}
		if outage := o.outage(ctx, target.Object, seen); outage != "" {
			return unconfirmed(was, append(seen.Verdict().Problems, outage))
		}
	}
	if !target.Hold.Pauses() && was.Pods == nil {
		was.Replicas = seen.Replicas // only a pause of its own can drift
	}
	now := resultOf(seen, was)
	if !target.Hold.Stops() {
		now.Drain = nil // the hold that keeps it at zero follows that
	}
	if now.State == api.StateConfirmed && startsPods(target, now.Replicas) && ptr.Equal(now.Replicas, seen.Replicas) {
		now.Pods = o.countPods(ctx, target.Object, seen, was.Pods)
	}
	if now.State == api.StateConfirmed && keda.HoldOf(target.Object.Kind, target.Before).Stops() && !seen.Hold.Stops() {
		if trouble := o.fleet[target.Object.Cluster].Snapshots.SourceTrouble(ctx, seen, settings); trouble != nil {
			now.Notes = slices.DeleteFunc(now.Notes, seen.QuotesKEDA)
			now.Notes = append(now.Notes, strings.ReplaceAll("⚠️ "+trouble.Claim+": "+trouble.Because+". "+trouble.Detail, "`", ""))
		}
	}
	return now
}

// resultOf is the part of assess that needs no further request.
func resultOf(seen *k8s.Observation, was api.Result) api.Result {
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
	if seen.Running != nil && seen.Hold.Stops() {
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
