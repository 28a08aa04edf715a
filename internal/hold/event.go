package hold

import (
	"fmt"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/k8s"
)

func eventFor(op *api.Operation, target *api.Target) k8s.Event {
	event := k8s.Event{
		Object: target.Object, Key: op.Name, Reason: "PausedFromSlack",
		Message: fmt.Sprintf("Autoscaling %s by %s from channel %s", Describe(target.Hold), op.Spec.By.Signature(), op.Spec.By.Channel),
	}
	if op.Spec.By.User == "" {
		event.Message = fmt.Sprintf("Autoscaling %s for %s", Describe(target.Hold), op.Spec.By.Signature())
	}
	if target.Hold == nil {
		event.Reason = "ResumedFromSlack"
		if then := target.Effect(); then.Pauses() {
			event.Message = fmt.Sprintf("A %s was ended by %s, and autoscaling is still %s",
				target.Ends.Hold.Noun(), op.Spec.By.Signature(), Describe(then))
		}
	} else if target.Hold.Limits() {
		event.Reason = "LimitedFromSlack"
	}
	if intent.Of(op).Kind == intent.Expire {
		event.Message += ", automatically"
	}
	terms := op.FirstTerms(target)
	if terms.Until != nil && !target.Hold.Resumes() {
		event.Message += " until " + terms.Until.UTC().Format(time.RFC3339)
	}
	if terms.Reason != "" {
		event.Message += ": " + terms.Reason
	}
	return event
}

// Describe words a change as plain text.
func Describe(hold *api.Hold) string {
	switch {
	case hold == nil:
		return "resumed"
	case hold.Limits():
		return "limited to " + hold.Bounds().String()
	case hold.WarmUp:
		return fmt.Sprintf("paused at %d to warm up", *hold.Replicas)
	case hold.Mode == api.ModeReplicas:
		return fmt.Sprintf("paused at %d", *hold.Replicas)
	case hold.Mode == api.ModeCurrent:
		return "paused"
	}
	if hold.NeedsCount() {
		return "paused " + string(hold.Mode)
	}
	return keda.ShapeOf(keda.ScaledObject, *hold).State
}
