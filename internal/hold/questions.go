package hold

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/k8s"
)

// questions lists the surprises that a change would bring.
func questions(wanted intent.Intent, target *api.Target, seen *k8s.Observation, forecast k8s.Forecast) []api.Question {
	var asked []api.Question
	by := wanted.By
	ask := func(topic api.Topic, text string) { asked = append(asked, api.Question{Topic: topic, Text: text}) }
	ends := target.Ends
	noun := new(ptr.Deref(ends, api.FoundPause{}).Hold).Noun()
	switch {
	case ends == nil:
	case CoversLimit(target) && (ends.Outside || ends.Owner.User != by.User):
		ask(api.TopicOthersPause, "This sets somebody else's limit aside. It waits under your pause.")
	case target.Hold != nil && Returning(wanted.Terms, target.Earlier) != nil && (ends.Outside || ends.Owner.User != by.User):
		ask(api.TopicOthersPause, "This sets somebody else's "+noun+" aside. When yours ends by itself, theirs comes back.")
	case !ends.Owned() && ends.Overdue(time.Now()) && target.Hold.Resumes(): // its author has said that it would be over by now
	case !ends.Owned():
		ask(api.TopicOthersPause, "This ends a "+noun+" that was made outside kedabot, so I cannot tell its owner.")
	case ends.Outside:
		ask(api.TopicOthersPause, "This ends a "+noun+" that someone has since changed outside kedabot.")
	case ends.Owner.User != by.User:
		ask(api.TopicOthersPause, "This ends somebody else's "+noun+". I will tell them.")
	}
	anothers := func(earlier api.EarlierPause) bool {
		return earlier.Terms == nil || earlier.Terms.Owner.User != by.User
	}
	switch {
	case !target.Hold.Resumes():
	case slices.ContainsFunc(target.Earlier, func(earlier api.EarlierPause) bool { return earlier.Hold.Limits() }):
		ask(api.TopicWaitingPause, "A limit waits under this "+noun+". After a resume, it will not come back.")
	case slices.ContainsFunc(target.Earlier, anothers):
		ask(api.TopicWaitingPause, "Somebody else's pause waits under this "+noun+". After a resume, it will not come back.")
	}
	if forecast.AboveMax {
		ask(api.TopicAboveMax, fmt.Sprintf("%d is above its maxReplicaCount of %d. KEDA will run that many all the same.",
			*target.Hold.Replicas, forecast.Max))
	}
	if target.Hold == nil && ptr.Deref(target.Replicas, 0) > forecast.Max && !forecast.DropsToZero {
		ask(api.TopicAboveMax, fmt.Sprintf("It would drop from %d to its maxReplicaCount of %d at once, whatever the load.",
			*target.Replicas, forecast.Max))
	}
	if target.Hold != nil && seen.Missing != "" {
		ask(api.TopicNotReady, "There is nothing to hold: "+seen.Missing)
	} else if forecast.NoWayBack && target.NotReady != "" {
		ask(api.TopicNotReady, "KEDA cannot scale it now. After a resume, it will stay where you hold it until that is fixed. "+
			"Cause: "+target.NotReady)
	}
	const mayGoIdle = "it may scale to zero, and its cooldown has run out."
	if forecast.DropsToZero {
		ask(api.TopicDropsToZero, fmt.Sprintf("It would drop from %d straight to zero unless a trigger is active right now: "+mayGoIdle,
			*target.Replicas))
	}
	if target.Hold.WarmsUp() && *target.Hold.Replicas > 0 && forecast.GoesIdle {
		ask(api.TopicDropsToZero, fmt.Sprintf("Once warmed up, it would drop from %d straight to zero unless a trigger is active: "+mayGoIdle,
			*target.Hold.Replicas))
	}
	if jobs := forecast.DeletesJobs; len(jobs) > 0 {
		ask(api.TopicDeletesJobs, fmt.Sprintf("KEDA will delete %d of its running Jobs for this (%s). "+
			"To keep them, wait for them to finish or set rollout.strategy to gradual.", len(jobs), strings.Join(firstFew(jobs, 3), ", ")))
	} else if (target.Hold == nil || target.Hold.Limits()) && target.Object.Kind == keda.ScaledJob && seen.Running.Unknown != "" {
		ask(api.TopicDeletesJobs, "This can delete running Jobs, and I cannot see whether it has any: "+seen.Running.Unknown)
	}
	return asked
}

// quirks lists the surprises that come from KEDA's release, or from another tool.
func quirks(cluster *fleet.Cluster, version keda.Version, target *api.Target, seen *k8s.Observation) (asked []api.Question) {
	ask := func(topic api.Topic, text string) { asked = append(asked, api.Question{Topic: topic, Text: text}) }
	scaler, hold := seen.Scaler, target.Hold
	if hold != nil && hold.Mode == api.ModeReplicas && !ptr.Equal(hold.Replicas, seen.Replicas) && version.MayPauseByPolling() &&
		(target.NotReady != "" || scaler.TriggerFails()) {
		ask(api.TopicNeedsTriggers, fmt.Sprintf("KEDA before 2.20 cannot reach a count while it cannot connect to a trigger's source, "+
			"and one is failing. Instead, freeze it and run: kubectl -n %s scale %s/%s --replicas=%d",
			scaler.Namespace, strings.ToLower(scaler.Target().Kind), scaler.Target().Name, *hold.Replicas))
	}
	if hold == nil && scaler.Kind == keda.ScaledJob && !version.Known() && !scaler.KeepsJobs() && len(seen.Running.Jobs) > 0 {
		ask(api.TopicDeletesJobs, "KEDA before 2.14.1 deletes every running Job on a resume, and I cannot tell KEDA's version. "+
			"The setting kedaVersion names it.")
	}
	primary := target.Object
	primary.Name += "-primary"
	if other := cluster.Inventory.Scaler(primary); hold != nil && other != nil {
		if tool, _ := other.PauseTool(); tool == keda.Flagger {
			ask(api.TopicCanary, "This is Flagger's canary, which rests at 0. Production is scaled by "+primary.Name+
				". If you mean that one, cancel and name it.")
		}
	}
	return asked
}

func firstFew(names []string, few int) []string {
	if len(names) <= few {
		return names
	}
	return append(slices.Clone(names[:few]), "…")
}

// mustAsk reports whether a planned request has to be agreed to before it starts.
func mustAsk(planned intent.Intent) bool {
	return planned.Batch && planned.Kind.Rules().Previewed ||
		slices.ContainsFunc(planned.Targets, func(t api.Target) bool { return len(t.Questions) > 0 })
}

// agreedTo reports whether agreeing to one plan of a target is agreement to a later one.
func agreedTo(then, now api.Target) bool {
	unasked := slices.ContainsFunc(now.Questions, func(question api.Question) bool { return !question.CoveredBy(then.Questions) })
	// The terms can change without the annotations, if admission refuses writes to the object.
	sameTerms := then.Ends == nil || now.Ends == nil || then.Ends.Key() == now.Ends.Key()
	return !unasked && sameTerms && maps.Equal(then.Before, now.Before)
}
