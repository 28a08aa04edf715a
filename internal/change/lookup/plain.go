package lookup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// PlainHPA is a name that means no autoscaler of KEDA's, but an HPA that the caller may read. It is a refusal, unless they only look.
type PlainHPA struct{ Entry }

func (p *PlainHPA) Error() string { return p.Unwrap().Error() }

func (p *PlainHPA) Unwrap() error {
	return p.Refuse(fmt.Sprintf("kubectl -n %s edit hpa %s", p.Namespace, p.Name))
}

// Refuse gives the commands that change it by hand.
func (p *PlainHPA) Refuse(commands ...string) error {
	if p.Cluster != api.LocalCluster {
		for i := range commands {
			commands[i] = strings.Replace(commands[i], "kubectl ", "kubectl --context "+p.Cluster+" ", 1)
		}
	}
	return refusal.ByHand("`"+p.Path()+"` is a plain HPA, and I steer only KEDA's autoscalers. "+refusal.Command("why "+p.Path())+
		" explains it. To change it yourself, with nobody to remind you:", commands...)
}

// PlainHPAs lists those that pass a filter in the clusters that a query means, and that the caller may read.
func (s *Search) PlainHPAs(ctx context.Context, query Query, filter func(*keda.Scaler) bool) ([]Entry, error) {
	clusters, err := s.Loaded(ctx, query)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, cluster := range clusters {
		for _, hpa := range cluster.Inventory.PlainHPAs() {
			if filter(hpa) && !slices.Contains(s.Unreached(), cluster.ID) {
				entries = append(entries, Entry{cluster.Inventory.RefOf(hpa), hpa})
			}
		}
	}
	slices.SortFunc(entries, inOrder)
	return parallel.Filter(ctx, entries, func(ctx context.Context, e Entry) (bool, error) { return s.caller.MayReadHPA(ctx, e.ObjectRef) })
}

// plainHPA returns a *PlainHPA if that is what a query names, and nil if it names none.
func (s *Search) plainHPA(ctx context.Context, query Query) error {
	found, err := s.PlainHPAs(ctx, query, query.Matcher())
	home := slices.DeleteFunc(slices.Clone(found), func(e Entry) bool { return e.Namespace != string(s.caller.Settings.Namespace) })
	switch {
	case len(found) == 0:
		return err
	case len(home) == 1:
		return &PlainHPA{home[0]}
	case len(found) > 1:
		return &Ambiguous{found}
	}
	return &PlainHPA{found[0]}
}
