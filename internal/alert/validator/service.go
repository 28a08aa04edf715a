// Package validator asks outside endpoints about autoscalers, and keeps one that fails from holding anything up.
package validator

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/kedabot/kedabot/internal/alert/validator/wire"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// Why an endpoint is asked.
const (
	sourceScan      = "scan"
	sourceCheck     = "check"
	sourceAdmission = "admission"
	sourceProbe     = "probe"
)

// Service calls validators on every instance, and scans all objects on the leader.
type Service struct {
	records  *api.Validators
	fleet    fleet.Fleet
	config   *config.Live
	faults   *outbox.Faults
	tokenDir string
	log      *slog.Logger

	mutex sync.Mutex
	// endpoints follow the records, and are made when they are first needed.
	endpoints map[string]*endpoint
}

// NewService makes no request.
func NewService(
	records *api.Validators, clusters fleet.Fleet, settings *config.Live, faults *outbox.Faults, tokenDir string, log *slog.Logger,
) *Service {
	return &Service{
		records: records, fleet: clusters, config: settings, faults: faults, tokenDir: tokenDir, log: log,
		endpoints: map[string]*endpoint{},
	}
}

// Run follows the Validators, and the health of each, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	s.forEach(ctx, func(ctx context.Context, e *endpoint) { e.watchHealth(ctx) }, func(string) {}, func(context.Context) {})
}

// endpoint returns the one for the cached Validator of that name, or nil, and retires any earlier one.
func (s *Service) endpoint(name string) *endpoint {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	record, e := s.records.Cached(name), s.endpoints[name]
	if e != nil && record != nil && e.record.UID == record.UID && e.record.Generation == record.Generation {
		return e
	}
	if delete(s.endpoints, name); e != nil {
		close(e.retired)
	}
	if record != nil {
		s.endpoints[name] = newEndpoint(record, s.tokenDir)
	}
	return s.endpoints[name]
}

// forEach runs tend for the life of each endpoint, beside main, and calls deleted for a Validator that is gone.
func (s *Service) forEach(
	ctx context.Context, tend func(context.Context, *endpoint), deleted func(name string), main func(context.Context),
) {
	var running parallel.Group
	tended := map[string]*endpoint{}
	names := kube.NewQueue(func(_ context.Context, name string) (time.Duration, error) {
		if e := s.endpoint(name); e == nil {
			delete(tended, name)
			deleted(name)
		} else if tended[name] != e {
			tended[name] = e
			running.Go(ctx, func(ctx context.Context) { tend(e.lifetime(ctx), e) })
		}
		return 0, nil
	}, s.log)
	s.records.Cache.Follow(ctx, func(before, after *api.Validator) { names.Add(cmp.Or(after, before).Name) })
	running.Go(ctx, main)
	names.Run(ctx, 1)
	running.Wait()
}

func (s *Service) selecting(scaler *keda.Scaler) []*endpoint {
	var selecting []*endpoint
	for _, record := range s.records.Cache.All() {
		if e := s.endpoint(record.Name); e != nil && scaler != nil && e.selects(scaler) {
			selecting = append(selecting, e)
		}
	}
	slices.SortFunc(selecting, func(a, b *endpoint) int { return cmp.Compare(a.record.Name, b.record.Name) })
	return selecting
}

func newRequest(cluster, source string, whole []byte) (*wire.ValidateRequest, error) {
	object, err := outgoing(whole)
	return &wire.ValidateRequest{ApiVersion: wire.Version, Cluster: cluster, Source: source, Object: object}, err
}

func (s *Service) read(ctx context.Context, object api.ObjectRef, source string) (*wire.ValidateRequest, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	whole, err := s.fleet[object.Cluster].Live.Whole(ctx, object)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", object.Path(), err)
	}
	return newRequest(object.Cluster, source, whole)
}

// Check asks about a stored object now.
func (s *Service) Check(ctx context.Context, object api.ObjectRef) rules.Report {
	scaler := s.fleet[object.Cluster].Inventory.Scaler(object)
	return s.askAll(ctx, scaler, func() (*wire.ValidateRequest, error) { return s.read(ctx, object, sourceCheck) })
}

// Judge asks about an object that is about to be stored, of which whole is the JSON.
func (s *Service) Judge(ctx context.Context, scaler *keda.Scaler, whole []byte) rules.Report {
	return s.askAll(ctx, scaler, func() (*wire.ValidateRequest, error) { return newRequest(api.LocalCluster, sourceAdmission, whole) })
}

func (s *Service) askAll(ctx context.Context, scaler *keda.Scaler, build func() (*wire.ValidateRequest, error)) (all rules.Report) {
	built := sync.OnceValues(build)
	reports := parallel.Map(s.selecting(scaler), func(e *endpoint) (report rules.Report) {
		answered := false
		if request, err := built(); err == nil {
			report.Findings, answered = e.ask(ctx, request, scaler)
		}
		if !answered {
			report.Undecided = []string{e.record.Name + "/*"}
		}
		return report
	})
	for _, report := range reports {
		all = all.With(report)
	}
	return all
}
