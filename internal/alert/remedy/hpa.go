// Package remedy makes the changes that fix an autoscaler's setup: it removes a rival HPA, and sets a tolerance.
package remedy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/change/request"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/k8s"
)

// Manifest is an HPA's YAML, posted before its removal so that it can be restored. If posting fails, the error is a refusal.
type Manifest struct {
	Removal *api.Operation
	Text    string
}

// Digest implements outbox.Content.
func (Manifest) Digest() string { return "" }

// HPAs removes an HPA that is in conflict with a ScaledObject. It is the request.Writer of that change.
type HPAs struct {
	fleet    fleet.Fleet
	writers  fleet.Writers
	config   *config.Live
	journal  *journal.Journal
	notifier outbox.Notifier
	// allowed remembers in which namespaces the bot may delete HPAs.
	allowed *kube.Memo[bool]
}

// NewHPAs makes no request.
func NewHPAs(
	clusters fleet.Fleet, writers fleet.Writers, settings *config.Live, records *journal.Journal, notifier outbox.Notifier,
) *HPAs {
	return &HPAs{
		fleet: clusters, writers: writers, config: settings, journal: records, notifier: notifier, allowed: kube.NewMemo[bool](time.Minute),
	}
}

// MayRemove reports whether the installer lets the bot remove HPAs in an object's namespace.
func (h *HPAs) MayRemove(ctx context.Context, object api.ObjectRef) bool {
	cluster := h.fleet[object.Cluster]
	if cluster == nil || h.config.Current().AlertsOnly {
		return false
	}
	// A failed review grants nothing.
	allowed, _ := h.allowed.Get(ctx, object.Cluster+"/"+object.Namespace, func(ctx context.Context) (bool, error) {
		return cluster.Server.MayI(ctx, authorizationv1.ResourceAttributes{
			Verb: "delete", Group: autoscalingv2.GroupName, Resource: "horizontalpodautoscalers", Namespace: object.Namespace,
		})
	})
	return allowed
}

// Conflict is a ScaledObject, and an HPA that is in conflict with it. If the HPA has no UID, it is whichever has that name.
type Conflict struct{ Object, HPA api.ObjectRef }

// BlockedBy returns the conflict that kept an Operation from writing, if the bot could end it.
func BlockedBy(op *api.Operation) (Conflict, bool) {
	for i, result := range op.Status.Results {
		if result.Failure != nil && result.Failure.Removable != "" {
			object := op.Spec.Targets[i].Object
			hpa := api.ObjectRef{Cluster: object.Cluster, Kind: keda.KindHPA, Namespace: object.Namespace, Name: result.Failure.Removable}
			return Conflict{object, hpa}, true
		}
	}
	return Conflict{}, false
}

// Plan authorizes a removal. remaining lists the other autoscalers that the workload would still have.
// thread is where to report it, and may be empty.
func (h *HPAs) Plan(ctx context.Context, from request.Origin, conflict Conflict, thread string) (
	_ intent.Intent, remaining []api.ObjectRef, _ error,
) {
	wanted := intent.Intent{Kind: intent.RemoveHPA, Edit: &api.Edit{
		Scope: conflict.Object.Scope(), HPA: &conflict.HPA, Thread: thread,
		Summary: "removed the HPA " + h.fleet.Name(conflict.HPA), Remark: "It no longer blocks " + h.fleet.Name(conflict.Object) + ".",
	}}
	if err := from.Caller.Authorize(ctx, &wanted); err != nil {
		return wanted, nil, err
	}
	live, err := h.removable(ctx, conflict)
	if err != nil {
		return wanted, nil, err
	}
	wanted.Edit.HPA.UID = live.UID
	remaining = slices.DeleteFunc(h.fleet[conflict.Object.Cluster].Inventory.Rivals(conflict.Object), func(rival api.ObjectRef) bool {
		return rival.UID == live.UID
	})
	return wanted, remaining, nil
}

// removable reads the HPA live, and refuses unless it is still the one in the way and the bot may delete it.
func (h *HPAs) removable(ctx context.Context, conflict Conflict) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	if !h.MayRemove(ctx, conflict.HPA) {
		return nil, byHand("You may remove it, but I may not. To do it by hand:", conflict.HPA)
	}
	hpa, err := h.get(ctx, conflict.HPA)
	if err != nil {
		return nil, err
	}
	scaler := h.fleet[conflict.Object.Cluster].Inventory.Scaler(conflict.Object)
	if hpa == nil || scaler == nil || keda.Made(hpa) || !scaler.Scales(hpa.Spec.ScaleTargetRef) || scaler.Adopts(hpa.Name) {
		return nil, refusal.New(noRival)
	}
	return hpa, nil
}

const noRival = "That HPA is gone, has been re-created, or no longer conflicts, so I removed nothing."

func byHand(text string, hpa api.ObjectRef) error {
	kubectl := "kubectl -n " + hpa.Namespace
	return refusal.ByHand(text, kubectl+" get hpa "+hpa.Name+" -o yaml > "+hpa.Name+".yaml", kubectl+" delete hpa "+hpa.Name)
}

// get returns nil if the HPA is gone or has been re-created.
func (h *HPAs) get(ctx context.Context, ref api.ObjectRef) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	cluster, err := h.fleet.Get(ref.Cluster)
	if err != nil {
		return nil, err
	}
	return cluster.Live.HPA(ctx, ref)
}

// Write implements request.Writer. It deletes nothing until the manifest has been posted.
func (h *HPAs) Write(ctx context.Context, op *api.Operation, _ int) error {
	ref := *op.Spec.Edit.HPA
	hpa, err := h.removable(ctx, Conflict{op.Spec.Edit.Scope.Ref(), ref})
	if err != nil {
		return err
	}
	manifest, err := manifestOf(hpa)
	if err != nil {
		return fmt.Errorf("write the manifest of the HPA %s: %w", ref.Path(), err)
	}
	kept, err := h.notifier.Show(ctx, api.Message{Channel: op.Spec.By.Channel}, Manifest{op, manifest})
	if err != nil {
		return byHand(err.Error(), ref)
	}
	kept.Purpose = api.PurposeManifest
	if err := h.journal.Update(ctx, op, func(op *api.Operation) { outbox.Remember(op, kept) }); err != nil {
		return err
	}
	if err := h.writers[ref.Cluster].DeleteHPA(ctx, ref); !errors.Is(err, k8s.ErrGone) {
		return err
	}
	return refusal.New(noRival)
}

// Look implements request.Writer.
func (h *HPAs) Look(ctx context.Context, op *api.Operation, _ int) (api.EditState, error) {
	if op.Status.Message(api.PurposeManifest) == nil {
		return api.EditPending, nil // no deletion has been sent, so if the HPA is gone, that was somebody else
	}
	hpa, err := h.get(ctx, *op.Spec.Edit.HPA)
	if err != nil || hpa != nil && hpa.DeletionTimestamp == nil {
		return api.EditPending, err
	}
	return api.EditMade, nil
}
