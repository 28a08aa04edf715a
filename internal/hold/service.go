// Package hold keeps each object's set of holds, and runs the life of a hold: record, patch, confirm, remind, end.
// Whatever is owed follows from the stored records and the clock, so any step can be run again after a crash.
package hold

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	utilcache "k8s.io/apimachinery/pkg/util/cache"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/change/request"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

const workers = 8

// Needs is what the package is given.
type Needs struct {
	Records *api.Pauses
	Fleet   fleet.Fleet
	Writers fleet.Writers
	Journal *journal.Journal
	Outbox  *outbox.Outbox
	Config  *config.Live
	// MayRemoveHPA reports whether the bot could remove an HPA that blocks a write to an object.
	MayRemoveHPA func(context.Context, api.ObjectRef) bool
	Log          *slog.Logger
}

// Service wires the parts together. The exported ones serve any instance, and the rest the leader.
type Service struct {
	Reader   *Reader
	Requests *Requests
	Buttons  *Buttons
	Amender  *Amender
	Backlog  kube.Backlog

	needs     Needs
	records   *records
	finisher  *finisher
	follower  *follower
	deadlines *deadlines
	overloads *overloads
	recorder  *recorder
}

// NewService must be called before the fleet's caches are started.
func NewService(needs Needs, editor *request.Editor) *Service {
	log, objects, records := needs.Log, objects{needs.Fleet, needs.Writers}, &records{needs.Records}
	reader := &Reader{objects: objects, records: records, journal: needs.Journal}
	keeper := &keeper{objects: objects, records: records, journal: needs.Journal}
	applier := &applier{objects: objects, journal: needs.Journal, keeper: keeper, mayRemoveHPA: needs.MayRemoveHPA, log: log}
	planner := &planner{objects: objects, reader: reader, config: needs.Config}
	requests := &Requests{planner: planner, applier: applier, journal: needs.Journal, runner: editor.Runner}
	s := &Service{
		Reader: reader, Requests: requests, needs: needs, records: records,
		overloads: &overloads{objects: objects, reader: reader, journal: needs.Journal},
		Buttons:   &Buttons{records: records, journal: needs.Journal},
		Amender:   &Amender{fleet: needs.Fleet, reader: reader, editor: editor},
		finisher: &finisher{
			applier: applier, runner: editor.Runner, resting: utilcache.NewExpiring(),
			confirmer: &confirmer{objects: objects, records: records, journal: needs.Journal, config: needs.Config, pace: newPace(), log: log},
		},
		recorder: &recorder{
			objects: objects, records: records, reader: reader, journal: needs.Journal, outbox: needs.Outbox, config: needs.Config, log: log,
		},
		follower: &follower{
			objects: objects, records: records, reader: reader, journal: needs.Journal, keeper: keeper, noticed: utilcache.NewExpiring(), log: log,
		},
		deadlines: &deadlines{
			records: records, journal: needs.Journal, outbox: needs.Outbox, config: needs.Config, log: log,
			reminder: &reminder{reader: reader, records: records, journal: needs.Journal, outbox: needs.Outbox, log: log},
			expirer:  &expirer{records: records, reader: reader, planner: planner, requests: requests, journal: needs.Journal},
		},
	}
	records.Cache.OnChange(func(before, after *api.Pause) {
		if object := cmp.Or(after, before).Spec.Object; (before == nil || after == nil) && needs.Fleet[object.Cluster] != nil {
			needs.Fleet[object.Cluster].Inventory.Announce(fleet.Change{Object: object})
		}
	})
	return s
}

// Lead follows up every stored Operation and Pause until ctx ends. Start it once their caches have been filled.
// Only one instance may lead at a time.
func (s *Service) Lead(ctx context.Context) {
	log := s.needs.Log
	operations, pauses := kube.NewQueue(s.finisher.step, log), kube.NewQueue(s.follower.step, log)
	timers := kube.NewQueue(s.deadlines.step, log)
	loads, jobs := kube.NewQueue(s.overloads.step, log), kube.NewQueue(s.finisher.confirmer.recheck, log)
	s.Backlog.Follow(operations.Len, pauses.Len, timers.Len)
	defer s.Backlog.Follow()

	s.needs.Journal.Follow(ctx, func(_, op *api.Operation) {
		if op == nil {
			return
		}
		if len(op.Status.Results) > 0 && request.Unfinished(op) {
			operations.Add(op.Name)
		}
		for _, record := range s.records.Cache.With(op.Name) {
			pauses.Add(record.Spec.Object)
			loads.Add(record.Spec.Object)
			if record.Spec.Hold.WarmUp {
				timers.Add(op.Name)
			}
		}
	})
	s.records.Cache.Follow(ctx, func(before, record *api.Pause) {
		if record != nil && record.Spec.Object.Kind == keda.ScaledJob && (before == nil || before.UID != record.UID) {
			jobs.AddAfter(record.Spec.Object, time.Minute)
		}
		if record != nil {
			pauses.Add(record.Spec.Object)
			loads.Add(record.Spec.Object)
			timers.Add(record.Spec.Operation)
		}
	})
	for _, cluster := range s.needs.Fleet {
		cluster.Inventory.Listen(ctx, func(change fleet.Change) {
			for _, record := range s.records.cached(change.Object) {
				pauses.Add(change.Object)
				loads.Add(change.Object)
				if op := s.needs.Journal.Cached(record.Spec.Operation); op != nil && op.Status.Phase == api.PhaseRunning {
					operations.AddAfter(op.Name, request.FastestPoll)
				}
			}
		})
	}
	parallel.Run(ctx, operations.Workers(workers), pauses.Workers(workers), timers.Workers(workers),
		loads.Workers(2), jobs.Workers(2), func(ctx context.Context) { s.followOutside(ctx, pauses.Add) }, func(ctx context.Context) {
			s.needs.Config.Follow(ctx, func() {
				for _, record := range s.records.Cache.All() {
					timers.Add(record.Spec.Operation)
				}
			})
		})
}

// followOutside looks after the pauses that are made outside the bot, until ctx ends.
// It calls follow for an object whose annotations name holds that may need a record.
func (s *Service) followOutside(ctx context.Context, follow func(api.ObjectRef)) {
	noter := &unrecorded{objects: s.recorder.objects, records: s.records, journal: s.needs.Journal}
	toRecord, toNote := kube.NewQueue(s.recorder.step, s.needs.Log), kube.NewQueue(noter.step, s.needs.Log)
	loops := []parallel.Loop{toRecord.Workers(2), toNote.Workers(1)}
	for _, cluster := range s.needs.Fleet {
		loops = append(loops, func(ctx context.Context) {
			if cluster.Inventory.AwaitSync(ctx) != nil {
				return
			}
			look := func(object api.ObjectRef) {
				_, scaler := noter.objects.cached(object)
				if scaler != nil && (scaler.Held() || scaler.OptOutIsStale()) {
					follow(object)
					for _, one := range s.Reader.Set(object, scaler) {
						if batch, asks := batchOf(cluster.ID, one); asks {
							toRecord.Add(batch)
						}
					}
				}
				if noter.differs(object, scaler) {
					toNote.AddAfter(object, noteOutsideAfter)
				}
			}
			for _, scaler := range cluster.Inventory.Scalers() {
				if isUnrecorded(scaler) {
					noter.held.Store(cluster.Inventory.RefOf(scaler), true)
				}
			}
			cluster.Inventory.Listen(ctx, func(change fleet.Change) { look(change.Object) })
			for _, scaler := range cluster.Inventory.Scalers() {
				look(cluster.Inventory.RefOf(scaler))
			}
			<-ctx.Done()
		})
	}
	parallel.Run(ctx, loops...)
}
