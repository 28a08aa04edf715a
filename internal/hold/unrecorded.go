package hold

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/keda"
)

// noteOutsideAfter lets a script add its deadline, and the caches show a request of ours that is behind the change.
const noteOutsideAfter = 2 * time.Second

// unrecorded notes in history the pauses that come and go outside kedabot with no deadline. It knows only what it has seen in this term.
type unrecorded struct {
	objects objects
	records *records
	journal *journal.Journal

	// held has the objects that were last seen under such a pause.
	held sync.Map
}

// isUnrecorded leaves out the tools that pause as a matter of routine.
func isUnrecorded(scaler *keda.Scaler) bool {
	if !scaler.Paused() || scaler.Annotations[api.AnnotationOperation] != "" || api.Deadline(scaler.Annotations) != nil {
		return false
	}
	tool, _ := scaler.PauseTool()
	return tool != keda.Flagger && tool != keda.Downscaler
}

// differs reports whether an object is not as it was last seen.
func (u *unrecorded) differs(object api.ObjectRef, scaler *keda.Scaler) bool {
	_, known := u.held.Load(object)
	return known != (scaler != nil && isUnrecorded(scaler))
}

func (u *unrecorded) step(ctx context.Context, object api.ObjectRef) (time.Duration, error) {
	_, scaler := u.objects.cached(object)
	if !u.differs(object, scaler) {
		return 0, nil
	}
	if u.journal.SeemsBusy(object) {
		return time.Second, nil
	}
	_, known := u.held.Load(object)
	byUs := slices.ContainsFunc(u.records.cached(object), func(record *api.Pause) bool { return record.Spec.Hold.Pauses() }) ||
		u.journal.JustChanged(object)
	var err error
	switch {
	case byUs, scaler == nil:
	case !known:
		summary := "it was " + Describe(keda.HoldOf(object.Kind, scaler.Holding())) + " outside kedabot, with no deadline"
		by := api.Clip(cmp.Or(scaler.Annotations[api.AnnotationPausedBy], outsider(scaler.PauseWriter().Manager)), longestName)
		err = u.note(ctx, scaler, api.Note{
			Event: api.EventPaused, Object: object, Summary: summary + byWhom(by), By: by, Detail: scaler.Annotations[api.AnnotationReason],
		})
	case !scaler.Paused():
		note := api.Note{Event: api.EventLifted, Object: object, Summary: "it was resumed outside kedabot"}
		if note.By = u.objects.resumer(ctx, object, "", time.Now().Add(-5*noteOutsideAfter)); note.By != "" {
			note.Summary = "it was resumed from a terminal" + byWhom(note.By)
		}
		err = u.note(ctx, scaler, note)
	}
	if err != nil {
		return 0, err
	}
	if known {
		u.held.Delete(object)
	} else {
		u.held.Store(object, true)
	}
	return 0, nil
}

func (u *unrecorded) note(ctx context.Context, scaler *keda.Scaler, note api.Note) error {
	return u.journal.Note(ctx, fmt.Sprint(scaler.UID, scaler.ResourceVersion), note)
}

func byWhom(manager string) string {
	if outsider(manager) == "" {
		return ""
	}
	return ", by `" + strings.ReplaceAll(manager, "`", "'") + "`"
}
