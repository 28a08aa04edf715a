package k8s

import (
	"context"
	"fmt"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kedabot/kedabot/internal/keda"
)

// clearWithin is how long KEDA gets to take a stale Paused condition back. A pause must not wait long for a KEDA that is down.
const clearWithin = 3 * time.Second

// mustSwitchOff reports whether KEDA might miss the removal of an annotation, and so needs to see it say "false".
func mustSwitchOff(key string, version keda.Version) bool {
	return (key == keda.PausedScaleIn || key == keda.PausedScaleOut) && version.MayKeepDirectionDisabled()
}

// clearStalePause prepares the pause of a ScaledJob. KEDA before 2.20 stops its loop only when the Paused condition turns true,
// and a resume often leaves that true. Any change of the annotation makes KEDA look again, so this writes "false" first.
func (w *Writer) clearStalePause(ctx context.Context, change Change, version keda.Version) error {
	kind := change.Object.Kind
	if kind != keda.ScaledJob || change.DryRun || !version.MayPauseByPolling() ||
		keda.IsPaused(kind, change.From) || !keda.IsPaused(kind, change.To) {
		return nil
	}
	scaler, err := w.reader.Scaler(ctx, change.Object)
	if err != nil || !scaler.Is(keda.ConditionPaused) || !maps.Equal(scaler.HoldAnnotations(), change.From) {
		return err
	}
	off := "false"
	if scaler.Annotations[keda.Paused] == off {
		off = "False"
	}
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"annotations":{%q:%q}}}`, scaler.ResourceVersion, keda.Paused, off)
	// Whatever refuses this write will refuse the pause too, and is explained then. If the condition stays, the forecast has
	// warned of that, and a Job that starts withdraws the confirmation.
	if _, err := w.patch(ctx, change.Object, patch, false); err == nil {
		_ = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, clearWithin, false, func(ctx context.Context) (bool, error) {
			scaler, err := w.reader.Scaler(ctx, change.Object)
			return err == nil && !scaler.Is(keda.ConditionPaused), err
		})
	}
	return nil
}
