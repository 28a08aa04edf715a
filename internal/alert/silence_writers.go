package alert

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/kube"
)

const silenceChanged = "Someone has just changed that silence, so I left it as they have it. `/keda alerts` shows it."

// foundBy reports whether a silence is one that an Edit was planned to end.
func foundBy(change *api.Edit, silence *api.SilenceSpec) bool {
	return slices.ContainsFunc(change.EndedSilences, func(ended api.SilenceSpec) bool { return equality.Semantic.DeepEqual(&ended, silence) })
}

// silenceWriter is the edit.Writer that stores silences.
type silenceWriter struct{ *Silencer }

func (w silenceWriter) Write(ctx context.Context, op *api.Operation, part int) error {
	silence := &op.Spec.Edit.Silences[part]
	if !time.Now().Before(silence.Until.Time) {
		return refusal.New("The time that this silence was to end has passed. Send the command again.")
	}
	raced := func(err error) bool {
		return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
	}
	return retry.OnError(retry.DefaultRetry, raced, func() error {
		record, err := w.get(ctx, silence)
		switch {
		case err != nil:
			return err
		case record == nil:
			_, err = w.client.Create(ctx, &api.Silence{ObjectMeta: metav1.ObjectMeta{Name: silence.Name()}, Spec: *silence}, metav1.CreateOptions{})
		case inForce(record) == nil, foundBy(op.Spec.Edit, &record.Spec):
			_, err = w.client.Update(ctx, &api.Silence{ObjectMeta: record.ObjectMeta, Spec: *silence}, metav1.UpdateOptions{})
		default:
			return refusal.New(silenceChanged)
		}
		return kube.WriteError(err)
	})
}

func (w silenceWriter) Look(ctx context.Context, op *api.Operation, part int) (api.EditState, error) {
	silence := &op.Spec.Edit.Silences[part]
	record, err := w.get(ctx, silence)
	switch {
	case err != nil:
		return "", err
	case record != nil && equality.Semantic.DeepEqual(&record.Spec, silence):
		return api.EditMade, nil
	case !time.Now().Before(silence.Until.Time): // had it been stored, it would have been deleted by now
	case inForce(record) == nil, foundBy(op.Spec.Edit, &record.Spec):
		return api.EditPending, nil
	}
	return api.EditUnknown, nil
}

// unsilenceWriter is the edit.Writer that deletes silences.
type unsilenceWriter struct{ *Silencer }

func (w unsilenceWriter) Write(ctx context.Context, op *api.Operation, part int) error {
	record, err := w.get(ctx, &op.Spec.Edit.EndedSilences[part])
	switch {
	case err != nil:
		return err
	case inForce(record) == nil:
		return refusal.Needless("That silence is over already.")
	case !foundBy(op.Spec.Edit, &record.Spec):
		return refusal.New(silenceChanged)
	}
	err = w.client.Delete(ctx, record.Name,
		metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &record.ResourceVersion}})
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return refusal.New(silenceChanged)
	}
	return kube.WriteError(err)
}

func (w unsilenceWriter) Look(ctx context.Context, op *api.Operation, part int) (api.EditState, error) {
	record, err := w.get(ctx, &op.Spec.Edit.EndedSilences[part])
	switch {
	case err != nil:
		return "", err
	case record == nil:
		return api.EditMade, nil
	case foundBy(op.Spec.Edit, &record.Spec):
		return api.EditPending, nil
	}
	return api.EditUnknown, nil
}
