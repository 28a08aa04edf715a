package alert

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"k8s.io/client-go/util/retry"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// store is the Alerts, in memory and written through. A cache that lagged behind our own writes would post twice.
type store struct {
	records *api.Alerts
	writing parallel.Locks

	mutex sync.RWMutex
	// byObject is keyed by references with no UID. Its Alerts are never changed, only replaced.
	byObject map[api.ObjectRef]map[string]*api.Alert
}

func newStore(records *api.Alerts, alerts []*api.Alert) *store {
	s := &store{records: records, byObject: map[api.ObjectRef]map[string]*api.Alert{}}
	for _, alert := range alerts {
		s.remember(alert)
	}
	return s
}

func (s *store) remember(alert *api.Alert) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	object := alert.Spec.Object.Named()
	if s.byObject[object] == nil {
		s.byObject[object] = map[string]*api.Alert{}
	}
	alert.ManagedFields = nil
	s.byObject[object][alert.Name] = alert
}

// of returns an object's Alerts by name.
func (s *store) of(object api.ObjectRef) map[string]*api.Alert {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return maps.Clone(s.byObject[object.Named()])
}

// matching returns Alerts, the worst first.
func (s *store) matching(matches func(*api.Alert) bool) []*api.Alert {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	var found []*api.Alert
	for _, alerts := range s.byObject {
		for _, alert := range alerts {
			if matches(alert) {
				found = append(found, alert)
			}
		}
	}
	slices.SortFunc(found, worstFirst)
	return found
}

// write applies an edit to the latest version of an Alert and stores it. If none is stored, it starts from the one given.
func (s *store) write(ctx context.Context, alert *api.Alert, edit func(*api.Alert)) error {
	unlock, err := s.writing.Lock(ctx, alert.Name)
	if err != nil {
		return err
	}
	defer unlock()

	edited := cmp.Or(s.of(alert.Spec.Object)[alert.Name], alert).DeepCopy()
	edit(edited)
	err = retry.OnError(retry.DefaultRetry, isConflict, func() error {
		err := s.records.Save(ctx, edited)
		if isConflict(err) { // only the leader writes these, so what is in memory wins
			edited.ResourceVersion, edited.UID = "", ""
			if live, _ := s.records.Get(ctx, edited.Name); live != nil {
				edited.ObjectMeta = live.ObjectMeta
			}
		}
		return err
	})
	if err == nil {
		s.remember(edited)
	}
	return err
}

func (s *store) delete(ctx context.Context, alert *api.Alert) error {
	if err := s.records.Delete(ctx, alert); err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	object := alert.Spec.Object.Named()
	if delete(s.byObject[object], alert.Name); len(s.byObject[object]) == 0 {
		delete(s.byObject, object)
	}
	return nil
}

func isConflict(err error) bool { return errors.Is(err, api.ErrConflict) }
