package validator

import (
	"context"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

const (
	// scansPerSecond is for each endpoint. Each scan reads its object live, too.
	scansPerSecond = 20
	// rescanFindings covers a fix that the caches cannot see, in an annotation or in the validator itself.
	rescanFindings = time.Minute
)

// scan is what an endpoint said of one version of an object.
type scan struct {
	uid        types.UID
	generation int64
	findings   []rules.Finding
}

// Scanned returns what the endpoints last said. The rules of one that is down, or yet to answer, are undecided.
func (s *Service) Scanned(object api.ObjectRef) (report rules.Report) {
	scaler := s.fleet[object.Cluster].Inventory.Scaler(object)
	for _, e := range s.selecting(scaler) {
		e.mutex.Lock()
		last, known := e.scanned[object.Named()]
		if known && e.current.cause == nil && last.uid == scaler.UID && last.generation == scaler.Generation {
			report.Findings = append(report.Findings, last.findings...)
		} else {
			report.Undecided = append(report.Undecided, e.record.Name+"/*")
		}
		e.mutex.Unlock()
	}
	return report
}

// Lead scans, and keeps each Validator's status, until ctx ends. Only one instance may lead at a time.
func (s *Service) Lead(ctx context.Context) {
	statuses := kube.NewQueue(s.stepStatus, s.log)
	s.forEach(ctx, func(ctx context.Context, e *endpoint) { s.scanWith(ctx, e, statuses) }, statuses.Add, statuses.Workers(2))
}

func (s *Service) scanWith(ctx context.Context, e *endpoint, statuses *kube.Queue[string]) {
	e.mutex.Lock()
	e.scanned = map[api.ObjectRef]scan{}
	e.mutex.Unlock()
	limit := rate.NewLimiter(scansPerSecond, scansPerSecond)
	objects := kube.NewQueue(func(ctx context.Context, object api.ObjectRef) (time.Duration, error) {
		return s.stepScan(ctx, e, limit, object)
	}, s.log)
	for _, cluster := range s.fleet {
		cluster.Inventory.Listen(ctx, func(change fleet.Change) {
			if change.Admission && change.Object.Name != "" {
				objects.Add(change.Object.Named())
			}
		})
	}
	var running parallel.Group
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	running.Go(ctx, objects.Workers(4))
	// Findings on objects that it no longer selects are resolved, as are all of them once it is deleted.
	defer s.eachObject(func(cluster *fleet.Cluster, object api.ObjectRef) {
		cluster.Inventory.Announce(fleet.Change{Object: object})
	})

	var sweep <-chan time.Time
	for wasUp := false; ctx.Err() == nil; {
		now, changed := e.health()
		up := now.tried && now.cause == nil
		if statuses.Add(e.record.Name); up && !wasUp {
			s.eachObject(func(_ *fleet.Cluster, object api.ObjectRef) { objects.Add(object) })
			sweep = time.After(s.config.Current().Alerts.Sweep.Duration)
		}
		select {
		case <-ctx.Done():
		case <-changed:
			wasUp = up
		case <-sweep:
			wasUp = false
		}
	}
}

func (s *Service) eachObject(visit func(*fleet.Cluster, api.ObjectRef)) {
	for _, cluster := range s.fleet {
		for _, scaler := range cluster.Inventory.Scalers() {
			visit(cluster, cluster.Inventory.RefOf(scaler).Named())
		}
	}
}

func (s *Service) stepScan(ctx context.Context, e *endpoint, limit *rate.Limiter, object api.ObjectRef) (time.Duration, error) {
	cluster := s.fleet[object.Cluster]
	scaler := cluster.Inventory.Scaler(object)
	switch {
	case scaler == nil || !e.selects(scaler):
		e.mutex.Lock()
		defer e.mutex.Unlock()
		delete(e.scanned, object)
		return 0, nil
	case e.backoffFor(sourceScan, object) > 0:
		return max(e.backoffFor(sourceScan, object), time.Millisecond), nil
	case !cluster.Health.DownSince().IsZero():
		return rescanFindings, nil
	}
	if err := limit.Wait(ctx); err != nil {
		return 0, err
	}
	request, err := s.read(ctx, object, sourceScan)
	if err != nil {
		return 0, err
	}
	findings, answered := e.ask(ctx, request, scaler)
	e.mutex.Lock()
	if delete(e.scanned, object); answered {
		e.scanned[object] = scan{scaler.UID, scaler.Generation, findings}
	}
	e.mutex.Unlock()
	if !answered {
		return firstBackoff, nil
	}
	if cluster.Inventory.Announce(fleet.Change{Object: object}); len(findings) > 0 {
		return rescanFindings, nil
	}
	return 0, nil
}
