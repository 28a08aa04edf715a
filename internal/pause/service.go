// Package pause runs the life of a pause: record, patch, confirm, remind, end.
// Whatever is owed follows from the stored records and the clock, so any step can be run again after a crash.
package pause

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"sync"

	utilcache "k8s.io/apimachinery/pkg/util/cache"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/fleet"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/parallel"
	"github.com/kedabot/kedabot/internal/route"
	"github.com/kedabot/kedabot/k8s"
)

// Notice is something to tell someone.
type Notice struct {
	Purpose api.Purpose
	// To is the person, and the channel to tell them in.
	To api.Person
	// Fallback lists the channels to try if neither that one nor the person can be reached.
	Fallback []string
	// Operation is the request that it is about, and Targets the indexes that it concerns, if not all.
	Operation *api.Operation
	Targets   []int
	// Due holds instead the pauses that a new reminder, warning or escalation is about. They share their terms.
	Due []Due
}

// Due is a pause whose deadline is near or past.
type Due struct {
	Record *api.Pause
	// Problems say what is wrong with it now.
	Problems []string
}

// Notifier delivers notices.
type Notifier interface {
	// Post returns where the message went.
	Post(ctx context.Context, notice Notice) (api.Message, error)
	// Edit succeeds for a message that can never be edited again, too.
	Edit(ctx context.Context, message api.Message, notice Notice) error
}

// Service makes and follows pauses. It authorizes nothing: that is for its callers.
type Service struct {
	Backlog kube.Backlog

	records  *api.Client
	fleet    fleet.Fleet
	notifier Notifier
	config   *config.Live
	log      *slog.Logger

	// operations and pauses tell what needs a look. Whatever is acted on is read again, live.
	operations *kube.Cache[api.Operation]
	pauses     *kube.Cache[api.Pause]

	// posting holds the channels that a worker is posting in.
	posting sync.Map
	// updating holds, for each Operation that is being written, a channel that closes afterwards.
	updating sync.Map
	// unnoted holds the messages that were posted but could not be noted in a record yet.
	unnoted sync.Map
	// resting holds the bulk Operations that have just been looked at.
	resting *utilcache.Expiring
}

// NewService must be called before the fleet's caches are started.
func NewService(records *api.Client, clusters fleet.Fleet, notifier Notifier, settings *config.Live, log *slog.Logger) *Service {
	namespace := records.Pauses.GetNamespace()
	s := &Service{
		records: records, fleet: clusters, notifier: notifier, config: settings, log: log, resting: utilcache.NewExpiring(),
		operations: kube.NewRecords(namespace, records.Operations, operationKeys),
		pauses:     kube.NewRecords(namespace, records.Pauses, func(record *api.Pause) []string { return []string{record.Spec.Operation} }),
	}
	for _, cluster := range clusters {
		cluster.HasRecord = func(object api.ObjectRef) bool { return s.Cached(object) != nil }
	}
	s.pauses.OnChange(func(before, after *api.Pause) {
		if object := cmp.Or(after, before).Spec.Object; (before == nil || after == nil) && clusters[object.Cluster] != nil {
			clusters[object.Cluster].Announce(fleet.Change{Object: object})
		}
	})
	return s
}

// Run keeps the caches of the records current until ctx ends.
func (s *Service) Run(ctx context.Context) {
	parallel.Run(ctx, s.operations.Run, s.pauses.Run)
}

// Synced reports whether those caches have been filled.
func (s *Service) Synced() bool { return s.operations.Settled() && s.pauses.Settled() }

// Cached returns an object's Pause as it was a moment ago, or nil. It is shared: do not change it.
func (s *Service) Cached(object api.ObjectRef) *api.Pause {
	return s.pauses.Get(s.records.Pauses.GetNamespace(), api.PauseName(object))
}

// InForce returns every Pause as it was a moment ago. They are shared: do not change them.
func (s *Service) InForce() []*api.Pause { return s.pauses.All() }

// History returns every Operation as it was a moment ago. They are shared: do not change them.
func (s *Service) History() []*api.Operation { return s.operations.All() }

func (s *Service) cachedOperation(name string) *api.Operation {
	return s.operations.Get(s.records.Operations.GetNamespace(), name)
}

// routes lists the channels that look after an object's pauses.
func (s *Service) routes(ref api.ObjectRef) []string {
	address := route.Address{Cluster: ref.Cluster, Namespace: ref.Namespace}
	if cluster := s.fleet[ref.Cluster]; cluster != nil {
		address = cluster.Address(ref)
	}
	return route.ForPause(s.config.Current().Alerts, address)
}

// object is an ObjectRef with the means to reach it.
type object struct {
	*fleet.Cluster
	ref k8s.Ref
}

func (s *Service) object(ref api.ObjectRef) (object, error) {
	cluster, known := s.fleet[ref.Cluster]
	if !known {
		return object{}, fmt.Errorf("the cluster %q is not configured", ref.Cluster)
	}
	return object{cluster, k8s.Ref{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name, UID: ref.UID}}, cluster.Usable()
}

func (s *Service) observe(ctx context.Context, ref api.ObjectRef) (*k8s.Observation, error) {
	object, err := s.object(ref)
	if err != nil {
		return nil, err
	}
	return object.Observe(ctx, object.ref)
}

func (s *Service) annotations(ctx context.Context, ref api.ObjectRef) (map[string]string, error) {
	object, err := s.object(ref)
	if err != nil {
		return nil, err
	}
	return object.Annotations(ctx, object.ref)
}

func (s *Service) change(ctx context.Context, ref api.ObjectRef, change k8s.Change) error {
	object, err := s.object(ref)
	if err != nil {
		return err
	}
	change.Ref = object.ref
	if scaler := object.Scaler(ref); scaler != nil {
		if cached := fleet.CachedChange(scaler); cached.Ref == change.Ref && maps.Equal(cached.From, change.From) {
			change.Version = cached.Version
		}
	}
	return object.Apply(ctx, change)
}

func (s *Service) explain(ref api.ObjectRef, err error) error {
	if cluster := s.fleet[ref.Cluster]; cluster != nil {
		return cluster.Explain(err)
	}
	return err
}
