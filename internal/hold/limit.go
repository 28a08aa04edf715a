package hold

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
)

func boundsOf(scaler *keda.Scaler) *api.Bounds {
	return &api.Bounds{Min: new(scaler.Min()), Max: new(scaler.Max())}
}

// limitOf is what some holds, the newest first, come to in their bounds.
func limitOf(holds []api.FoundPause) (limit api.Bounds) {
	for i := range holds {
		limit = limit.Over(holds[i].Hold.Limit)
	}
	return limit
}

// endUnwrittenLimits is for an installation whose limits have been turned off. A change there may still end a limit, but may not
// write another's bounds. So it also ends each limit that would come to decide.
func endUnwrittenLimits(target *api.Target, scaler *keda.Scaler) {
	for i := 0; i < len(target.Stays); {
		found := target.Stays[i]
		bounds := limitOf(target.Stays[:i+1])
		if !found.Hold.Limits() || len(bounds.Differing(scaler.Limit().Among(bounds))) == 0 {
			i++
			continue
		}
		ended := append(target.Ended(), found)
		target.Ends, target.AlsoEnds, target.Stays = &ended[0], ended[1:], slices.Delete(target.Stays, i, i+1)
	}
	target.Place = min(target.Place, len(target.Stays))
}

// onlyLower keeps one cap for many workloads from giving the small ones more room. A floor beside it still applies.
func onlyLower(wanted intent.Intent, target *api.Target, scaler *keda.Scaler) error {
	limit, isNew := target.Hold.Bounds(), wanted.Kind.Rules().Limits == intent.NewPause
	switch {
	case !wanted.Batch || wanted.Raises || !isNew || ptr.Deref(limit.Max, 0) <= scaler.Max():
	case limit.Min == nil || *limit.Min > scaler.Max():
		most := fmt.Sprint(scaler.Max())
		if own := scaler.Under(api.Bounds{}).Max(); own != scaler.Max() {
			most += fmt.Sprintf(" for as long as its limit lasts, and then %d", own)
		}
		return &ImpossibleError{"Its maximum is " + most + ". A cap for many raises none: to do that, add `--raise`."}
	default:
		// An author's earlier cap is replaced, so it is kept as a bound of this one.
		target.Hold = &api.Hold{Mode: api.ModeLimit, Limit: api.Bounds{Min: limit.Min, Max: scaler.Limit().Max}}
	}
	return nil
}

// checkLimit refuses bounds that KEDA or the config would not take, beside those of the limits that stay.
func checkLimit(kind intent.Kind, target *api.Target, scaler *keda.Scaler, factor config.Count) error {
	impossible := func(format string, counts ...int64) error {
		return &ImpossibleError{Why: fmt.Sprintf(format, counts[0], counts[1])}
	}
	typed := target.Hold.Bounds()
	limit := limitOf(target.Stays[:target.Place]).Over(typed).Over(limitOf(target.Stays))
	own, after := int64(scaler.Under(api.Bounds{}).Max()), scaler.Under(limit)
	switch low, high := int64(after.Min()), int64(after.Max()); {
	case !scaler.Under(api.Bounds{}).BoundsFit():
		return &ImpossibleError{Why: "Its own bounds are not valid, so I could not put them back when the limit ends. Fix its manifest first."}
	case scaler.Kind == keda.ScaledJob && limit.Min != nil:
		return &ImpossibleError{Why: "A ScaledJob takes only `max`, which is how many Jobs may run at once."}
	case low > high && scaler.Kind == keda.ScaledJob:
		return impossible("Its minReplicaCount is %d, which is above a maximum of %d. Ask for more, or pause it.", low, high)
	case low > high:
		example := fmt.Sprintf("`min %d max %d`", low, 2*low)
		if typed.Min == nil {
			example = fmt.Sprintf("`min 1 max %d`", high)
		}
		return impossible("Its minimum would be %d, above its maximum of %d. Give both bounds, like "+example+".", low, high)
	case limit.Min != nil && !after.BoundsFit():
		return impossible("KEDA needs the minimum above its idleReplicaCount of %d, and %d is not.", int64(after.Floor()), low)
	case factor > 0 && typed.Max != nil && high > own*int64(factor) && (kind == intent.Pause || kind == intent.OpenWindow):
		return impossible("A limit may raise its maximum of %d to at most %d here (`maxLimitFactor`). Ask for less.", own, own*int64(factor))
	}
	return nil
}

// limitQuestions lists the surprises of a change that starts a limit.
func limitQuestions(wanted intent.Intent, target *api.Target, scaler *keda.Scaler) (asked []api.Question) {
	ask := func(topic api.Topic, text string) { asked = append(asked, api.Question{Topic: topic, Text: text}) }
	limit, running := target.Hold.Bounds(), ptr.Deref(target.Replicas, 0)
	own, after := scaler.Under(api.Bounds{}), scaler.Under(target.Effect().Bounds())
	// An undo goes back to a limit whose surprises were accepted.
	if !target.Hold.Limits() || wanted.Kind == intent.Undo {
		return asked
	}
	if wanted.Batch && after.Max() > scaler.Max() {
		ask(api.TopicRaises, fmt.Sprintf("This raises its maximum from %d to %d.", scaler.Max(), after.Max()))
	}
	if running > 0 && after.Max() <= running/2 && !target.Effect().Stops() {
		asked = append(asked, api.Question{
			Topic: api.TopicCutsReplicas, Size: int(running - after.Max()),
			Text: fmt.Sprintf("It would drop from %d to %d at once, whatever the load.", running, after.Max()),
		})
	}
	if limit.Min != nil && after.Min() > own.Max() {
		ask(api.TopicHighMinimum, fmt.Sprintf("A minimum of %d is above its usual maximum of %d. That many will run, whatever the load.",
			after.Min(), own.Max()))
	}
	if limit.Min != nil && after.Floor() < after.Min() {
		ask(api.TopicGoesIdle, fmt.Sprintf("While no trigger is active, KEDA still takes it to its idleReplicaCount of %d. "+
			"To keep %d running even then, pause it at %[2]d instead.", after.Floor(), after.Min()))
	}
	return asked
}

// limitCaveats are for a change that starts or ends a limit.
func limitCaveats(target *api.Target, scaler *keda.Scaler) (caveats []string) {
	if target.Hold.Limits() && target.Effect().Stops() {
		caveats = append(caveats, "It is paused, so these bounds have no effect until that ends.")
	}
	if scaler.KeepsLimit() {
		caveats = append(caveats, "The bounds from before its limit no longer fit the rest of its spec, which someone has changed. "+
			"So the limit's bounds become its own.")
	}
	if scaler.Kind == keda.ScaledJob && target.Hold.Limits() && !scaler.KeepsJobs() {
		caveats = append(caveats, "KEDA deletes its running Jobs whenever its maximum changes, so the limit's end may have to wait for them. "+
			"To keep them, set rollout.strategy to gradual.")
	}
	return caveats
}
