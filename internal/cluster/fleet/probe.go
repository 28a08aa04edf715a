package fleet

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/k8s"
)

// probeWithin outlasts the ten seconds that the API server gives a webhook by default.
const probeWithin = 15 * time.Second

// Probe tries, in a dry run, the patch that would pause an object, or resume it if it is paused.
// Any failure but a clear refusal leaves the answer unknown.
func (i *Inspector) Probe(ctx context.Context, object api.ObjectRef) rules.Probe {
	scaler := i.inventory.Scaler(object)
	if scaler == nil {
		return rules.Probe{}
	}
	ctx, cancel := context.WithTimeout(ctx, probeWithin)
	defer cancel()

	change := k8s.Change{Object: i.inventory.RefOf(scaler), From: scaler.HoldAnnotations(), DryRun: true}
	probe := rules.Probe{Resume: scaler.Paused()}
	if !probe.Resume {
		change.To = map[string]string{
			keda.Paused: "true", api.AnnotationPausedBy: "kedabot", api.AnnotationOperation: "probe",
			api.AnnotationReason: "a dry run", api.AnnotationUntil: time.Now().Add(time.Hour).UTC().Format(time.RFC3339),
		}
		if scaler.Kind == keda.ScaledObject {
			// Setting both annotations detects a policy against either. A policy that forbids only zero is deliberate, and no fault.
			change.To[keda.PausedReplicas] = strconv.Itoa(int(max(scaler.Min(), 1)))
		}
	}

	err := i.dryRuns.Apply(ctx, change)
	denial, refused := errors.AsType[*k8s.Denial](err)
	probe.Forbidden = apierrors.IsForbidden(err)
	probe.Answered = err == nil || refused && !denial.TimedOut
	if !probe.Answered || !refused {
		return probe
	}
	probe.Refuser, probe.ByKEDA = denial.Refuser, denial.Refuser == keda.Webhook(scaler.Kind)
	probe.Summary, probe.Quote = denial.Summary, denial.Quote
	probe.Advice = strings.Join(append([]string{denial.Advice}, denial.Commands...), "\n")
	return probe
}

// Unconfined reports whether a dry run shows that the bot's credentials can change more of an autoscaler than its hold.
func (i *Inspector) Unconfined(ctx context.Context) bool {
	const tries = 3 // admission may refuse an object for reasons of its own
	scalers := i.inventory.Scalers()
	return slices.ContainsFunc(scalers[:min(tries, len(scalers))], func(scaler *keda.Scaler) bool {
		return i.dryRuns.MayLabel(ctx, i.inventory.RefOf(scaler))
	})
}
