package pause

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

// bulkEvery keeps the edits of a batch's message well within Slack's limit.
const bulkEvery = 2 * time.Second

// skipOf says why a bulk request leaves an object alone, given what came of planning it. It is nil if it does not.
func skipOf(spec *api.OperationSpec, target *api.Target, err error) *api.Skip {
	skip := func(why api.SkipReason, detail string) *api.Skip { return &api.Skip{Why: why, Detail: detail} }
	_, impossible := errors.AsType[*ImpossibleError](err)
	switch ends := target.Ends; {
	case errors.Is(err, ErrNotPaused):
		return skip(api.SkipOther, "it is not paused")
	case errors.Is(err, ErrEnded):
		return skip(api.SkipOther, "that pause is over")
	case impossible && target.Object.Kind == keda.ScaledJob:
		return skip(api.SkipOther, "it has no count to hold")
	case err != nil:
		return skip(api.SkipOther, err.Error())
	case spec.Undoes != "" || spec.Renews != "":
		return nil
	case target.Hold != nil && target.Hold.Mode != api.ModeReplicas && target.Hold.Mode != api.ModeScaleIn && ptr.Deref(target.Replicas, 1) == 0 && (ends == nil || ends.Window != ""):
		return skip(api.SkipOther, fmt.Sprintf("it is at zero, where a freeze would keep it · now 0, peak %d", cmp.Or(target.Peak, &api.Peak{}).Replicas))
	case ends != nil && ends.Window != "" && !ends.Outside:
		// A window would end by itself in the middle of the incident, so a pause takes over from it.
		if target.Hold != nil {
			return nil
		}
		return skip(api.SkipOther, "the window `"+ends.Window+"` holds it, so resume it alone")
	case ends != nil && (!ends.Owned() || ends.Outside || ends.Owner.User != spec.By.User):
		whose := "outside kedabot"
		if !ends.Outside {
			whose = "by " + cmp.Or(ends.Owner.Name, ends.Owner.User)
		}
		if target.Hold == nil {
			return skip(api.SkipOther, "it was paused "+whose+", so resume it alone, or from the message about that pause")
		}
		return skip(api.SkipPaused, whose)
	case target.Hold == nil:
		return nil
	case ends != nil && (target.Terms != nil || target.Hold.Mode == api.ModeCurrent || liveHold(target.Hold) == liveHold(&ends.Hold)):
		return skip(api.SkipPaused, "by "+cmp.Or(spec.By.Name, spec.By.User))
	}
	return nil
}

// Leave moves each target that has a skip, at its index, to the skipped ones.
func Leave(spec *api.OperationSpec, skips []*api.Skip) {
	var kept []api.Target
	for i, target := range spec.Targets {
		if skips[i] == nil {
			kept = append(kept, target)
		} else {
			spec.Skipped = append(spec.Skipped, api.Skip{Object: target.Object, Why: skips[i].Why, Detail: skips[i].Detail})
		}
	}
	spec.Targets = kept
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
func (s *Service) untouchedByKEDA(target *api.Target) bool {
	cluster := s.fleet[target.Object.Cluster]
	if cluster == nil || !cluster.StaleSince().IsZero() {
		return false
	}
	switch scaler := cluster.Scaler(target.Object); {
	case scaler == nil || scaler.UID != target.Object.UID || !sameHold(scaler.Annotations, target.Write):
		return false
	case target.Hold != nil:
		return !scaler.Is(keda.ConditionPaused)
	default:
		return scaler.Kind == keda.ScaledObject && cluster.OwnHPA(scaler) == nil
	}
}

// draining reports whether any target has yet to show that nothing runs, so that a batch's all-clear would be early.
func draining(op *api.Operation) bool {
	return slices.ContainsFunc(op.Status.Results, func(r api.Result) bool {
		return r.State == api.StatePending || r.Written() && r.Ending == nil && r.Drift == nil && (r.State == api.StateRequested || r.Drain != nil && !r.Drain.Done)
	})
}

// Heirs lists the Operations whose pauses have taken the place of one's own, through the buttons of its message.
func (s *Service) Heirs(operation string) (heirs []string) {
	for _, op := range s.operations.All() {
		if op.Spec.Action == api.ActionPause && (op.Spec.Undoes == operation || op.Spec.Renews == operation) {
			heirs = append(heirs, op.Name)
		}
	}
	return heirs
}
