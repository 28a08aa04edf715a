// Package window starts the pauses that Schedules call for. Each is a pause like any other, and ends by its automatic resume.
package window

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/fleet"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/parallel"
	"github.com/kedabot/kedabot/internal/pause"
	"github.com/kedabot/kedabot/scheduler"
)

// ErrGone means that a Schedule has been removed.
var ErrGone = errors.New("that window no longer exists")

// Authorizer says whether a Schedule's author may still do what it does.
type Authorizer interface {
	// MayStart returns why not, or nothing. An error grants nothing, and is asked about again.
	MayStart(ctx context.Context, schedule *api.Schedule) (refusal string, err error)
}

// Notifier delivers word of a start that did not happen.
type Notifier interface {
	PostMissed(ctx context.Context, schedule *api.Schedule, why string) error
}

// Service stores Schedules for any replica, and starts them while it leads.
type Service struct {
	records  *api.Client
	fleet    fleet.Fleet
	pauses   *pause.Service
	notifier Notifier
	log      *slog.Logger
	cached   *kube.Cache[api.Schedule]
	// starting keeps two windows of one object from racing.
	starting parallel.Locks
}

// NewService makes no request.
func NewService(records *api.Client, clusters fleet.Fleet, pauses *pause.Service, notifier Notifier, log *slog.Logger) *Service {
	return &Service{
		records: records, fleet: clusters, pauses: pauses, notifier: notifier, log: log,
		cached: kube.NewRecords[api.Schedule](records.Schedules.GetNamespace(), records.Schedules, nil),
	}
}

// Run keeps the cache of Schedules current until ctx ends.
func (s *Service) Run(ctx context.Context) { s.cached.Run(ctx) }

// Synced reports whether that cache has been filled.
func (s *Service) Synced() bool { return s.cached.Settled() }

// All returns every Schedule, in order. They are shared: do not change them.
func (s *Service) All() []*api.Schedule {
	return slices.SortedFunc(slices.Values(s.cached.All()), func(a, b *api.Schedule) int {
		return cmp.Or(cmp.Compare(a.Spec.Object.Path(), b.Spec.Object.Path()), cmp.Compare(a.Name, b.Name))
	})
}

// Add stores a Schedule.
func (s *Service) Add(ctx context.Context, schedule *api.Schedule) error {
	if _, err := s.records.Schedules.Create(ctx, schedule, metav1.CreateOptions{}); err != nil {
		return fmt.Errorf("store the window: %w", err)
	}
	return nil
}

// Remove deletes a Schedule. A pause that it has started still ends as planned.
func (s *Service) Remove(ctx context.Context, name string) error {
	if err := s.records.Schedules.Delete(ctx, name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("delete the window: %w", err)
	}
	return nil
}

// Skip leaves one start out.
func (s *Service) Skip(ctx context.Context, name string, start time.Time) error {
	return s.edit(ctx, name, func(schedule *api.Schedule) {
		over := func(skipped metav1.Time) bool { return time.Since(skipped.Time) > schedule.Spec.For.Duration }
		schedule.Spec.Skip = append(slices.DeleteFunc(schedule.Spec.Skip, over), metav1.NewTime(start))
	})
}

func (s *Service) edit(ctx context.Context, name string, edit func(*api.Schedule)) error {
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		schedule, err := s.records.Schedules.Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			edit(schedule)
			_, err = s.records.Schedules.Update(ctx, schedule, metav1.UpdateOptions{})
		}
		return err
	})
	if apierrors.IsNotFound(err) {
		return ErrGone
	}
	return err
}

// Of reads when a Schedule is open.
func Of(spec api.ScheduleSpec) (scheduler.Window, error) {
	zone, err := time.LoadLocation(spec.TimeZone)
	if err != nil {
		return scheduler.Window{}, err
	}
	return scheduler.NewWindow(spec.Cron, spec.From.In(zone), spec.For.Duration)
}

func skips(spec api.ScheduleSpec, start time.Time) bool {
	return slices.ContainsFunc(spec.Skip, func(skipped metav1.Time) bool { return skipped.Time.Equal(start) })
}

// Next lists up to so many of the starts to come.
func Next(schedule *api.Schedule, most int) (starts []time.Time) {
	window, err := Of(schedule.Spec)
	if err != nil {
		return nil
	}
	for start := range window.Starts(time.Now()) {
		if !skips(schedule.Spec, start) {
			if starts = append(starts, start); len(starts) == most {
				break
			}
		}
	}
	return starts
}
