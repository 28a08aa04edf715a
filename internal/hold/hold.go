package hold

import (
	"maps"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/keda"
)

// annotationsFor returns every pause annotation that the target should have afterwards.
func annotationsFor(op *api.Operation, target *api.Target) map[string]string {
	if !intent.MakesPause(target) || intent.Of(op).Kind == intent.Follow {
		return target.Write
	}
	return noted(target.Write, op.Name, op.FirstTerms(target))
}

// noted returns KEDA's annotations with our notes beside them. A pause from a terminal has no operation.
func noted(hold map[string]string, operation string, terms api.Terms) map[string]string {
	annotations := keda.Holding(hold)
	annotations[api.AnnotationPausedBy] = terms.Owner.Signature()
	if operation != "" {
		annotations[api.AnnotationOperation] = operation
	}
	if terms.Reason != "" {
		annotations[api.AnnotationReason] = terms.Reason
	}
	if terms.Until != nil {
		annotations[api.AnnotationUntil] = terms.Until.UTC().Format(time.RFC3339)
	}
	if terms.AutoResume != "" && operation == "" {
		annotations[api.AnnotationAutoResume] = annotations[api.AnnotationUntil]
	}
	return annotations
}

// sameHold leaves our notes aside.
func sameHold(a, b map[string]string) bool { return maps.Equal(keda.Holding(a), keda.Holding(b)) }

// holdsCount reports whether a hold keeps a workload at one count.
func holdsCount(kind string, hold *api.Hold) bool {
	return kind == keda.ScaledObject && hold != nil && (hold.Mode == api.ModeCurrent || hold.Mode == api.ModeReplicas)
}
