package alert

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/change/request"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
)

// Silencer starts and ends silences. An Operation that a method returns is waiting for its author to confirm.
type Silencer struct {
	store  *api.Silences
	fleet  fleet.Fleet
	editor *request.Editor
}

// InForce lists the active silences, the first to expire first.
func (s *Silencer) InForce() []api.SilenceSpec {
	var inForce []api.SilenceSpec
	for _, silence := range s.store.Cache.All() {
		if time.Now().Before(silence.Spec.Until.Time) {
			inForce = append(inForce, silence.Spec)
		}
	}
	slices.SortFunc(inForce, func(a, b api.SilenceSpec) int {
		return cmp.Or(a.Until.Compare(b.Until.Time), cmp.Compare(a.Name(), b.Name()))
	})
	return inForce
}

// Silence stores silences, replacing any with the same scope and rule. It asks for confirmation before shortening someone else's.
// With quiet, it announces nothing that an alert's own message will show.
func (s *Silencer) Silence(ctx context.Context, from request.Origin, silences []api.SilenceSpec, quiet bool) (*api.Operation, error) {
	first := &silences[0]
	change := &api.Edit{Scope: first.Scope, Summary: "silenced " + s.describe(silences), Silences: silences, Quiet: quiet}
	wanted := intent.Intent{Kind: intent.Silence, Terms: api.Terms{Reason: first.Reason, Until: &first.Until}, Edit: change}
	shortens := false
	for i := range silences {
		silence := &silences[i]
		silence.By, silence.Until = from.Caller.Person, silence.Until.Rfc3339Copy()
		record, err := s.store.Get(ctx, silence.Name())
		if err != nil {
			return nil, err
		}
		if replaced := inForce(record); replaced != nil {
			change.EndedSilences = append(change.EndedSilences, *replaced)
			if replaced.By.User != silence.By.User {
				change.Quiet = false
				shortens = shortens || silence.Until.Before(&replaced.Until)
			}
		}
	}
	if shortens {
		return s.editor.Ask(ctx, from, wanted)
	}
	return nil, s.editor.Submit(ctx, from, wanted)
}

// Unsilence ends the silences with exactly that scope. With no rule, that is those of any rule.
func (s *Silencer) Unsilence(ctx context.Context, from request.Origin, named api.SilenceSpec) error {
	// Only someone who could end the silence may learn whether it exists.
	if err := from.Caller.Authorize(ctx, new(s.ending([]api.SilenceSpec{named}))); err != nil {
		return err
	}
	var ended, wider []api.SilenceSpec
	for _, silence := range s.InForce() {
		switch {
		case silence.Scope == named.Scope && (named.Rule == "" || silence.Rule == named.Rule):
			ended = append(ended, silence)
		case silence.Scope.Covers(named.Scope.Ref()) && (named.Rule == "" || silence.Rule == "" || silence.Rule == named.Rule):
			wider = append(wider, silence)
		}
	}
	var still string
	if len(wider) > 0 {
		still = "A wider silence is still in force: " + s.describe(wider) + ". To end it: " +
			refusal.Command("unsilence"+s.arguments(wider[0])) + "."
	}
	if len(ended) == 0 {
		return refusal.New("There is no silence of " + s.describe([]api.SilenceSpec{named}) + ". " +
			cmp.Or(still, refusal.Command("alerts")+" lists the silences."))
	}
	wanted := s.ending(ended)
	wanted.Edit.Remark = still
	return s.editor.Submit(ctx, from, wanted)
}

// UnsilenceAlerts ends every silence that covers the alerts. It asks for confirmation if one also covers other alerts.
func (s *Silencer) UnsilenceAlerts(ctx context.Context, from request.Origin, alerts []*api.Alert) (*api.Operation, error) {
	covering := slices.DeleteFunc(s.InForce(), func(silence api.SilenceSpec) bool {
		return !slices.ContainsFunc(alerts, func(alert *api.Alert) bool { return silence.Covers(&alert.Spec) })
	})
	if len(covering) == 0 {
		return nil, refusal.Needless("It is not silenced.")
	}
	for _, silence := range covering {
		if !slices.ContainsFunc(alerts, func(alert *api.Alert) bool { return silence.OnlyCovers(&alert.Spec) }) {
			return s.editor.Ask(ctx, from, s.ending(covering))
		}
	}
	return nil, s.editor.Submit(ctx, from, s.ending(covering))
}

func (s *Silencer) ending(silences []api.SilenceSpec) intent.Intent {
	return intent.Intent{Kind: intent.Unsilence, Edit: &api.Edit{
		Scope: silences[0].Scope, Summary: "ended the silence of " + s.describe(silences), EndedSilences: silences,
	}}
}

func (s *Silencer) describe(silences []api.SilenceSpec) string {
	first := Describe(silences[0]) + s.fleet.Where(silences[0].Scope.Cluster)
	if len(silences) == 1 {
		return first
	}
	return fmt.Sprintf("%s and %d more", first, len(silences)-1)
}

// arguments returns the command arguments that select exactly this silence.
func (s *Silencer) arguments(silence api.SilenceSpec) (arguments string) {
	switch scope := silence.Scope; {
	case scope.Name != "":
		arguments = " " + scope.Ref().Path()
	case scope.Namespace != "":
		arguments = " -n " + scope.Namespace
	default:
		arguments = " -A"
	}
	if silence.Rule != "" {
		arguments += " --rule " + silence.Rule
	}
	if len(s.fleet) > 1 {
		arguments += " --cluster " + silence.Scope.Cluster
	}
	return arguments
}

// Describe says what a silence covers, with names in backticks: "`at-max` on `payments/checkout`".
func Describe(silence api.SilenceSpec) string {
	what := "all alerts"
	if silence.Rule != "" {
		what = "`" + silence.Rule + "`"
	}
	switch scope := silence.Scope; {
	case scope.Name != "":
		return what + " on `" + scope.Ref().Path() + "`"
	case scope.Namespace != "":
		return what + " in the namespace `" + scope.Namespace + "`"
	}
	return what + " in every namespace"
}

// inForce returns nil for a record that is nil or expired.
func inForce(record *api.Silence) *api.SilenceSpec {
	if record == nil || !time.Now().Before(record.Spec.Until.Time) {
		return nil
	}
	return &record.Spec
}
