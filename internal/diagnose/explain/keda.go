package explain

import (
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

func (s *Snapshot) conflict() *Reason {
	if len(s.Rivals) == 0 {
		return nil
	}
	return troubled("a second autoscaler", s.stuck(),
		rules.Code(s.Rivals[0])+" targets the same workload, and Kubernetes stops both from scaling on load")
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
	// The condition dates from KEDA's last poll, and the load may have been read since.
	active := scaler.Is(keda.ConditionActive) && !s.quiet() || slices.ContainsFunc(s.Metrics, scaler.Activates)
	switch {
	case s.Replicas == nil:
		return nil
	case *s.Replicas == 0 && keda.SwitchedOn(scaler.Annotations, keda.PausedScaleOut):
		return &Reason{State: Held, Claim: "Held at 0", Because: "a pause keeps it from scaling out"}
	case *s.Replicas == 0 && (active || scaler.Floor() > 0):
		return &Reason{State: Starting, Label: "starting", Claim: fmt.Sprint("At 0, and about to go to ", max(scaler.Min(), 1)),
			Because: "KEDA starts it at its next poll, within " + scheduler.FormatDuration(scaler.PollsEvery())}
	case *s.Replicas == 0:
		reason := &Reason{State: Scaling, Label: "idle", Claim: "Idle at 0", Because: "no trigger is active, so KEDA has scaled it to zero"}
		if slices.ContainsFunc(s.Metrics, func(m keda.Metric) bool { return m.Value != nil && *m.Value > 0 }) {
			reason.Evidence = []string{"A trigger becomes active only above its activation threshold, and at KEDA's next poll."}
		}
		return reason
	case active || scaler.Floor() > 0 || !scaler.CanGoIdle() || keda.SwitchedOn(scaler.Annotations, keda.PausedScaleIn):
		return nil
	}
	when := "at its next poll"
	if left := scaler.CooldownEnds().Sub(s.Now); left >= time.Second {
		when = "in " + scheduler.FormatDuration(left.Truncate(time.Second)) + ", when its cooldown ends"
		if scaler.Status.LastActiveTime == nil {
			when = strings.Replace(when, "cooldown", "`initialCooldownPeriod`", 1)
		}
	}
	if keda.SwitchedOn(scaler.Annotations, keda.PausedScaleOut) {
		when += ". Its pause then keeps it from starting again"
	}
	return &Reason{
		State: Scaling, Label: "cooling down", Claim: "Cooling down" + s.at(), Because: "no trigger is active, so KEDA scales it to 0 " + when,
	}
}

// quiet is true if every trigger that can keep it from zero reads zero. cpu and memory cannot.
func (s *Snapshot) quiet() bool {
	external := slices.DeleteFunc(slices.Clone(s.Metrics), func(metric keda.Metric) bool { return metric.Resource })
	loud := func(metric keda.Metric) bool { return metric.Value == nil || *metric.Value > 0 }
	return len(external) > 0 && !slices.ContainsFunc(external, loud) && !keda.SwitchedOn(s.Scaler.Annotations, keda.ForceActivation)
}

func (s *Snapshot) jobs() *Reason {
	scaler, jobs := s.Scaler, s.Jobs
	reason := &Reason{State: Scaling, Label: "idle", Claim: "Starts no Jobs", Because: "no trigger is active"}
	if scaler.Is(keda.ConditionActive) {
		reason.Label, reason.Claim, reason.Because = "active", "Starts Jobs", "a trigger is active"
		reason.Evidence = []string{"KEDA does not publish a ScaledJob's metrics, so I cannot tell how many Jobs the load calls for."}
	}
	if scaler.Min() > 0 {
		reason.Label, reason.Claim = "", fmt.Sprint("Keeps at least ", scaler.Min(), " running")
		reason.Because = "with a minimum, KEDA calls it active whatever its triggers say"
	}
	switch {
	case jobs == nil:
	case jobs.Waiting != "":
		reason.State, reason.Label, reason.Quotes = Starting, "some Jobs wait", []string{"Cause: " + jobs.Waiting + "."}
		reason.Claim, reason.Because = fmt.Sprintf("Runs %d of its %d Jobs", jobs.Running, jobs.Unfinished), "the others' Pods cannot start"
	case jobs.Refused != "":
		reason.State, reason.Label, reason.Quotes = Starting, "further Jobs are refused", []string{"Cause: " + jobs.Refused + "."}
		reason.Claim, reason.Because = fmt.Sprintf("Runs %d of at most %d", jobs.Running, scaler.Max()),
			"Kubernetes has refused to create more Jobs"
	case jobs.Absent:
		reason.State, reason.Label, reason.Claim = Unknown, "active, with no Job", "Has no Job, though KEDA calls it active"
		reason.Because = "either its Jobs are deleted as they end, or Kubernetes refuses them"
		reason.Evidence = []string{"Before 2.19, KEDA tells of a refused Job only in its operator's log."}
	case jobs.Running >= int(scaler.Max()) && scaler.Is(keda.ConditionActive):
		reason.State, reason.Claim = Capped, fmt.Sprintf("Runs %d Jobs, and its maximum is %d", jobs.Running, scaler.Max())
	case jobs.Running < jobs.Unfinished:
		reason.State = Starting
		reason.Claim += fmt.Sprintf(", and has %d of at most %d, of which %d run so far", jobs.Unfinished, scaler.Max(), jobs.Running)
	default:
		reason.Claim += fmt.Sprintf(", and runs %d of at most %d", jobs.Running, scaler.Max())
	}
	return reason
}
