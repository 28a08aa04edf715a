package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/scheduler"
)

// The steps here are KEDA's, which come before the HPA's. Each returns nil if it does not decide the count.

func (s *Snapshot) missing() *Reason {
	if s.Missing == "" {
		return nil
	}
	return troubled("its workload is missing", "Has nothing to scale", "its workload does not exist", s.Missing)
}

func (s *Snapshot) paused() *Reason {
	switch {
	case len(s.Unconfirmed) > 0 && s.Scaler.Paused():
		return troubled("pause not confirmed", "Should be paused, but that is not confirmed", "", s.Unconfirmed...)
	case !s.Scaler.Stopped():
		return nil
	case s.Scaler.Kind == keda.ScaledJob:
		return &Reason{State: Held, Claim: "Paused", Because: "it starts no new Jobs"}
	}
	reason := &Reason{State: Held, Claim: "Held" + s.at() + " by a pause", Evidence: []string{
		"KEDA measures nothing during such a pause, so its load is not known. A freeze with --only scale-in, or a limit, keeps it measured.",
	}}
	if s.Short() && s.Pods.Stuck != "" {
		reason.State, reason.Label, reason.Quotes = Troubled, "Pods cannot start", []string{s.Pods.Stuck}
		reason.Claim = fmt.Sprintf("Paused%s, but only %d ready", s.at(), s.Pods.Ready)
		reason.Because = "its Pods cannot start"
	}
	return reason
}

func (s *Snapshot) stuck() string { return "Stuck" + s.at() }

func (s *Snapshot) kedaInactive() *Reason {
	switch {
	case s.Outage == rules.OperatorDown:
		return troubled("KEDA's operator is down", s.stuck(), "KEDA's operator does not answer, so nothing reads its triggers")
	case s.Outage == rules.AdapterDown:
		return troubled("KEDA's metrics adapter is down", s.stuck(), "KEDA's metrics adapter does not answer, so its HPA gets no metrics")
	case s.Scaler.Untouched():
		return troubled("KEDA has not taken it up", "Not autoscaled", "KEDA has never written its status")
	}
	return nil
}

func (s *Snapshot) conflict() *Reason {
	if len(s.Rivals) == 0 {
		return nil
	}
	return troubled("a second autoscaler", s.stuck(),
		code(s.Rivals[0])+" targets the same workload, and Kubernetes stops both from scaling on load")
}

func (s *Snapshot) failing() *Reason {
	scaler := s.Scaler
	var names []string
	for _, metric := range s.HPA.Failing() {
		names = append(names, code(scaler.NameOf(metric)))
	}
	if len(names) == 0 && len(scaler.Spec.Triggers) == 1 {
		names = []string{code(cmp.Or(scaler.Spec.Triggers[0].Name, scaler.Spec.Triggers[0].Type))}
	}
	cause := "the metric source of " + cmp.Or(strings.Join(names, " and "), "one of its triggers") + " is failing"
	several := len(scaler.Spec.Triggers) > 1 && len(names) < len(scaler.Spec.Triggers)
	failed := func(label, claim, because string) *Reason {
		return s.causedBy(troubled(label, claim, because), s.Failure, scaler.Sources(s.HPA.Failing()), scaler.SeeWhole())
	}
	switch {
	case scaler.Is(keda.ConditionFallback):
		reason := failed("on its fallback", "On its fallback"+s.at()+", and not on the real load", cause)
		if s.Failure == "" {
			reason.Evidence = []string{"I cannot see the error: KEDA may write no Event while it falls back. Its operator's log has it."}
		}
		return reason
	case !scaler.TriggerFails() && scaler.NotReady() != "":
		return s.causedBy(troubled("not ready", s.stuck(), "KEDA cannot run it"), scaler.Condition(keda.ConditionReady).Message, "",
			scaler.SeeWhole())
	case !scaler.TriggerFails() && (s.Failure == "" || !s.HPA.LacksExternalMetrics()):
		return nil
	case several && scaler.Kind == keda.ScaledJob:
		return failed("a trigger fails", "Starts Jobs only for its other triggers", cause)
	case several:
		return failed("a trigger fails", "Cannot scale in"+strings.Replace(s.at(), "at", "from", 1), cause)
	}
	return failed("its metric source is failing", s.stuck(), cause+", and it stays there until that recovers")
}

// limitUnconfirmed is for a limit that has not reached the HPA.
func (s *Snapshot) limitUnconfirmed() *Reason {
	if s.Scaler.Limit().IsZero() || s.HPA == nil || s.HPA.Min == max(s.Scaler.Min(), 1) && s.HPA.Max == s.Scaler.Max() {
		return nil
	}
	return troubled("limit not confirmed", "Should be limited, but that is not confirmed",
		fmt.Sprintf("its HPA still scales between %d and %d", s.HPA.Min, s.HPA.Max))
}

// idle covers what KEDA does by itself, between zero and the minimum.
func (s *Snapshot) idle() *Reason {
	scaler := s.Scaler
	active := scaler.Is(keda.ConditionActive)
	switch {
	case s.Replicas == nil:
		return nil
	case *s.Replicas == 0 && keda.SwitchedOn(scaler.Annotations, keda.PausedScaleOut):
		return &Reason{State: Held, Claim: "Held at 0", Because: "a pause keeps it from scaling out"}
	case *s.Replicas == 0 && (active && !s.quiet() || scaler.Floor() > 0):
		return &Reason{State: Starting, Label: "starting", Claim: fmt.Sprint("At 0, and about to go to ", max(scaler.Min(), 1)),
			Because: "KEDA starts it at its next poll, within " + scheduler.FormatDuration(scaler.PollsEvery())}
	case *s.Replicas == 0:
		reason := &Reason{State: Scaling, Label: "idle", Claim: "Idle at 0", Because: "no trigger is active, so KEDA has scaled it to zero"}
		if slices.ContainsFunc(s.Metrics, func(m keda.Metric) bool { return m.Value != nil && *m.Value > 0 }) {
			reason.Evidence = []string{"A trigger becomes active only above its activation threshold, and at KEDA's next poll."}
		}
		return reason
	case active || scaler.Floor() > 0 || !scaler.CanGoIdle() || s.HPA.Stopped() || keda.SwitchedOn(scaler.Annotations, keda.PausedScaleIn):
		return nil
	}
	when := "at its next poll"
	if left := scaler.CooldownEnds().Sub(s.Now); left >= time.Second {
		when = "in " + scheduler.FormatDuration(left.Truncate(time.Second)) + ", when its cooldown ends"
	}
	return &Reason{
		State: Scaling, Label: "cooling down", Claim: "Cooling down" + s.at(), Because: "no trigger is active, so KEDA scales it to 0 " + when,
	}
}

// quiet is true if every metric reads zero. The Active condition can be older than that, after a pause.
func (s *Snapshot) quiet() bool {
	loud := func(metric keda.Metric) bool { return metric.Value == nil || *metric.Value > 0 }
	return len(s.Metrics) > 0 && !slices.ContainsFunc(s.Metrics, loud) && !keda.SwitchedOn(s.Scaler.Annotations, keda.ForceActivation)
}

func (s *Snapshot) jobs() *Reason {
	reason := &Reason{State: Scaling, Label: "idle", Claim: "Starts no Jobs", Because: "no trigger is active"}
	if s.Scaler.Is(keda.ConditionActive) {
		reason.Label, reason.Claim, reason.Because = "active", "Starts Jobs", "a trigger is active"
		reason.Evidence = []string{"KEDA does not publish a ScaledJob's metrics, so I cannot tell how many Jobs the load calls for."}
	}
	if s.Jobs == nil {
		return reason
	}
	reason.Claim += fmt.Sprintf(", and runs %d of at most %d", *s.Jobs, s.Scaler.Max())
	if *s.Jobs >= int(s.Scaler.Max()) && s.Scaler.Is(keda.ConditionActive) {
		reason.State, reason.Claim = Capped, fmt.Sprintf("Runs %d Jobs, and its maximum is %d", *s.Jobs, s.Scaler.Max())
	}
	return reason
}
