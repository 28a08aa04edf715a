package journal

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
)

// watchResumeFor bounds the wait for a resume that has stalled, or lacks Pods. A pause is watched for as long as it lasts.
const watchResumeFor = time.Hour

// Watched reports whether a target has more to come.
func Watched(op *api.Operation, index int) bool {
	result := &op.Status.Results[index]
	switch op.Stage(index) {
	case api.StagePending, api.StageDraining:
		return true
	case api.StageRequested, api.StageStalled, api.StageStarting:
		return intent.MakesPause(&op.Spec.Targets[index]) || time.Since(result.WrittenAt.Time) < watchResumeFor
	case api.StageHolding:
		// The notice that nothing runs must be true when it is sent, however late that is.
		return AwaitsAllClear(op, index) && op.Status.Message(api.PurposeDrained) == nil
	case api.StageFailed, api.StageUnknown, api.StageResumed, api.StageDrifted, api.StageOverridden, api.StageEnded:
	}
	return false
}

// AwaitsAllClear reports whether the author has seen something still running on a target, and waits to hear that it has gone.
func AwaitsAllClear(op *api.Operation, index int) bool {
	drain := op.Status.Results[index].Drain
	return drain != nil && drain.Awaited && intent.WindowOf(op) == "" && op.Spec.By.User != ""
}

// derivePhase brings the phase and the label into line with the results.
func derivePhase(op *api.Operation) {
	delete(op.Labels, api.LabelApplying)
	if op.Has(api.StagePending) {
		metav1.SetMetaDataLabel(&op.ObjectMeta, api.LabelApplying, "true")
	}
	if op.Status.StartedAt == nil {
		return
	}
	running := op.Status.EditsIn(api.EditPending) > 0
	for i := range op.Status.Results {
		running = running || Watched(op, i)
	}
	op.Status.Phase = api.PhaseDone
	if running {
		op.Status.Phase = api.PhaseRunning
	}
}
