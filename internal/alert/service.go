// Package alert runs the life of a finding: settle, post, edit, resolve, reopen.
// What is owed follows from the stored Alerts, so a restart repeats nothing.
package alert

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/fleet"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/parallel"
	"github.com/kedabot/kedabot/internal/rules"
	"github.com/kedabot/kedabot/internal/trouble"
)

// Notifier delivers alerts.
type Notifier interface {
	// PostAlerts makes one message of the alerts, in brief if they are a burst, and returns its TS.
	PostAlerts(ctx context.Context, channel string, alerts []*api.Alert, burst bool) (string, error)
	// EditAlerts succeeds for a message that can never be edited again, too.
	EditAlerts(ctx context.Context, post api.Post, alerts []*api.Alert) error
	PostDigest(ctx context.Context, channel string, open []*api.Alert, held []api.Held) error
}

// Pauses is what a digest needs to know of pauses.
type Pauses interface {
	Held() []api.Held
}

// Validators gives the findings of outside checks.
type Validators interface {
	// Scanned returns at once what they last said.
	Scanned(object api.ObjectRef) rules.Report
	Check(ctx context.Context, object api.ObjectRef) rules.Report
}

// Service reads and silences alerts for any replica, and raises them while it leads. It authorizes nothing.
type Service struct {
	Records    *api.Client
	Fleet      fleet.Fleet
	Pauses     Pauses
	Validators Validators
	Notifier   Notifier
	Troubles   *trouble.Reporter
	Config     *config.Live
	Log        *slog.Logger

	// Backlog is set by NewService.
	Backlog *kube.Backlog

	cachedAlerts   *kube.Cache[api.Alert]
	cachedSilences *kube.Cache[api.Silence]
}

// NewService completes a Service whose exported fields are set. It makes no request.
func NewService(s Service) *Service {
	namespace := s.Records.Alerts.GetNamespace()
	s.cachedAlerts = kube.NewRecords[api.Alert](namespace, s.Records.Alerts, nil)
	s.cachedSilences = kube.NewRecords[api.Silence](namespace, s.Records.Silences, nil)
	s.Backlog = &kube.Backlog{}
	return &s
}

// Run keeps the caches of the records current until ctx ends.
func (s *Service) Run(ctx context.Context) {
	parallel.Run(ctx, s.cachedAlerts.Run, s.cachedSilences.Run)
}

// Synced reports whether those caches have been filled.
func (s *Service) Synced() bool { return s.cachedAlerts.Settled() && s.cachedSilences.Settled() }

// Alerts returns every Alert, the worst first. They are shared: do not change them.
func (s *Service) Alerts() []*api.Alert {
	return slices.SortedFunc(slices.Values(s.cachedAlerts.All()), worstFirst)
}

func worstFirst(a, b *api.Alert) int { return WorstFirst(a.Spec, b.Spec) }

// WorstFirst orders findings by severity, rule and object.
func WorstFirst(a, b api.AlertSpec) int {
	return cmp.Or(cmp.Compare(config.Severity(b.Severity).Rank(), config.Severity(a.Severity).Rank()), cmp.Compare(a.Rule, b.Rule),
		cmp.Compare(a.Object.Cluster, b.Object.Cluster), cmp.Compare(a.Object.Path(), b.Object.Path()), cmp.Compare(a.Message, b.Message))
}

// Silences returns those in force, the first to end first.
func (s *Service) Silences() []api.SilenceSpec {
	var inForce []api.SilenceSpec
	for _, silence := range s.cachedSilences.All() {
		if time.Now().Before(silence.Spec.Until.Time) {
			inForce = append(inForce, silence.Spec)
		}
	}
	slices.SortFunc(inForce, func(a, b api.SilenceSpec) int { return a.Until.Compare(b.Until.Time) })
	return inForce
}

// Silence stores a silence, in place of any other with the same scope and rule.
func (s *Service) Silence(ctx context.Context, silence api.SilenceSpec) error {
	raced := func(err error) bool {
		return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
	}
	err := retry.OnError(retry.DefaultRetry, raced, func() error {
		record, err := s.Records.Silences.Get(ctx, silence.Name(), metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			_, err = s.Records.Silences.Create(ctx, &api.Silence{ObjectMeta: metav1.ObjectMeta{Name: silence.Name()}, Spec: silence}, metav1.CreateOptions{})
		} else if err == nil {
			record.Spec = silence
			_, err = s.Records.Silences.Update(ctx, record, metav1.UpdateOptions{})
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("store the silence: %w", err)
	}
	return nil
}

// Unsilence ends a silence early.
func (s *Service) Unsilence(ctx context.Context, silence api.SilenceSpec) error {
	if err := s.Records.Silences.Delete(ctx, silence.Name(), metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("delete the silence: %w", err)
	}
	return nil
}

// Check runs the rules on an object now, and returns its findings and the rules that could not be decided.
// With probe it asks admission and the validators too, and has the alerts follow.
func (s *Service) Check(ctx context.Context, object api.ObjectRef, probe bool) (findings []api.AlertSpec, undecided []string, err error) {
	cluster, settings := s.Fleet[object.Cluster], s.Config.Current()
	if cluster == nil {
		return nil, nil, fmt.Errorf("the cluster %q is not configured", object.Cluster)
	}
	if err := cluster.AwaitSync(ctx); err != nil {
		return nil, nil, err
	}
	var answer rules.Probe
	var outside rules.Report
	if probe && cluster.StaleSince().IsZero() {
		parallel.Do(func() { outside = s.Validators.Check(ctx, object) }, func() {
			if settings.Probing() {
				answer = cluster.Probe(ctx, object)
			}
		})
		cluster.Announce(fleet.Change{Object: object, Admission: true})
	}
	report := cluster.Inspect(ctx, object, cluster.Settings(ctx, settings), answer).With(outside).Configured(settings.Alerts.Rules)
	for _, finding := range report.Shown() {
		findings = append(findings, specOf(object.Cluster, finding))
	}
	return findings, slices.DeleteFunc(report.Undecided, func(rule string) bool { return off(settings, rule) }), nil
}

func off(settings *config.File, rule string) bool {
	return settings.Alerts.Rules[config.RuleName(rule)].Off() || rule == rules.PauseBlocked && !settings.Probing()
}

// longestText keeps a webhook's essay out of the records.
const longestText = 2500

func specOf(cluster string, finding rules.Finding) api.AlertSpec {
	ref := func(o rules.Object) api.ObjectRef {
		return api.ObjectRef{Cluster: cluster, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, UID: o.UID}
	}
	spec := api.AlertSpec{
		Object: ref(finding.Object), Rule: finding.Rule, Severity: string(finding.Severity),
		Message: api.Clip(finding.Message, longestText), Fix: api.Clip(finding.Fix, longestText), Group: finding.Group,
	}
	if finding.Other.Name != "" {
		spec.Other = new(ref(finding.Other))
	}
	return spec
}
