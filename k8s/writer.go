package k8s

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
)

// ErrChanged means that the pause annotations were not as the caller expected.
var ErrChanged = errors.New("its pause annotations have changed")

// Writer changes the autoscalers of one cluster.
type Writer struct {
	reader *Reader
	// version tells which faults of KEDA to work round.
	version func(context.Context) keda.Version
}

// NewWriter makes no request.
func NewWriter(reader *Reader, version func(context.Context) keda.Version) *Writer {
	return &Writer{reader: reader, version: version}
}

// Change replaces an object's pause annotations. An empty To releases it.
type Change struct {
	Object   api.ObjectRef
	From, To map[string]string
	// NewLimit is true if it starts a limit. Only then is Flux told to keep away, so that a person can hand the object back to it.
	NewLimit bool
	// DryRun asks admission, and stores nothing.
	DryRun bool
}

// Apply makes the change only if the pause annotations are still From, and returns ErrChanged if they are not.
// It touches nothing else on the object, but for what a limit needs. If admission refuses, the error is a *Denial.
func (w *Writer) Apply(ctx context.Context, change Change) error {
	version := w.version(ctx)
	if err := w.clearStalePause(ctx, change, version); err != nil {
		return err
	}
	// The cached version saves a read. If it is out of date, the patch meets a conflict.
	scaler := w.reader.cache.Scaler(change.Object)
	// It lacks the last applied manifest and the field managers, which a limit goes by.
	if scaler != nil && (scaler.UID != change.Object.UID || !maps.Equal(scaler.HoldAnnotations(), change.From) ||
		cmp.Or(change.To[keda.Limit], scaler.Annotations[keda.Limit], scaler.Annotations[keda.LimitAdded]) != "") {
		scaler = nil
	}
	// KEDA's status writes keep moving the resourceVersion, so a conflict usually means nothing.
	return retry.RetryOnConflict(kube.Contended(), func() (err error) {
		if scaler == nil {
			if scaler, err = w.reader.Scaler(ctx, change.Object); err != nil {
				return err
			}
			if !maps.Equal(scaler.HoldAnnotations(), change.From) {
				return ErrChanged
			}
		}
		patch, err := holdPatch(change, scaler, version)
		if err != nil {
			return err
		}
		scaler = nil
		stored, err := w.patch(ctx, change.Object, patch, change.DryRun)
		if err == nil && !change.DryRun && keda.OwnedNeedlessly(stored) {
			_ = w.Disown(ctx, change.Object) // the change is made, and the verdict says if this is still to do
		}
		return w.explain(ctx, change.Object, err)
	})
}

func (w *Writer) patch(ctx context.Context, object api.ObjectRef, patch []byte, dryRun bool) (*keda.Scaler, error) {
	options := metav1.PatchOptions{FieldManager: keda.FieldManager}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	return w.reader.keda.Scalers(object.Kind, object.Namespace).Patch(ctx, object.Name, types.MergePatchType, patch, options)
}

// explain says what a failed patch means.
func (w *Writer) explain(ctx context.Context, ref api.ObjectRef, err error) error {
	if err == nil || apierrors.IsConflict(err) {
		return err
	}
	err = kube.WriteError(err)
	scaler, readErr := w.reader.Scaler(ctx, ref)
	if errors.Is(readErr, ErrGone) && !errors.Is(err, kube.ErrUnclear) {
		return ErrGone
	} else if readErr != nil {
		scaler = &keda.Scaler{TypeMeta: metav1.TypeMeta{Kind: ref.Kind}, ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}}
	}
	if denial := denialOf(err, scaler); denial != nil {
		denial.Quote = w.reader.private(ctx, ref).Hide(denial.Quote)
		return denial
	}
	if apierrors.IsForbidden(err) && readErr == nil { // other kinds of admission answer so too
		err = w.reader.private(ctx, ref).HideIn(err)
	}
	return fmt.Errorf("patch %s %s/%s: %w", ref.Kind, ref.Namespace, ref.Name, err)
}

// MayLabel reports whether a dry run shows that these credentials can change more of an object than its hold.
func (w *Writer) MayLabel(ctx context.Context, object api.ObjectRef) bool {
	_, err := w.patch(ctx, object, []byte(`{"metadata":{"labels":{"kedabot.dev/probe":"true"}}}`), true)
	return err == nil
}

// DeleteHPA returns ErrGone if the HPA with that UID is not there.
func (w *Writer) DeleteHPA(ctx context.Context, hpa api.ObjectRef) error {
	err := w.reader.builtin.Autoscaling.HorizontalPodAutoscalers(hpa.Namespace).
		Delete(ctx, hpa.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &hpa.UID}})
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return ErrGone
	}
	return kube.WriteError(err)
}
