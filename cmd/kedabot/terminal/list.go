package terminal

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/explain"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// Filter narrows a list down.
type Filter struct {
	Paused, AtMin, AtMax bool
	// By is a part of the name of a hold's owner.
	By string
}

// Listing is the autoscalers that a command names, the held ones first.
type Listing struct {
	Items []Explanation `json:"items"`
}

// List explains each from the caches, and so without its load.
func List(ctx context.Context, subject Subject, filter Filter) (Listing, error) {
	listing := Listing{Items: []Explanation{}}
	err := subject.open(ctx, func(ctx context.Context, s session) error {
		if filter.AtMin || filter.AtMax {
			s.cluster.SeedHistory(ctx)
		}
		for _, row := range parallel.Map(s.found, func(object api.ObjectRef) *Explanation { return s.glance(ctx, object, filter) }) {
			if row != nil {
				listing.Items = append(listing.Items, *row)
			}
		}
		return nil
	})
	slices.SortStableFunc(listing.Items, func(a, b Explanation) int { return min(len(b.Hold), 1) - min(len(a.Hold), 1) })
	return listing, err
}

// glance returns nil for an object that the filter leaves out.
func (s session) glance(ctx context.Context, object api.ObjectRef, filter Filter) *Explanation {
	scaler := s.cluster.Inventory.Scaler(object)
	if scaler == nil {
		return nil
	}
	set, bound := hold.Annotated(scaler), s.cluster.Inventory.AtBound(scaler, filter.AtMax)
	theirs := func(one hold.Standing) bool {
		return strings.Contains(strings.ToLower(one.Pause.Owner.Name), strings.ToLower(filter.By))
	}
	if (filter.Paused || filter.By != "") && !slices.ContainsFunc(set, theirs) || (filter.AtMin || filter.AtMax) && bound == nil {
		return nil
	}
	snapshot := s.cluster.Snapshots.Glance(ctx, scaler, config.Defaults())
	reason := explain.Of(snapshot)
	row := &Explanation{
		Object: objectOf(object), State: stateName(reason.State), Summary: sentence(reason), Replicas: snapshot.Replicas, Hold: describeSet(set),
	}
	if snapshot.Pods != nil {
		row.Ready = &snapshot.Pods.Ready
	}
	if (filter.AtMin || filter.AtMax) && bound.Longer { // nothing has been watching it
		row.Evidence = []string{"It has not been rescaled in the time that Events still tell of."}
	} else if filter.AtMin || filter.AtMax {
		row.Evidence = []string{"It has been " + bound.Words() + "."}
	}
	return row
}

// Text is a table for people.
func (l Listing) Text() string {
	if len(l.Items) == 0 {
		return "No autoscaler that you may see matches. -A looks in every namespace.\n"
	}
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "NAME\tKIND\tREADY\tSTATE\tWHAT") // a Builder never fails
	for _, row := range l.Items {
		ready, what := "-", row.Summary
		if row.Replicas != nil && row.Ready != nil {
			ready = fmt.Sprint(*row.Ready, "/", *row.Replicas)
		}
		if row.Hold != "" && row.State == stateName(explain.Held) {
			what = "It is " + row.Hold + "."
		} else if row.Hold != "" {
			what += " It is " + row.Hold + "."
		}
		what = strings.Join(append([]string{what}, row.Evidence...), " ")
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", row.path(), row.Kind, ready, row.State, OneLine(what))
	}
	_ = table.Flush()
	return out.String()
}

// Names lists the autoscalers that a subject covers, for a shell to complete.
func Names(ctx context.Context, subject Subject) (found []api.ObjectRef, _ error) {
	err := subject.open(ctx, func(_ context.Context, s session) error {
		found = s.found
		return nil
	})
	return found, err
}
