package alert

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// Check runs the rules on an object now, and returns its findings and the rules that could not be decided.
// With probe it also asks admission and the validators, and updates the alerts.
func (s *Service) Check(ctx context.Context, object api.ObjectRef, probe bool) (findings []api.AlertSpec, undecided []string, err error) {
	cluster, settings := s.Fleet[object.Cluster], s.Config.Current()
	if cluster == nil {
		return nil, nil, fmt.Errorf("the cluster %q is not configured", object.Cluster)
	}
	if err := cluster.Inventory.AwaitSync(ctx); err != nil {
		return nil, nil, err
	}
	if object.Namespace != "" {
		cluster.Outages.OperatorDown(ctx, object.Namespace) // refreshes the cached outcome that the rules read
	}
	var answer rules.Probe
	var outside rules.Report
	if probe && cluster.StaleSince().IsZero() {
		parallel.Do(func() { outside = s.Validators.Check(ctx, object) }, func() {
			if settings.Probing() {
				answer = cluster.Inspector.Probe(ctx, object)
			}
		})
		cluster.Inventory.Announce(fleet.Change{Object: object, Admission: true})
	}
	report := s.inspect(ctx, cluster, object, fleet.Evidence{Probe: answer, Asked: probe}).With(outside).Configured(settings.Alerts.Rules)
	for _, finding := range report.Shown() {
		findings = append(findings, specOf(object.Cluster, finding))
	}
	return findings, slices.DeleteFunc(report.Undecided, func(rule string) bool { return off(settings, rule) }), nil
}

// CheckAll checks each object. If there are many, it takes the answers of admission and validators from the open alerts:
// asking would take minutes.
func (s *Service) CheckAll(ctx context.Context, objects []api.ObjectRef) ([]api.AlertSpec, error) {
	const mostAsked = 16
	live, found := len(objects) <= mostAsked, make([][]api.AlertSpec, len(objects))
	err := parallel.Each(len(objects), func(i int) error {
		findings, _, err := s.Check(ctx, objects[i], live)
		found[i] = slices.DeleteFunc(findings, func(f api.AlertSpec) bool { return f.Object != objects[i] })
		return err
	})
	if err != nil {
		return nil, err
	}
	all := slices.Concat(found...)
	for _, alert := range s.Alerts() {
		needsAsking := alert.Spec.Rule == rules.PauseBlocked || config.RuleName(alert.Spec.Rule).Outside()
		if !live && needsAsking && alert.Open() && slices.Contains(objects, alert.Spec.Object) {
			all = append(all, alert.Spec)
		}
	}
	slices.SortFunc(all, WorstFirst)
	return all, nil
}

// Recheck returns those of the alerts whose findings still stand. unsure is true if any could not be judged.
func (s *Service) Recheck(ctx context.Context, alerts []*api.Alert) (standing []*api.Alert, unsure bool, _ error) {
	var undecidable atomic.Bool
	standing, err := parallel.Filter(ctx, alerts, func(ctx context.Context, alert *api.Alert) (bool, error) {
		findings, undecided, err := s.Check(ctx, alert.Spec.Object, true)
		if rules.Unsure(undecided, alert.Spec.Rule) {
			undecidable.Store(true)
		}
		return slices.ContainsFunc(findings, func(f api.AlertSpec) bool { return f.Name() == alert.Name }), err
	})
	return standing, undecidable.Load(), err
}

func (s *Service) inspect(ctx context.Context, cluster *fleet.Cluster, object api.ObjectRef, evidence fleet.Evidence) fleet.Inspection {
	if scaler := cluster.Inventory.Scaler(object); scaler != nil {
		evidence.HasRecord = s.Pauses.HasRecord(cluster.Inventory.RefOf(scaler))
	}
	return cluster.Inspector.Inspect(ctx, object, cluster.Inspector.Settings(ctx, s.Config.Current()), evidence)
}
