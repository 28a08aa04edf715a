package pause

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/k8s"
)

// Status is one object as it is now.
type Status struct {
	Object api.ObjectRef
	// Pause is nil if it is not paused.
	Pause *api.FoundPause
	Seen  *k8s.Observation
	Peak  *api.Peak

	record *api.Pause
}

// Status reads an object and its Pause, both live.
func (s *Service) Status(ctx context.Context, object api.ObjectRef) (*Status, error) {
	seen, err := s.observe(ctx, object)
	if err != nil {
		return nil, err
	}
	status := &Status{Object: object, Seen: seen, Peak: s.fleet[object.Cluster].Peak(object, seen.Replicas)}
	if seen.Hold.Mode == k8s.ModeNone {
		return status, nil
	}
	if status.record, err = s.Pause(ctx, object); err != nil {
		return nil, err
	}
	status.Pause = s.found(object.Kind, seen.Annotations, status.record)
	if status.Pause.Outside {
		status.Pause.Manager = seen.Manager
	}
	if scaler := s.fleet[object.Cluster].Scaler(object); scaler != nil && status.record == nil {
		status.Pause.Since = scaler.PauseWriter().Time
	}
	return status, nil
}

// found describes the pause that annotations ask for, or returns nil. The object's record may be nil.
// Only the record says whose pause it is: anyone who may edit the object can write our annotations.
func (s *Service) found(kind string, annotations map[string]string, record *api.Pause) *api.FoundPause {
	if !paused(kind, annotations) {
		return nil
	}
	pause := &api.FoundPause{Hold: storedHold(k8s.HoldOf(kind, annotations)), Outside: true}
	if record != nil {
		spec := &record.Spec
		pause.Operation, pause.Terms, pause.Since = spec.Operation, spec.Terms, &spec.Since
		pause.Outside = !sameHold(annotations, spec.Written)
		if op := s.cachedOperation(spec.Operation); resultFor(op, spec.Object) != nil && op.FirstTerms(&op.Spec.Targets[0]).Key() == spec.Key() {
			pause.Window = cmp.Or(pause.Window, op.Spec.Window)
		}
	}
	return pause
}

// Found describes, from the caches, the pause that an object is under, or returns nil.
func (s *Service) Found(object api.ObjectRef, scaler *keda.Scaler) *api.FoundPause {
	if !scaler.Paused() {
		return nil
	}
	pause := s.found(scaler.Kind, scaler.Annotations, s.Cached(object))
	if writer := scaler.PauseWriter(); pause.Outside {
		pause.Manager, pause.Since = writer.Manager, cmp.Or(pause.Since, writer.Time)
	}
	return pause
}

// sameHold compares KEDA's annotations only.
func sameHold(a, b map[string]string) bool { return maps.Equal(kedaKeys(a), kedaKeys(b)) }

func kedaKeys(annotations map[string]string) map[string]string {
	kept := map[string]string{}
	for _, key := range keda.PauseKeys() {
		if value, present := annotations[key]; present {
			kept[key] = value
		}
	}
	return kept
}

// Held lists every paused object, whoever paused it. No rights have been checked.
func (s *Service) Held() []api.Held {
	var held []api.Held
	for _, cluster := range s.fleet {
		for _, scaler := range cluster.Scalers() {
			object := cluster.RefOf(scaler)
			if pause := s.Found(object, scaler); pause != nil {
				held = append(held, api.Held{Object: object, Pause: pause})
			}
		}
	}
	slices.SortFunc(held, func(a, b api.Held) int { return cmp.Compare(a.Object.Path(), b.Object.Path()) })
	return held
}

// Standing is what the caches know of a pause beyond its terms.
type Standing struct {
	// Member is its place in the batch that made it, counted from 1. It is 0 if it was made alone.
	Member    int
	Disturbed bool
	// Obstacle is why its automatic resume has not happened.
	Obstacle *api.Obstacle
}

// Standing is the zero value for an object that has no Pause.
func (s *Service) Standing(object api.ObjectRef) (standing Standing) {
	record := s.Cached(object)
	if record == nil {
		return standing
	}
	op := s.cachedOperation(record.Spec.Operation)
	if result := resultFor(op, object); result != nil {
		if standing.Disturbed = result.Drift != nil; op.Spec.Bulk {
			standing.Member = op.IndexOf(object) + 1
		}
	}
	standing.Obstacle = record.Status.Obstacle
	return standing
}
