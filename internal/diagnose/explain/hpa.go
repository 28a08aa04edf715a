package explain

import (
	"cmp"
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
)

// The steps here are the HPA's. Each returns nil if it does not decide the count.

func (s *Snapshot) stopped() *Reason {
	unknown := func(label, because string) *Reason {
		return &Reason{Label: label, Claim: "I cannot tell whether it scales", Because: because}
	}
	faulty := func(label, because string) *Reason {
		return s.causedBy(troubled(label, s.stuck(), because), s.HPA.Fault.Message, "", s.Scaler.SeeWholeOfHPA())
	}
	switch hpa := s.HPA; {
	case s.HPAUnknown:
		return unknown("its HPA cannot be read", "I cannot read its HPA")
	case hpa == nil:
		return troubled("no HPA", s.stuck(), "KEDA has not created its HPA")
	case !hpa.Reported:
		return unknown("no word from its HPA", "its HPA has not reported yet")
	case hpa.LacksMetrics():
		return faulty("its HPA gets no metrics", "its HPA cannot get its metrics")
	case hpa.Stopped():
		return faulty("its HPA has stopped", "its HPA cannot scale it")
	case len(hpa.Failing()) > 0:
		return troubled("a metric is missing", "Cannot scale in", "its HPA cannot get "+code(s.Scaler.NameOf(hpa.Failing()[0])))
	}
	return nil
}

func (s *Snapshot) podsStuck() *Reason {
	if !s.Short() || s.Pods.Stuck == "" {
		return nil
	}
	return troubled("Pods cannot start", fmt.Sprintf("%d wanted, %d ready", *s.Replicas, s.Pods.Ready), "its Pods cannot start", s.Pods.Stuck)
}

// scaling explains an HPA that works. The load may have been read a moment after the HPA last read it, so the
// HPA's limit is given as the reason only where the load agrees with it.
func (s *Snapshot) scaling() *Reason {
	hpa := s.HPA
	replicas := ptr.Deref(s.Replicas, hpa.Desired)
	loudest, known := s.Loudest()
	if !known {
		if hpa.Limit == rules.AtMaximum && hpa.Min < hpa.Max {
			return &Reason{State: Capped, Label: "at its maximum", Claim: "Wants more, " + s.capWords(), Since: s.LimitedSince}
		}
		return &Reason{State: Scaling, Claim: fmt.Sprint("Autoscaling, at ", replicas)}
	}
	wanted := loudest.CallsFor(s.ready())
	reason := &Reason{State: Scaling, Because: s.reading(loudest)}
	switch {
	case wanted == replicas:
		reason.Claim = fmt.Sprintf("At %d, which is what the load calls for", replicas)
	case s.tolerated(loudest, replicas):
		reason.Claim = fmt.Sprintf("At %d, since the load is within its tolerance", replicas)
	case wanted > hpa.Max && replicas >= hpa.Max:
		reason.Claim = fmt.Sprintf("Wants %d, %s", wanted, s.capWords())
		if !s.Scaler.Capped() {
			reason.Raise = wanted
		}
		if hpa.Min < hpa.Max {
			reason.State, reason.Label = Capped, "at its maximum"
		}
		if hpa.Limit == rules.AtMaximum {
			reason.Since = s.LimitedSince
		}
	case wanted < hpa.Min && replicas <= hpa.Min:
		reason.Claim = fmt.Sprintf("Wants %d, kept at %d by %s", wanted, hpa.Min, s.floorWords())
	default:
		reason.Claim = fmt.Sprintf("Wants %d, at %d %s", wanted, replicas, s.delay(wanted > replicas))
	}
	return reason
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

// delay says why the workload has not scaled out, or in, yet.
func (s *Snapshot) delay(out bool) string {
	behavior := s.Scaler.Spec.Advanced.HPA.Behavior
	disabledIn, disabledOut := keda.Disabled(behavior)
	direction, pause, disabled, rate, stabilized := "in", keda.PausedScaleIn, disabledIn, rules.InRate, rules.InStabilized
	if out {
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
	}
	return "until the HPA's next look"
}
