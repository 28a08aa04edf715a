package hold

import (
	"fmt"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
)

func boundsOf(scaler *keda.Scaler) *api.Bounds {
	return &api.Bounds{Min: new(scaler.Min()), Max: new(scaler.Max())}
}

// planLimit refuses bounds that KEDA or the config would not take. A typed limit keeps the other bound of the limit in force.
func planLimit(kind intent.Kind, target *api.Target, scaler *keda.Scaler, factor config.Count) error {
	typed := target.Hold.Bounds()
	if kind == intent.Pause {
		target.Hold = &api.Hold{Mode: api.ModeLimit, Limit: typed.Over(scaler.Limit())}
	}
	impossible := func(format string, counts ...int64) error {
		return &ImpossibleError{Why: fmt.Sprintf(format, counts[0], counts[1])}
	}
	limit := target.Hold.Bounds()
	own, after := int64(scaler.Under(api.Bounds{}).Max()), scaler.Under(limit)
	switch low, high := int64(after.Min()), int64(after.Max()); {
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
	case factor > 0 && high > own*int64(factor) && !kind.Rules().Continues:
		return impossible("A limit may raise its maximum of %d to at most %d here (`maxLimitFactor`). Ask for less.", own, own*int64(factor))
	}
	return nil
}

// limitQuestions lists the surprises of a change that starts a limit, or sets one aside.
func limitQuestions(wanted intent.Intent, target *api.Target, scaler *keda.Scaler) (asked []api.Question) {
	ask := func(topic api.Topic, text string) { asked = append(asked, api.Question{Topic: topic, Text: text}) }
	limit, running := target.Hold.Bounds(), ptr.Deref(target.Replicas, 0)
	own, after := scaler.Under(api.Bounds{}), scaler.Under(limit)
	if CoversLimit(target) && !holdsCount(scaler.Kind, target.Hold) && scaler.Kind == keda.ScaledObject {
		ask(api.TopicLiftsLimit, fmt.Sprintf("This sets its limit aside, so its own bounds of %d–%d apply at once, "+
			"even in the direction that you stop. It runs %d now. To keep the limit, give it another `min` or `max` instead.",
			own.Min(), own.Max(), running))
	}
	// Undo and expiry go back to a limit whose surprises were accepted.
	if !target.Hold.Limits() || wanted.Kind == intent.Undo || wanted.Kind == intent.Expire {
		return asked
	}
	if wanted.Batch && after.Max() > scaler.Max() {
		ask(api.TopicRaises, fmt.Sprintf("This raises its maximum from %d to %d.", scaler.Max(), after.Max()))
	}
	if scaler.Paused() {
		ask(api.TopicEndsPause, "It is paused. A limit ends the pause, so it scales again, within the new bounds.")
	}
	if running > 0 && after.Max() <= running/2 {
		ask(api.TopicCutsReplicas, fmt.Sprintf("It would drop from %d to %d at once, whatever the load.", running, after.Max()))
	}
	if after.Min() > own.Max() {
		ask(api.TopicHighMinimum, fmt.Sprintf("A minimum of %d is above its usual maximum of %d. That many will run, whatever the load.",
			after.Min(), own.Max()))
	}
	if limit.Min != nil && after.Floor() < after.Min() {
		ask(api.TopicGoesIdle, fmt.Sprintf("While no trigger is active, KEDA still takes it to its idleReplicaCount of %d. "+
			"To keep %d running even then, pause it at %[2]d instead.", after.Floor(), after.Min()))
	}
	fields := after.Bounds().Differing(own.Bounds())
	if tool := scaler.BoundsDeployer(fields); tool != "" {
		ask(api.TopicOwnedByGit, "It is deployed by "+tool+", so the next sync or upgrade can put "+strings.Join(fields, " and ")+
			" back, or fail on a conflict. I will tell you if the limit is undone. To prevent that, suspend the sync meanwhile.")
	}
	return asked
}

// limitCaveats are for a change that starts or ends a limit.
func limitCaveats(target *api.Target, scaler *keda.Scaler) (caveats []string) {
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
