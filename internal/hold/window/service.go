// Package window starts the pauses that Schedules call for. Each is a pause like any other, and ends by its automatic resume.
package window

import (
	"context"
	"log/slog"

	utilcache "k8s.io/apimachinery/pkg/util/cache"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/change/request"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/kube"
)

// Needs is what the package is given.
type Needs struct {
	Records *api.Schedules
	Fleet   fleet.Fleet
	Gate    *access.Gate
	Pauses  *hold.Service
	Journal *journal.Journal
	Poster  *outbox.Poster
	Editor  *request.Editor
	Log     *slog.Logger
}

// Service wires the parts together. Schedules and Requests serve any instance.
type Service struct {
	Schedules *Schedules
	Requests  *Requests
	starter   *starter
}

// NewService makes no request.
func NewService(needs Needs) *Service {
	schedules := &Schedules{store: needs.Records, fleet: needs.Fleet, pauses: needs.Pauses.Reader}
	return &Service{
		Schedules: schedules,
		Requests:  &Requests{schedules: schedules, fleet: needs.Fleet, pauses: needs.Pauses.Requests, editor: needs.Editor},
		starter:   &starter{Needs: needs, schedules: schedules, failingSince: utilcache.NewExpiring()},
	}
}

// Lead starts windows until ctx ends. Start it once the pauses are known. Only one instance may lead at a time.
func (s *Service) Lead(ctx context.Context) {
	queue := kube.NewQueue(s.starter.step, s.starter.Log)
	s.Schedules.store.Cache.Follow(ctx, func(_, schedule *api.Schedule) {
		if schedule != nil {
			queue.Add(schedule.Name)
		}
	})
	queue.Run(ctx, 4)
}
