package pause

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/fleet"
	"github.com/kedabot/kedabot/internal/parallel"
)

// Edit records a change to something other than a pause, makes it by calling do, and notes if that failed.
// The record is what stops a second delivery, and what history shows.
func (s *Service) Edit(ctx context.Context, op *api.Operation, do func() error) error {
	op.Spec.AskedAt, op.Status = metav1.Now(), api.Begun(api.PhaseDone)
	if err := s.store(ctx, op); err != nil {
		return err
	}
	edit := op.Spec.Edit
	object := edit.Scope.Ref()
	log := s.log.With("operation", op.Name, "action", op.Spec.Action, "user", op.Spec.By.User, "channel", op.Spec.By.Channel, object.LogAttr())
	if failure := do(); failure != nil {
		if err := afterwards(ctx, 0, func(ctx context.Context) error {
			return s.update(ctx, op, func(op *api.Operation) { op.Status.EditFailure = failure.Error() })
		}); err != nil {
			log.WarnContext(ctx, "the record does not say that this failed", "error", err)
		}
		return failure
	}

	log.InfoContext(ctx, "changed", "change", edit.Summary, "reason", op.Spec.Reason)
	objects := edit.Objects
	if len(objects) == 0 {
		objects = []api.ObjectRef{object}
	}
	if err := parallel.Each(len(objects), func(i int) error {
		cluster := s.fleet[objects[i].Cluster]
		scaler := cluster.Scaler(objects[i])
		if scaler == nil {
			return nil
		}
		return cluster.Record(ctx, fleet.Event{Object: cluster.RefOf(scaler), Key: op.Name, Reason: "ChangedFromSlack", Message: signature(op.Spec.By) + " " + edit.Summary})
	}); err != nil {
		log.WarnContext(ctx, "the change has no Event", "error", err)
	}
	return nil
}
