package alert

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/kube"
)

var errSilenceChanged = refusal.New("Someone has just changed that silence, so I left it as they have it. " +
	refusal.Command("alerts") + " shows it.")

// foundBy reports whether a silence is one that an Edit was planned to end.
func foundBy(change *api.Edit, silence *api.SilenceSpec) bool {
	return slices.ContainsFunc(change.EndedSilences, func(ended api.SilenceSpec) bool { return equality.Semantic.DeepEqual(&ended, silence) })
}

// SilenceWriter is the request.Writer that stores silences.
type SilenceWriter struct{ Store *api.Silences }

// Write implements request.Writer.
func (w SilenceWriter) Write(ctx context.Context, op *api.Operation, part int) error {
	silence := &op.Spec.Edit.Silences[part]
	if !time.Now().Before(silence.Until.Time) {
		return refusal.New("The time that this silence was to end has passed. Send the command again.")
	}
	return retry.OnError(retry.DefaultRetry, isConflict, func() error {
		record, err := w.Store.Get(ctx, silence.Name())
		switch {
		case err != nil:
			return err
		case inForce(record) != nil && !foundBy(op.Spec.Edit, &record.Spec):
			return errSilenceChanged
		}
		record = cmp.Or(record, &api.Silence{ObjectMeta: metav1.ObjectMeta{Name: silence.Name()}})
		record.Spec = *silence
		if err := w.Store.Save(ctx, record); !isConflict(err) {
			return kube.WriteError(err)
		}
		return api.ErrConflict
	})
}

// Look implements request.Writer.
func (w SilenceWriter) Look(ctx context.Context, op *api.Operation, part int) (api.EditState, error) {
	silence := &op.Spec.Edit.Silences[part]
	record, err := w.Store.Get(ctx, silence.Name())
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

// UnsilenceWriter is the request.Writer that deletes silences.
type UnsilenceWriter struct{ Store *api.Silences }

// Write implements request.Writer.
func (w UnsilenceWriter) Write(ctx context.Context, op *api.Operation, part int) error {
	record, err := w.Store.Get(ctx, op.Spec.Edit.EndedSilences[part].Name())
	switch {
	case err != nil:
		return err
	case inForce(record) == nil:
		return refusal.Needless("That silence is over already.")
	case !foundBy(op.Spec.Edit, &record.Spec):
		return errSilenceChanged
	}
	if err := w.Store.DeleteUnchanged(ctx, record); !isConflict(err) {
		return err
	}
	return errSilenceChanged
}

// Look implements request.Writer.
func (w UnsilenceWriter) Look(ctx context.Context, op *api.Operation, part int) (api.EditState, error) {
	record, err := w.Store.Get(ctx, op.Spec.Edit.EndedSilences[part].Name())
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
