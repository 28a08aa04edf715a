// Package alert runs the life of a finding: settle, post, edit, resolve, reopen.
// The stored Alerts determine what is still to be posted, so a restart repeats nothing.
package alert

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/change/request"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/kube"
)

// Pauses is what a digest and the rules need to know of pauses.
type Pauses interface {
	Held() []api.Held
	HasRecord(object api.ObjectRef) bool
}

// Validators gives the findings of outside checks.
type Validators interface {
	// Scanned returns their cached findings, without calling them.
	Scanned(object api.ObjectRef) rules.Report
	Check(ctx context.Context, object api.ObjectRef) rules.Report
}

// Service reads alerts for any instance, and raises them while it leads. Only its Silencer authorizes anything.
type Service struct {
	Records    *api.Records
	Fleet      fleet.Fleet
	Events     request.Events
	Pauses     Pauses
	Validators Validators
	Poster     *outbox.Poster
	Announcer  *outbox.Announcer
	Editor     *request.Editor
	// MayRemoveHPA reports whether the bot could remove an HPA that is in conflict with an object.
	MayRemoveHPA func(context.Context, api.ObjectRef) bool
	Config       *config.Live
	Log          *slog.Logger

	// Silencer and Backlog are set by NewService.
	Silencer *Silencer
	Backlog  *kube.Backlog
}

// NewService completes a Service whose exported fields are set. It makes no request.
func NewService(s Service) *Service {
	s.Backlog = &kube.Backlog{}
	s.Silencer = &Silencer{store: s.Records.Silences, fleet: s.Fleet, editor: s.Editor}
	return &s
}

// Alerts returns every Alert, the worst first. They are shared: do not change them.
func (s *Service) Alerts() []*api.Alert {
	return slices.SortedFunc(slices.Values(s.Records.Alerts.Cache.All()), worstFirst)
}

func worstFirst(a, b *api.Alert) int { return WorstFirst(a.Spec, b.Spec) }

// WorstFirst orders findings by severity, rule and object.
func WorstFirst(a, b api.AlertSpec) int {
	return cmp.Or(cmp.Compare(config.Severity(b.Severity).Rank(), config.Severity(a.Severity).Rank()), cmp.Compare(a.Rule, b.Rule),
		cmp.Compare(a.Object.Cluster, b.Object.Cluster), cmp.Compare(a.Object.Path(), b.Object.Path()), cmp.Compare(a.Message, b.Message))
}

func off(settings *config.File, rule string) bool {
	return settings.Alerts.Rules[config.RuleName(rule)].Off() || rule == rules.PauseBlocked && !settings.Probing()
}

// longestText keeps a webhook's long message from bloating the records.
const longestText = 2500

func specOf(cluster string, finding rules.Finding) api.AlertSpec {
	ref := func(o rules.Object) api.ObjectRef {
		return api.ObjectRef{Cluster: cluster, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, UID: o.UID}
	}
	spec := api.AlertSpec{
		Object: ref(finding.Object), Rule: finding.Rule, Severity: string(finding.Severity),
		Message: api.Clip(finding.Message, longestText), Fix: api.Clip(finding.Fix, longestText), Group: finding.Group,
		CallsFor: finding.CallsFor,
	}
	if spec.Group != "" && cluster != api.LocalCluster {
		spec.Group = cluster + "/" + spec.Group // each cluster has its own KEDA and its own sources
	}
	if finding.Other.Name != "" {
		spec.Other = new(ref(finding.Other))
	}
	return spec
}

// MostSharing is how many alerts a message's buttons can act on at once.
const MostSharing = 25

// Sharing returns the open Alerts that a channel has in one message with the named one. It refuses if there are none.
func (s *Service) Sharing(name, channel string) ([]*api.Alert, error) {
	alerts := s.Alerts()
	var post *api.Post
	if i := slices.IndexFunc(alerts, func(a *api.Alert) bool { return a.Name == name }); i >= 0 {
		post = alerts[i].PostIn(channel)
	}
	alerts = slices.DeleteFunc(alerts, func(a *api.Alert) bool {
		own := a.PostIn(channel)
		return !a.Open() || a.Name != name && (post == nil || post.Burst || own == nil || own.TS != post.TS)
	})
	if len(alerts) == 0 {
		return nil, refusal.New("That alert is closed, so I changed nothing. " + refusal.Command("alerts") + " shows what is open.")
	}
	return alerts[:min(len(alerts), MostSharing)], nil
}
