package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/internal/spelling"
	"github.com/kedabot/kedabot/k8s"
)

// isOne reports whether a pattern names one object.
func isOne(pattern api.Scope) bool {
	return pattern.Namespace != "" && !strings.Contains(pattern.Name, "*")
}

// findLive finds the autoscalers of a name, which needs no right to list. For a glob, it only checks that they can be listed.
func findLive(ctx context.Context, cluster *fleet.Cluster, pattern api.Scope) (found []api.ObjectRef, _ error) {
	if !isOne(pattern) {
		if err := cluster.Live.CanList(ctx, pattern.Namespace); err != nil {
			return nil, fmt.Errorf("cannot list the autoscalers: %w", err)
		}
		return nil, nil
	}
	var forbidden []error
	kinds := slices.DeleteFunc(keda.Kinds(), func(kind string) bool { return pattern.Kind != "" && !lookup.SpellsKind(pattern.Kind, kind) })
	for _, kind := range kinds {
		switch scaler, err := cluster.Live.Scaler(ctx, api.ObjectRef{Kind: kind, Namespace: pattern.Namespace, Name: pattern.Name}); {
		case err == nil:
			found = append(found, cluster.Inventory.RefOf(scaler))
		case apierrors.IsForbidden(err):
			forbidden = append(forbidden, err)
		case !errors.Is(err, k8s.ErrGone):
			return nil, fmt.Errorf("cannot use the cluster: %w", err)
		}
	}
	if len(forbidden) > 0 && len(forbidden) == len(kinds) {
		return nil, forbidden[0]
	}
	return found, nil
}

// findCached finds the objects of each pattern that named has none for, and keeps those that the selector takes.
func findCached(cluster *fleet.Cluster, members api.Members, named [][]api.ObjectRef) (all []api.ObjectRef, _ error) {
	selector, err := labels.Parse(members.Selector)
	if err != nil {
		return nil, err
	}
	for i, pattern := range members.Patterns {
		found, alone := named[i], api.Members{Patterns: []api.Scope{pattern}}
		matches := lookup.MemberTest(alone, cluster.ID)
		for _, scaler := range cluster.Inventory.Scalers() {
			if len(named[i]) == 0 && matches(scaler) {
				found = append(found, cluster.Inventory.RefOf(scaler))
			}
		}
		if len(found) == 0 && isOne(pattern) {
			found = lookup.PlainAmong(cluster, alone)
		}
		slices.SortFunc(found, func(a, b api.ObjectRef) int { return cmp.Compare(a.Path()+" "+a.Kind, b.Path()+" "+b.Kind) })
		switch {
		case len(found) == 0 && pattern.Name != "*":
			return nil, notFound(cluster, pattern)
		case len(found) > 1 && isOne(pattern):
			names := parallel.Map(found, func(object api.ObjectRef) string { return strings.ToLower(object.Kind) + "/" + object.Name })
			return nil, errors.New("more than one autoscaler goes by that name; write " + strings.Join(slices.Sorted(slices.Values(names)), " or "))
		}
		for _, object := range found {
			scaler := cluster.Inventory.Scaler(object)
			if selected := selector.Empty() || scaler != nil && selector.Matches(labels.Set(scaler.Labels)); selected &&
				!slices.Contains(all, object) {
				all = append(all, object)
			}
		}
	}
	return all, nil
}

func notFound(cluster *fleet.Cluster, pattern api.Scope) error {
	var names []string
	for _, scaler := range cluster.Inventory.Scalers() {
		names = append(names, scaler.Name)
	}
	hint, where := "check the name, -n and the context", "any namespace"
	if near := spelling.Near(pattern.Name, names); len(near) > 0 {
		hint = "did you mean " + near[0] + "?"
	}
	if pattern.Namespace != "" {
		where = "the namespace " + pattern.Namespace
	}
	return fmt.Errorf("there is no autoscaler %q that you may see in %s; %s", pattern.Name, where, hint)
}
