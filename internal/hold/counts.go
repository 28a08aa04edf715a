package hold

import (
	"context"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// FillCounts gives each target the hold that its own counts call for. One that has none is refused, or in a batch skipped.
func (r *Reader) FillCounts(ctx context.Context, wanted *intent.Intent, own intent.OwnCounts) error {
	if own == (intent.OwnCounts{}) {
		return nil
	}
	skips := make([]*api.Skip, len(wanted.Targets))
	err := parallel.Each(len(skips), func(i int) error {
		target := &wanted.Targets[i]
		status, err := r.Status(ctx, target.Object)
		if err == nil {
			target.Hold, err = WithOwnCounts(*target.Hold, own, status)
		}
		if err != nil && wanted.Batch {
			skips[i] = skipOf(*wanted, target, err)
			return nil
		}
		return refusalOf(err, r.objects.fleet.Name(target.Object))
	})
	wanted.Skip(skips)
	return err
}

// WithOwnCounts fills in the counts of a hold that were given as a word. Nothing goes to zero unless someone has typed zero.
func WithOwnCounts(hold api.Hold, own intent.OwnCounts, status *Status) (*api.Hold, error) {
	if own == (intent.OwnCounts{}) {
		return &hold, nil
	}
	if status.Object.Kind == keda.ScaledJob && own.Limits() {
		return nil, &ImpossibleError{"A ScaledJob has no replica count. It takes only a number of Jobs, like `max 5`."}
	} else if status.Object.Kind == keda.ScaledJob {
		return nil, errNoCount
	}
	counts := map[intent.Own]int32{
		intent.Current: ptr.Deref(status.Seen.Replicas, 0), intent.Peak: ptr.Deref(status.Peak, api.Peak{}).Replicas,
	}
	for _, word := range []intent.Own{own.Replicas, own.Min, own.Max} {
		if word != "" && counts[word] == 0 {
			which := map[intent.Own]string{intent.Current: "count", intent.Peak: "peak"}[word]
			return nil, &ImpossibleError{"It has no " + which + " above zero that I know of. Give a number instead."}
		}
	}
	// A pause may have taken it outside its bounds, and a word must not widen those.
	scaler := status.Seen.Scaler
	within := func(word intent.Own) *int32 { return new(min(max(counts[word], scaler.Min()), scaler.Max())) }
	if own.Replicas != "" {
		hold.Replicas = new(counts[own.Replicas])
	}
	if own.Min != "" {
		hold.Limit.Min = within(own.Min)
	}
	if own.Max != "" {
		hold.Limit.Max = within(own.Max)
	}
	return &hold, nil
}
