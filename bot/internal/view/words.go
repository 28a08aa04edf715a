package view

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/scheduler"
)

func name(object api.ObjectRef) mrkdwn {
	kinds := map[string]mrkdwn{keda.ScaledJob: "ScaledJob ", keda.KindHPA: "HPA "}
	return kinds[object.Kind] + code(object.Path()) + inCluster(object.Cluster)
}

// holdNoun names a change: "pause at 0", "freeze", "resume".
func holdNoun(kind string, hold *api.Hold) mrkdwn {
	if hold == nil {
		return "resume"
	}
	return sentence(keda.ShapeOf(kind, *hold).Name)
}

// sortOf is "pause", "limit" or "warm-up".
func sortOf(hold *api.Hold) mrkdwn { return sentence(hold.Noun()) }

// heldAs is "paused" or "limited".
func heldAs(hold *api.Hold) mrkdwn {
	if hold.Limits() {
		return "limited"
	}
	return "paused"
}

func heldIcon(hold *api.Hold) mrkdwn { return sentence(keda.ShapeOf(keda.ScaledObject, *hold).Sign) }

// changeOf is "freeze of `payments/checkout`". A limit's bounds come last, where they cannot be read as part of the name.
func changeOf(kind string, hold *api.Hold, subject mrkdwn) mrkdwn {
	if hold.Limits() {
		return format("limit of %s to %s", subject, limitWords(hold.Limit))
	}
	return format("%s of %s", holdNoun(kind, hold), subject)
}

// holdState says what annotations ask for, without claiming that it has been observed.
func holdState(kind string, hold api.Hold) mrkdwn { return sentence(keda.ShapeOf(kind, hold).State) }

// observed says what was seen to be so. It is only for a hold that has been confirmed.
func observed(kind string, hold api.Hold, replicas *int32) mrkdwn {
	count := number(ptr.Deref(replicas, 0))
	switch {
	case hold.WarmUp:
		return format("is *at %s*, and about to be handed back", count)
	case kind == keda.ScaledJob && hold.Stops():
		return "is *paused*: it starts no new Jobs"
	case hold.Mode == api.ModeScaleIn:
		return format("*will not scale in*: it is at %s, and can still grow", count)
	case hold.Mode == api.ModeScaleOut:
		return format("*will not scale out*: it is at %s, and can still shrink", count)
	case hold.Stops():
		return format("is *holding at %s*", count)
	}
	return format("is *%s*", holdState(kind, hold))
}

func untilPhrase(until *metav1.Time) mrkdwn {
	if until == nil {
		return "with no end and no reminder"
	}
	return "until " + moment(until.Time)
}

func thenResumes(auto api.AutoResume) mrkdwn {
	if auto == "" {
		return ""
	}
	if auto == api.AutoResumeBack {
		return ", then *any pause decides again*"
	}
	return ", then *auto-resume*"
}

// lasting words the length of a pause, whether or not it has started.
func lasting(op *api.Operation) mrkdwn {
	words := untilPhrase(op.FirstTerms(&api.Target{}).Until)
	if op.Spec.For != nil {
		words = "for " + sentence(scheduler.FormatDuration(op.Spec.For.Duration))
		if op.Status.StartedAt != nil {
			words += ", " + untilPhrase(op.FirstTerms(&api.Target{}).Until)
		}
	}
	return words + thenResumes(op.Spec.AutoResume)
}

// ownership says whose a pause is.
func ownership(found *api.FoundPause) mrkdwn {
	outside := "outside kedabot" + byManager(found.Manager)
	if !found.Owned() && found.Until != nil {
		return "outside Slack by " + termsWords(found.Terms)
	}
	if !found.Owned() && found.Since != nil {
		return outside + ", since " + moment(found.Since.Time)
	}
	if !found.Owned() {
		return outside
	}
	owned := "by " + termsWords(found.Terms)
	if found.Window != "" {
		owned = format("by the window %s %s", code(found.Window), untilPhrase(found.Until))
	}
	if found.Outside {
		return owned + ", then changed " + outside
	}
	return owned
}

func stillRunning[N int | int32](pods, jobs N) mrkdwn {
	var parts []mrkdwn
	if jobs > 0 {
		parts = append(parts, plural(jobs, "Job"))
	}
	if pods > 0 {
		parts = append(parts, plural(pods, "Pod"))
	}
	return join(" and ", parts...) + " still running"
}

func noneLeft(kind string) mrkdwn {
	if kind == keda.ScaledJob {
		return "No Jobs or Pods left"
	}
	return "No Pods left"
}

// termsWords is "@owner until 18:00".
func termsWords(terms api.Terms) mrkdwn {
	return format("%s %s%s", who(terms.Owner), untilPhrase(terms.Until), thenResumes(terms.AutoResume))
}

// subjectOf is "`payments/checkout`", or "12 autoscalers".
func subjectOf(objects []api.ObjectRef) mrkdwn {
	if len(objects) == 1 {
		return name(objects[0])
	}
	return plural(len(objects), "autoscaler")
}
