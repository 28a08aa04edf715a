package explain

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
)

// The steps here are the HPA's. Each returns nil if it does not decide the count.

// switchedOff is for a plain HPA, which has no KEDA to start its workload.
func (s *Snapshot) switchedOff() *Reason {
	if ptr.Deref(s.Replicas, 1) > 0 || s.Scaler.Min() == 0 {
		return nil
	}
	return &Reason{State: Held, Claim: "Stays at 0", Because: "something has scaled it to zero, and an HPA does nothing there"}
}

func (s *Snapshot) unreported() *Reason {
	unknown := func(label, because string) *Reason {
		return &Reason{Label: label, Claim: "I cannot tell whether it scales", Because: because}
	}
	switch {
	case s.HPAUnknown:
		return unknown("its HPA cannot be read", "I cannot read its HPA")
	case s.HPA == nil:
		return troubled("no HPA", s.stuck(), "KEDA has not created its HPA")
	case !s.HPA.Reported:
		return unknown("no word from its HPA", "its HPA has not reported yet")
	}
	return nil
}

func (s *Snapshot) podsStuck() *Reason {
	if !s.Short() || s.Pods.Stuck == "" {
		return nil
	}
	return troubled("Pods cannot start", fmt.Sprintf("%d wanted, %d ready", *s.Replicas, s.Pods.Ready), "its Pods cannot start", s.Pods.Stuck)
}

// scaling explains an HPA that works. What the HPA has decided is the truth, and arithmetic only explains it.
func (s *Snapshot) scaling() *Reason {
	hpa, replicas := s.HPA, s.count()
	loudest, known := s.decider()
	if !known {
		if hpa.Limit == rules.AtMaximum && hpa.Min < hpa.Max {
			return &Reason{State: Capped, Label: "at its maximum", Claim: "Wants more, " + s.capWords(), Since: s.LimitedSince}
		}
		return &Reason{State: Scaling, Claim: fmt.Sprint("Autoscaling, at ", replicas)}
	}
	if reason := s.waitsForPods(loudest); reason != nil {
		return reason
	}
	wanted, proposal := loudest.CallsFor(s.measured()), s.proposal(s.Metrics)
	reason := &Reason{State: Scaling, Because: s.reading(loudest)}
	switch {
	case wanted > hpa.Max && replicas == hpa.Max && proposal > replicas:
		reason.Claim = fmt.Sprintf("Wants %d, %s", wanted, s.capWords())
		if !s.Scaler.Capped() && s.Scaler.Kind == keda.ScaledObject {
			reason.Raise = wanted
		}
		if hpa.Min < hpa.Max {
			reason.State, reason.Label = Capped, "at its maximum"
		}
		if hpa.Limit == rules.AtMaximum {
			reason.Since = s.LimitedSince
		}
	case replicas < hpa.Min || replicas > hpa.Max:
		reason.Claim = fmt.Sprintf("At %d, outside its bounds of %d to %d, until the HPA's next look", replicas, hpa.Min, hpa.Max)
	case hpa.Current > 0 && hpa.Current != replicas && slices.ContainsFunc(s.Metrics, func(m keda.Metric) bool { return !m.IsTotal() }):
		reason.Claim = fmt.Sprintf("Has just gone from %d to %d", hpa.Current, replicas)
		reason.Because = "when its HPA last looked, " + reason.Because
	case wanted == replicas:
		reason.Claim = fmt.Sprintf("At %d, which is what the load calls for", replicas)
		if s.Scaler.MayBeCapped(loudest) {
			reason.Claim = fmt.Sprintf("At %d, which may be all that its partitions allow", replicas)
		}
	case proposal == replicas:
		reason.Claim = fmt.Sprintf("At %d, since the load is within its tolerance", replicas)
	case wanted < hpa.Min && replicas == hpa.Min:
		reason.Claim = fmt.Sprintf("Wants %d, kept at %d by %s", wanted, hpa.Min, s.floorWords())
	case s.delay(wanted > replicas) != "":
		reason.Claim = fmt.Sprintf("Wants %d, at %d %s", wanted, replicas, s.delay(wanted > replicas))
	default:
		reason.State, reason.Claim = Unknown, fmt.Sprintf("At %d, where its HPA keeps it, and I cannot tell why", replicas)
		reason.Because += fmt.Sprintf(", which by my arithmetic calls for %d", wanted)
		reason.Evidence = []string{"The HPA goes easy on Pods that have just started or have no metrics, and the cluster's tolerance may differ."}
	}
	return reason
}

// decider is the known metric that proposes most. One that is within its tolerance proposes the present count.
func (s *Snapshot) decider() (keda.Metric, bool) {
	known := slices.DeleteFunc(slices.Clone(s.Metrics), func(metric keda.Metric) bool { return !metric.Known() })
	most := s.proposal(known)
	return keda.Loudest(slices.DeleteFunc(known, func(metric keda.Metric) bool { return s.proposal([]keda.Metric{metric}) < most }),
		s.measured())
}

// count is the workload's, or else the one that its HPA has asked for.
func (s *Snapshot) count() int32 {
	if s.Replicas == nil && s.HPA != nil {
		return s.HPA.Desired
	}
	return ptr.Deref(s.Replicas, 0)
}

// measured is the number of Pods that the HPA's averages are of.
func (s *Snapshot) measured() int32 {
	pods := s.count()
	if s.HPA != nil && s.HPA.Current > 0 {
		pods = s.HPA.Current
	}
	if s.Pods != nil {
		pods = min(pods, s.Pods.Ready)
	}
	return pods
}

// waitsForPods is for a metric that the HPA weighs by the ready Pods, while some are not. No count follows from such a metric,
// since the HPA treats those Pods differently by their age.
func (s *Snapshot) waitsForPods(loudest keda.Metric) *Reason {
	if !s.Short() {
		return nil
	}
	up, _ := s.HPA.Tolerance.Or(s.Tolerance)
	over := slices.IndexFunc(s.Metrics, func(m keda.Metric) bool {
		// Only cpu and memory keep the count where the ready Pods alone would call for fewer.
		return m.Known() && !m.IsTotal() && *m.Value > m.Target*(1+up) && (m.Resource || m.CallsFor(s.measured()) >= s.count())
	})
	reason := &Reason{State: Starting, Claim: fmt.Sprintf("At %d, with only %d ready", s.count(), s.Pods.Ready), Because: s.reading(loudest)}
	switch moves := s.HPA.Current != s.count() || s.HPA.Desired != s.count(); {
	case loudest.IsTotal() && (over < 0 || s.proposal([]keda.Metric{loudest}) > s.count()), s.HPA.Limit == rules.AtMaximum && !moves &&
		s.proposal(s.Metrics) > s.count():
		return nil
	case over >= 0 && !moves && s.count() < s.HPA.Max &&
		!slices.Contains([]rules.Limit{rules.OutRate, rules.OutStabilized, rules.InRate, rules.InStabilized}, s.HPA.Limit):
		reason.Claim = fmt.Sprintf("Held back at %d by Pods that are not ready (%d of %d are)", s.count(), s.Pods.Ready, s.count())
		reason.Because = s.reading(s.Metrics[over]) + ", but the HPA counts the unready Pods as idle"
	}
	return reason
}

// proposal is the count that the HPA would work out from some metrics, before its bounds and its pace.
// With none known, it is the present one.
func (s *Snapshot) proposal(metrics []keda.Metric) int32 {
	var proposals []int32
	for _, metric := range metrics {
		switch {
		case !metric.Known(), s.tolerated(metric, s.count()):
			proposals = append(proposals, s.count())
		default:
			proposals = append(proposals, metric.CallsFor(s.measured()))
		}
	}
	if len(proposals) == 0 {
		return s.count()
	}
	return slices.Max(proposals)
}

func (s *Snapshot) capWords() string {
	if s.Scaler.Limit().Max != nil {
		return fmt.Sprintf("capped at %d by a limit", s.HPA.Max)
	}
	return fmt.Sprint("capped at ", s.HPA.Max)
}

func (s *Snapshot) floorWords() string {
	switch {
	case s.Scaler.Min() > 0 && s.Scaler.Limit().Min != nil:
		return "a limit"
	case s.Scaler.Min() > 0:
		return "its minimum"
	case keda.SwitchedOn(s.Scaler.Annotations, keda.ForceActivation):
		return "the annotation `force-activation`"
	case keda.SwitchedOn(s.Scaler.Annotations, keda.PausedScaleIn):
		return "a pause"
	}
	return "KEDA, until no trigger is active"
}

func (s *Snapshot) tolerated(metric keda.Metric, replicas int32) bool {
	up, down := s.HPA.Tolerance.Or(s.Tolerance)
	ratio := *metric.Value / metric.Target
	if metric.IsTotal() {
		ratio /= float64(replicas)
	}
	return 1-down <= ratio && ratio <= 1+up
}

// delay says why the workload has not scaled out, or in, yet. It is empty if the HPA has seen such a load, and nothing explains why
// it stays.
func (s *Snapshot) delay(out bool) string {
	behavior := s.Scaler.Spec.Advanced.HPA.Behavior
	disabledIn, disabledOut := keda.Disabled(behavior)
	direction, pause, disabled, rate, stabilized := "in", keda.PausedScaleIn, disabledIn, rules.InRate, rules.InStabilized
	sign := -1
	if out {
		sign = 1
		direction, pause, disabled, rate, stabilized = "out", keda.PausedScaleOut, disabledOut, rules.OutRate, rules.OutStabilized
	}
	switch {
	case keda.SwitchedOn(s.Scaler.Annotations, pause):
		return "because a pause keeps it from scaling " + direction
	case disabled:
		return "because its `behavior` forbids scaling " + direction
	case s.HPA.Limit == stabilized:
		return "until that has lasted for " + cmp.Or(window(behavior, out), "the cluster's stabilization window, 5m by default")
	case s.HPA.Limit == rate:
		return "and scaling " + direction + " as fast as its policies allow"
	case s.HPA.Current == s.count() && s.HPA.Desired == s.count() && cmp.Compare(s.proposal(s.Seen), s.count()) == sign:
		return ""
	}
	return "until the HPA's next look"
}
