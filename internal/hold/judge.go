package hold

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/k8s"
)

// judge is the one function that every change passes, whoever or whatever asks for it. From the set before, the set after and
// a live observation, it lists the consequences that need a yes, and those that are only worth knowing.
func (p *planner) judge(ctx context.Context, wanted intent.Intent, target *api.Target, seen *k8s.Observation, forecast k8s.Forecast) error {
	cluster, scaler, then := p.objects.fleet[target.Object.Cluster], seen.Scaler, target.Effect()
	target.Bounds, target.Questions, target.Caveats = nil, nil, nil
	if !then.Bounds().IsZero() || !scaler.Limit().IsZero() {
		target.Bounds, target.Caveats = boundsOf(scaler.Under(then.Bounds())), limitCaveats(target, scaler)
	}
	if target.Hold.Resumes() && !then.Stops() && !wanted.Batch && !wanted.Kind.Rules().Unattended {
		if outage := p.objects.outage(ctx, target.Object, seen); outage != "" {
			target.Caveats = append(target.Caveats, "When this was asked for: "+outage)
		}
	}
	if forecast.Contested != "" {
		target.Caveats = append(target.Caveats, forecast.Contested)
	}
	if wanted.Kind == intent.Adopt {
		return nil
	}
	target.Questions = aboutOthers(wanted, target)
	if target.Below() && wanted.Kind != intent.OpenWindow || target.Hold == nil && sameHold(target.Before, target.Write) {
		return nil // nothing that KEDA reads changes
	}
	if forecast.Impossible != "" && target.Hold.Pauses() && !target.Below() {
		return &ImpossibleError{forecast.Impossible}
	}
	target.Questions = slices.Concat(target.Questions, aboutCounts(target, seen, forecast),
		quirks(cluster, cluster.Version.Get(ctx), target, seen), limitQuestions(wanted, target, scaler))
	p.checkVolumes(ctx, wanted.Kind, target, seen)
	if forecast.Unprovable {
		target.Caveats = append(target.Caveats,
			"KEDA already reported Paused before this, left over from an earlier pause, so its word proves little here.")
	}
	return p.checkDeployer(ctx, wanted, target, seen)
}

// aboutOthers asks before a change ends or overrides a hold that is not simply its author's.
func aboutOthers(wanted intent.Intent, target *api.Target) (asked []api.Question) {
	ask := func(text string, found api.FoundPause) {
		if wanted.By.User == "" { // a terminal shows the question alone
			text += " It is " + DescribeFound(&found) + "."
		} else if found.Owned() && !found.IsOf(wanted.By) {
			text += " I will tell them."
		}
		if question := (api.Question{Topic: api.TopicOthersPause, Text: text}); !slices.Contains(asked, question) {
			asked = append(asked, question)
		}
	}
	ended := target.Ended()
	if len(ended) > 1 && wanted.Kind == intent.Resume {
		asked = append(asked, api.Question{
			Topic: api.TopicSeveralHolds, Size: len(ended), Text: fmt.Sprintf("It has %d holds. End one of them, or all.", len(ended)),
		})
	}
	for _, found := range ended {
		switch noun := found.Hold.Noun(); {
		case found.IsOf(wanted.By) && !found.Outside:
		case !found.Owned() && (found.Operation == "" || wanted.By.User != "") && found.Overdue(time.Now()) && target.Hold.Resumes():
			// its author has said that it would be over by now
		case !found.Owned() && wanted.By.User != "":
			ask("This ends a "+noun+" that was made outside kedabot, so I cannot tell its owner.", found)
		case found.Outside:
			ask("This ends a "+noun+" that someone has since changed outside kedabot.", found)
		default:
			ask("This ends somebody else's "+noun+".", found)
		}
	}
	for _, found := range target.Overrides() {
		if !found.IsOf(wanted.By) || wanted.By.User == "" {
			ask("This overrides somebody else's "+found.Hold.Noun()+". Theirs stays, and decides again when yours ends.", found)
		}
	}
	return asked
}

// aboutCounts lists the surprises in what would run afterwards.
func aboutCounts(target *api.Target, seen *k8s.Observation, forecast k8s.Forecast) (asked []api.Question) {
	ask := func(topic api.Topic, size int32, text string) {
		asked = append(asked, api.Question{Topic: topic, Size: int(size), Text: text})
	}
	hold, then, running := target.Hold, target.Effect(), ptr.Deref(target.Replicas, 0)
	if hold.Is(api.ModeReplicas) && *hold.Replicas > forecast.Max {
		ask(api.TopicAboveMax, 0, fmt.Sprintf("%d is above its maxReplicaCount of %d. KEDA will run that many all the same.",
			*hold.Replicas, forecast.Max))
	}
	if (hold == nil || seen.Hold.Stops() && !then.Pauses()) && !then.Stops() && running > forecast.Max && !forecast.DropsToZero {
		ask(api.TopicAboveMax, running-forecast.Max,
			fmt.Sprintf("It would drop from %d to its maxReplicaCount of %d at once, whatever the load.", running, forecast.Max))
	}
	switch {
	case hold != nil && seen.Missing != "":
		ask(api.TopicNotReady, 0, "There is nothing to hold: "+seen.Missing)
	case hold.Stops() && wouldStick(seen, hold):
		ask(api.TopicNotReady, 0, "KEDA cannot scale it now. After a resume, it will stay where you hold it until that is fixed. "+
			"Cause: "+target.NotReady)
	case hold.Stops() && !hold.Resumes() && seen.Scaler.Stopped() && target.NotReady != "":
		ask(api.TopicNotReady, 0, "KEDA could not scale it before it was paused, and has not looked since. If that is still so, "+
			"after a resume it will stay where you hold it. The cause was: "+target.NotReady)
	}
	const mayGoIdle = "it may scale to zero, and its cooldown has run out."
	if forecast.DropsToZero {
		ask(api.TopicDropsToZero, running,
			fmt.Sprintf("It would drop from %d straight to zero unless a trigger is active right now: "+mayGoIdle, running))
	}
	if hold.WarmsUp() && *hold.Replicas > 0 && forecast.GoesIdle {
		ask(api.TopicDropsToZero, *hold.Replicas,
			fmt.Sprintf("Once warmed up, it would drop from %d straight to zero unless a trigger is active: "+mayGoIdle, *hold.Replicas))
	}
	if jobs := forecast.DeletesJobs; len(jobs) > 0 {
		ask(api.TopicDeletesJobs, count(jobs), fmt.Sprintf("KEDA will delete %d of its running Jobs for this (%s). "+
			"To keep them, wait for them to finish or set rollout.strategy to gradual.", len(jobs), strings.Join(firstFew(jobs, 3), ", ")))
	} else if !then.Pauses() && target.Object.Kind == keda.ScaledJob && seen.Running.Unknown != "" {
		ask(api.TopicDeletesJobs, 0, "This can delete running Jobs, and I cannot see whether it has any: "+seen.Running.Unknown)
	}
	return asked
}

// wouldStick reports whether KEDA's present complaint would keep the workload at a hold's count after the resume.
func wouldStick(seen *k8s.Observation, hold *api.Hold) bool {
	signs := rules.Signs{Scaler: seen.Scaler, Replicas: cmp.Or(hold.Replicas, seen.Replicas)}
	if seen.HPA != nil {
		signs.HPA = rules.SlimHPA(seen.HPA)
	}
	trouble := signs.Diagnose()
	return seen.NotReady != "" && (trouble == nil || trouble.Rule != rules.TriggerFailing)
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
	if seen.Hold.Pauses() && !target.Effect().Pauses() && scaler.Kind == keda.ScaledJob &&
		!version.Known() && !scaler.KeepsJobs() && len(seen.Running.Jobs) > 0 {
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
	return planned.Batch && (planned.Kind.Rules().Previewed || planned.Kind == intent.Adopt) ||
		slices.ContainsFunc(planned.Targets, func(t api.Target) bool { return len(t.Questions) > 0 })
}

// agreedTo reports whether agreeing to one plan of a target is agreement to a later one.
func agreedTo(then, now api.Target) bool {
	unasked := slices.ContainsFunc(now.Questions, func(question api.Question) bool { return !question.CoveredBy(then.Questions) })
	// The terms can change without the annotations, if admission refuses writes to the object.
	shown := slices.Concat(then.Ended(), then.Stays)
	newTerms := slices.ContainsFunc(slices.Concat(now.Ended(), now.Overrides()), func(found api.FoundPause) bool {
		return slices.ContainsFunc(shown, func(was api.FoundPause) bool { return was.ID() == found.ID() && was.Key() != found.Key() })
	})
	return !unasked && !newTerms && maps.Equal(then.Before, now.Before)
}
