package rules

import (
	"slices"
	"strings"
	"time"

	"github.com/kedabot/kedabot/internal/keda"
)

// The checks here read how the autoscaling of a running workload goes.

// lacksLoad reports whether its HPA cannot get a metric from KEDA.
func (s *Snapshot) lacksLoad() bool {
	return !s.Scaler.Stopped() && s.ownHPA().LacksExternalMetrics()
}

// NeedsFailure reports whether it is worth reading KEDA's Events for a trigger's error.
func (s *Snapshot) NeedsFailure() bool {
	return !s.Scaler.Stopped() && s.Outage == "" && (s.Scaler.TriggerFails() || s.Scaler.Is(keda.ConditionFallback) || s.lacksLoad())
}

// NeedsStuckAt is when it becomes worth reading the Pods for why they are not ready, or the zero time.
func (s *Snapshot) NeedsStuckAt() time.Time {
	if s.ShortSince.IsZero() {
		return time.Time{}
	}
	return s.ShortSince.Add(s.SlowStart)
}

// Ages reports whether a finding can go stale with no watch event, because it quotes a number or depends on elapsed time.
func (f Finding) Ages() bool { return f.Rule == atMaxRule || f.Rule == flappingRule }

func operatorDown(s *Snapshot) []Finding {
	if s.Outage != OperatorDown {
		return nil
	}
	finding := problem("KEDA's operator does not answer. It reads the triggers, so nothing scales on them or starts from zero, " +
		"and no pause or resume takes effect.").fix("Look at its Pods: kubectl get pods -A -l app=keda-operator")
	finding.Group = string(OperatorDown)
	return []Finding{finding}
}

func adapterDown(s *Snapshot) []Finding {
	if s.Outage != AdapterDown {
		return nil
	}
	finding := problem("KEDA's metrics adapter does not answer, so the HPAs get no metrics from it, and the counts no longer " +
		"follow those triggers. KEDA itself may still call every object ready.").
		fix("Find its Service, and look at the Pods behind that: kubectl describe apiservice v1beta1.external.metrics.k8s.io")
	finding.Group = string(AdapterDown)
	return []Finding{finding}
}

func untouched(s *Snapshot) []Finding {
	if !s.Scaler.Untouched() {
		return nil
	}
	finding := problem("KEDA has never written its status, so nothing scales it.").
		fix("Check that KEDA's operator runs, and that its WATCH_NAMESPACE includes the namespace.")
	finding.Group = untouchedRule
	return []Finding{finding}
}

// fromSource describes a trigger's error. All the objects that get it from one source share a message.
func (s *Snapshot) fromSource(effect string) []Finding {
	subject := "A trigger's metric source"
	if sources := s.Scaler.Sources(s.ownHPA().Failing()); sources != "" {
		subject = "The metric source " + sources
	}
	if s.Failure == "" {
		return []Finding{problem("%s is failing, so %s.", subject, effect).fix("%s", s.Scaler.SeeWhole())}
	}
	cause := s.Scaler.Cause(s.Failure)
	finding := problem("%s is failing, so %s. Cause: %s.", subject, effect, cause).
		fix("Mend that source, or the trigger that reads it. %s", s.Scaler.SeeWhole())
	// A host that comes from a Secret is only in the error.
	finding.Group = s.groupOf(subject, cause+" "+s.Failure.Peer().Digest())
	return []Finding{finding}
}

func triggerFailing(s *Snapshot) []Finding {
	hpa := s.ownHPA()
	others := len(s.Scaler.Spec.Triggers) > 1
	if !others || !s.Scaler.TriggerFails() && (s.Failure == "" || !hpa.LacksExternalMetrics()) {
		return nil
	}
	if s.Scaler.Kind == keda.ScaledJob {
		return s.fromSource("it starts Jobs only for its other triggers")
	}
	return s.fromSource("it cannot scale in, and only its other triggers can scale it out")
}

func metricsMissing(s *Snapshot) []Finding {
	hpa := s.ownHPA()
	switch {
	case !hpa.LacksMetrics() && len(hpa.Failing()) == 0:
		return nil
	case hpa.LacksExternalMetrics() && s.Failure != "":
		return s.fromSource("it stays at its present count")
	case !hpa.Stopped():
		return []Finding{problem("Its HPA cannot get the metric %s, so it cannot scale in.", s.Scaler.NameOf(hpa.Failing()[0])).
			fix("%s", s.Scaler.SeeWholeOfHPA())}
	}
	cause := s.Scaler.Cause(hpa.Fault.Message)
	finding := problem("Its HPA cannot get its metrics, so the count does not follow the load. Cause: %s.", cause).
		fix("%s", s.Scaler.SeeWholeOfHPA())
	if !hpa.LacksExternalMetrics() {
		finding = finding.fix("Check that metrics-server runs and sees its Pods: kubectl top pods -A\n%s", finding.Fix)
		finding.Group = s.groupOf("metrics-server", cause)
	}
	return []Finding{finding}
}

func cannotScale(s *Snapshot) []Finding {
	hpa := s.ownHPA()
	if !hpa.Stopped() || hpa.LacksMetrics() {
		return nil
	}
	return []Finding{problem("Its HPA has stopped scaling it (%s). Cause: %s.", hpa.Fault.Reason, s.Scaler.Cause(hpa.Fault.Message)).
		fix("%s", s.Scaler.SeeWholeOfHPA())}
}

func podsStuck(s *Snapshot) []Finding {
	if s.Stuck == "" {
		return nil
	}
	return []Finding{problem("%d wanted, %d ready: %s", s.Workload.Count.Replicas, s.Workload.Ready, s.Stuck).
		fix("More replicas will not help until that is mended. See: kubectl -n %s describe %s %s",
			s.Scaler.Namespace, strings.ToLower(s.Scaler.Target().Kind), s.Scaler.Target().Name)}
}

const (
	flapWithin = 30 * time.Minute
	// flapTurns is three rounds of up and down, which the default stabilization of five minutes just allows.
	flapTurns = 6
)

// Flaps reports whether a count keeps changing direction, each time by at least 2 replicas and 25%.
func Flaps(steps []Step, now time.Time) bool {
	steps = slices.DeleteFunc(slices.Clone(steps), func(step Step) bool { return now.Sub(step.At) > flapWithin })
	if len(steps) <= flapTurns {
		return false
	}
	swings, rising, extreme := 0, false, steps[0].From
	for _, step := range steps {
		low, high := min(extreme, step.To), max(extreme, step.To)
		switch up := step.To > extreme; {
		case swings > 0 && up == rising:
			extreme = step.To
		case high-low >= max(2, high/4):
			swings, rising, extreme = swings+1, up, step.To
		}
	}
	return swings > flapTurns
}

func flapping(s *Snapshot) []Finding {
	if !Flaps(s.Steps, s.Now) {
		return nil
	}
	return []Finding{problem("Its count has turned round at least %d times in half an hour, so Pods are stopped just before they "+
		"are needed again.", flapTurns).
		fix("Raise advanced.horizontalPodAutoscalerConfig.behavior.scaleDown.stabilizationWindowSeconds, or smooth the metric.")}
}

func forcedActive(s *Snapshot) []Finding {
	if !keda.SwitchedOn(s.Scaler.Annotations, keda.ForceActivation) || s.Scaler.Floor() > 0 || !s.Version.ForcesActivation() {
		return nil
	}
	return []Finding{problem("The annotation %s is set, so it never scales to zero, however idle it is.", keda.ForceActivation).
		fix("If that is no longer needed: kubectl -n %s annotate scaledobject %s %s-", s.Scaler.Namespace, s.Scaler.Name, keda.ForceActivation)}
}
