package window

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/kube"
)

var errGone = refusal.New("That window has just been removed.")

// Schedules reads and writes the records. A damaged one counts as missing.
type Schedules struct {
	client *gentype.ClientWithList[*api.Schedule, *api.ScheduleList]
	cache  *kube.Cache[api.Schedule]
	fleet  fleet.Fleet
	pauses *hold.Reader
}

// Cache holds the records. Run it on every instance.
func (s *Schedules) Cache() *kube.Cache[api.Schedule] { return s.cache }

// Listed is a Schedule as it stands. It is shared: do not change it.
type Listed struct {
	*api.Schedule
	// Open is true while its object is under the pause that it has started.
	Open bool
}

// List returns the Schedules that are wanted, in order.
func (s *Schedules) List(wanted func(*api.Schedule) bool) []Listed {
	var all []Listed
	for _, schedule := range s.cache.All() {
		if wanted(schedule) {
			all = append(all, Listed{schedule, s.holding(schedule.Spec.Object) == schedule.Name})
		}
	}
	slices.SortFunc(all, func(a, b Listed) int {
		return cmp.Or(cmp.Compare(a.Spec.Object.Path(), b.Spec.Object.Path()), cmp.Compare(a.Name, b.Name))
	})
	return all
}

// holding names the window whose pause an object is under, if any.
func (s *Schedules) holding(object api.ObjectRef) string {
	cluster := s.fleet[object.Cluster]
	if cluster == nil {
		return ""
	}
	scaler := cluster.Inventory.Scaler(object)
	if scaler == nil {
		return ""
	}
	return ptr.Deref(s.pauses.Standing(cluster.Inventory.RefOf(scaler), scaler).Pause, api.FoundPause{}).Window
}

// get returns a record live, or nil.
func (s *Schedules) get(ctx context.Context, name string) (*api.Schedule, error) {
	schedule, err := s.client.Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err), err == nil && schedule.Damage() != "":
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("read the window %s: %w", name, err)
	}
	return schedule, nil
}

// of returns an object's records live.
func (s *Schedules) of(ctx context.Context, object api.ObjectRef) ([]api.Schedule, error) {
	list, err := s.client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list the windows: %w", err)
	}
	return slices.DeleteFunc(list.Items, func(schedule api.Schedule) bool { return schedule.Spec.Object != object }), nil
}

// update returns errGone if there is no such record.
func (s *Schedules) update(ctx context.Context, name string, change func(*api.Schedule)) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		schedule, err := s.get(ctx, name)
		if schedule == nil {
			return cmp.Or(err, errGone)
		}
		change(schedule)
		_, err = s.client.Update(ctx, schedule, metav1.UpdateOptions{})
		if apierrors.IsNotFound(err) {
			return errGone
		}
		return kube.WriteError(err)
	})
}

func (s *Schedules) delete(ctx context.Context, name string) error {
	if err := s.client.Delete(ctx, name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("delete the window %s: %w", name, kube.WriteError(err))
	}
	return nil
}

// writer is the edit.Writer that adds, skips or removes a window.
type writer struct {
	schedules *Schedules
	kind      intent.Kind
}

func (w writer) Write(ctx context.Context, op *api.Operation, _ int) error {
	change := op.Spec.Edit.Schedule
	if w.kind == intent.RemoveWindow {
		return w.schedules.delete(ctx, change.Name)
	}
	if w.kind == intent.SkipWindow {
		return w.schedules.update(ctx, change.Name, func(schedule *api.Schedule) {
			past := func(skipped metav1.Time) bool { return skipped.Before(schedule.Status.LastStart) }
			schedule.Spec.Skip = append(slices.DeleteFunc(schedule.Spec.Skip, past), *change.Skip)
		})
	}
	if over(change.Spec) {
		return refusal.New("That window is over by now, so I did not add it.")
	}
	added := &api.Schedule{ObjectMeta: metav1.ObjectMeta{Name: change.Name}, Spec: change.Spec}
	_, err := w.schedules.client.Create(ctx, added, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return hasTwin(w.schedules.fleet.Name(change.Spec.Object), change.Name)
	}
	return kube.WriteError(err)
}

func (w writer) Look(ctx context.Context, op *api.Operation, _ int) (api.EditState, error) {
	change := op.Spec.Edit.Schedule
	schedule, err := w.schedules.get(ctx, change.Name)
	switch {
	case err != nil:
		return "", err
	case w.kind == intent.RemoveWindow && schedule == nil,
		w.kind == intent.SkipWindow && schedule != nil && skips(schedule.Spec, change.Skip.Time),
		w.kind == intent.AddWindow && schedule != nil && schedule.Spec.By == change.Spec.By:
		return api.EditMade, nil
	case w.kind == intent.SkipWindow && schedule == nil,
		w.kind == intent.AddWindow && over(change.Spec):
		return api.EditUnknown, nil // it may have been stored, and removed since
	}
	return api.EditPending, nil
}
