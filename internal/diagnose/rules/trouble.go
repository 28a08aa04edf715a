package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/keda"
)

// Outage is a part of the cluster's autoscaling that is down.
type Outage string

// The outages. The zero value is none that is known.
const (
	AdapterDown  Outage = "adapter-down"
	OperatorDown Outage = "operator-down"
	// ForeignAdapter means that another adapter than KEDA's serves the external metrics API. A cluster can have only one.
	ForeignAdapter    Outage = "foreign-adapter"
	MetricsServerDown Outage = "metrics-server-down"
)

// Causes are what takes a request of its own to learn.
type Causes struct {
	Outage Outage
	// Failure is the latest error of a trigger in KEDA's Events. If FailureIsFirst, later ones were only counted.
	Failure        keda.RawText
	FailureIsFirst bool
	// Jobs is nil for a ScaledObject, and if they are not known.
	Jobs *keda.Jobs
}

// Signs are all that Diagnose goes by.
type Signs struct {
	Scaler *keda.Scaler
	// HPA is its own. It and Replicas may be nil.
	HPA      *HPA
	Replicas *int32
	Causes
}

// Trouble is why an autoscaler does not follow its load.
type Trouble struct {
	// Rule is the one that reports it, as Finding.
	Rule    string
	Finding Finding
	// Label is a few words for a list. Claim and Because make one sentence, which may set names off in backticks.
	Label, Claim, Because string
	// Detail is plain text, and may be empty. Error is what it sums up, if anything.
	Detail string
	Error  keda.RawText
}

// Diagnose is the one verdict that why, status, list, check and the alerts share. It is nil if nothing is wrong, and under a full pause,
// when KEDA and the HPA report nothing. Causes come before their symptoms.
func (s Signs) Diagnose() *Trouble {
	if s.Scaler.Stopped() {
		return nil
	}
	if s.Scaler.Kind != keda.KindHPA {
		if trouble := cmp.Or(s.kedaTrouble(), s.sourceTrouble(), s.objectTrouble(), s.jobTrouble()); trouble != nil {
			return trouble
		}
	}
	return s.hpaTrouble()
}

// NeedsFailure reports whether it is worth reading KEDA's Events for a trigger's error.
func (s Signs) NeedsFailure() bool {
	return !s.Scaler.Stopped() && s.Scaler.Kind != keda.KindHPA && s.kedaTrouble() == nil &&
		(s.Scaler.TriggerFails() || s.Scaler.Is(keda.ConditionFallback) || s.HPA.LacksExternalMetrics())
}

// Signs picks them out.
func (s *Snapshot) Signs() Signs {
	signs := Signs{Scaler: s.Scaler, HPA: s.ownHPA(), Causes: s.Causes}
	if s.Workload != nil {
		signs.Replicas = &s.Workload.Count.Replicas
	}
	return signs
}

// diagnosed is the check of a rule that reports one kind of Trouble.
func diagnosed(rule string) func(*Snapshot) []Finding {
	return func(s *Snapshot) []Finding {
		if trouble := s.Signs().Diagnose(); trouble != nil && trouble.Rule == rule {
			return []Finding{trouble.Finding}
		}
		return nil
	}
}

func (f Finding) in(group string) Finding {
	f.Group = group
	return f
}

func (s Signs) kedaTrouble() *Trouble {
	const seeAPI = "kubectl describe apiservice v1beta1.external.metrics.k8s.io"
	switch {
	case s.Outage == OperatorDown:
		return &Trouble{
			Rule: string(OperatorDown), Label: "KEDA's operator is down", Claim: s.claim(s.withoutTriggers(true), false),
			Because: "KEDA's operator does not answer, so nothing reads its triggers",
			Finding: problem("KEDA's operator does not answer. It reads the triggers, so nothing scales on them or starts from zero, " +
				"and no pause or resume takes effect.").fix("Look at its Pods: kubectl get pods -A -l app=keda-operator").in(string(OperatorDown)),
		}
	case s.Outage == AdapterDown:
		return &Trouble{
			Rule: string(AdapterDown), Label: "KEDA's metrics adapter is down", Claim: s.claim(s.withoutAdapter(), true),
			Because: "KEDA's metrics adapter does not answer, so its HPA gets no metrics from it",
			Finding: problem("KEDA's metrics adapter does not answer, so the HPAs get no metrics from it, and the counts no longer " +
				"follow those triggers. KEDA itself may still call every object ready.").
				fix("Find its Service, and look at the Pods behind that: " + seeAPI).in(string(AdapterDown)),
		}
	case s.Outage == ForeignAdapter:
		return &Trouble{
			Rule: string(AdapterDown), Label: "another adapter has KEDA's place", Claim: s.claim(s.withoutAdapter(), true),
			Because: "another adapter serves the external metrics API, so its HPA gets no metrics from KEDA", Detail: "To see which: " + seeAPI,
			Finding: problem("Another adapter than KEDA's serves the external metrics API, of which a cluster has only one. So the HPAs " +
				"get no metrics from KEDA, and the counts no longer follow those triggers.").
				fix("Turn that API off in the other adapter, and install KEDA again. To see which it is: " + seeAPI).in(string(AdapterDown)),
		}
	case s.Scaler.Untouched():
		return &Trouble{
			Rule: untouchedRule, Label: "KEDA has not taken it up", Claim: "Not autoscaled", Because: "KEDA has never written its status",
			Finding: problem("KEDA has never written its status, so nothing scales it.").
				fix("Check that KEDA's operator runs, and that its WATCH_NAMESPACE includes the namespace.").in(untouchedRule),
		}
	}
	return nil
}

// sourceTrouble does not go by Ready alone, which turns true for moments while a source is down, and false beside a cpu trigger that works.
func (s Signs) sourceTrouble() *Trouble {
	scaler := s.Scaler
	if !scaler.TriggerFails() && !scaler.Is(keda.ConditionFallback) && (s.Failure == "" || !s.HPA.LacksExternalMetrics()) {
		return nil
	}
	var names, sources []string
	for _, trigger := range scaler.FailingTriggers(s.HPA.Failing(), s.Failure) {
		names, sources = append(names, Code(cmp.Or(trigger.Name, trigger.Type))), append(sources, trigger.Source())
	}
	unnamed, source := "one of its triggers", strings.Join(slices.Compact(sources), " and ")
	if scaler.HasFormula() {
		unnamed = "a trigger in its formula"
	}
	effect := s.withoutTriggers(false)
	trouble := &Trouble{Rule: notReadyRule, Label: "its metric source is failing", Because: "the metric source of " +
		cmp.Or(strings.Join(names, " and "), unnamed) + " is failing"}
	switch {
	case scaler.Is(keda.ConditionFallback):
		effect, trouble.Rule, trouble.Label = onFallback, fallbackRule, "on its fallback"
	case effect == noScaleIn, effect == othersOnly && !s.atZero(): // at zero, nothing tells whether the others work
		trouble.Rule, trouble.Label = TriggerFailing, "a trigger fails"
	}
	if scaler.Spec.Fallback != nil && effect != onFallback && scaler.Kind == keda.ScaledObject {
		effect = unsure
		trouble.Because += ", and KEDA has yet to use its fallback"
	} else if effect == stuck || effect == down {
		trouble.Because += ", and it stays there until that recovers"
	}
	trouble.Claim = s.claim(effect, false)

	subject := "A trigger's metric source"
	if source != "" {
		subject, source = "The metric source "+source, ", from "+source
	}
	trouble.Finding = problem("%s is failing, so %s.", subject, s.consequence(effect)).fix("%s", scaler.SeeWhole())
	switch {
	case s.Failure != "":
		cause, see := scaler.Cause(s.Failure), scaler.SeeWhole()
		trouble.Error, trouble.Detail = s.Failure, "Cause: "+cause+source+". "+see
		if s.FailureIsFirst {
			trouble.Detail += "\nThat is the first of a series of errors. Only the log of KEDA's operator has the latest."
		}
		trouble.Finding.Message += " Cause: " + cause + "."
		// All the objects that get one error from one source share a message. A host that comes from a Secret is only in the error.
		trouble.Finding = trouble.Finding.fix("Mend that source, or the trigger that reads it. %s", see).
			in(groupOf(scaler, subject, cause+" "+s.Failure.Peer().Digest()))
	case effect == onFallback:
		trouble.Detail = "I cannot see the error: KEDA may write no Event while it falls back. Its operator's log has it."
	}
	return trouble
}

func (s Signs) objectTrouble() *Trouble {
	// A refused Job is told apart from the others, since some may run.
	if s.Scaler.NotReady() == "" || s.Scaler.Condition(keda.ConditionReady).Reason == keda.JobCreateFailed && s.Jobs != nil {
		return nil
	}
	effect := unsure // an HPA from before may still work
	if s.HPA == nil && s.Scaler.Kind == keda.ScaledObject {
		effect = stuck
	}
	failure := s.Scaler.Condition(keda.ConditionReady).Message
	return &Trouble{
		Rule: notReadyRule, Label: "not ready", Claim: s.claim(effect, false), Because: "KEDA cannot run it",
		Error: failure, Detail: "Cause: " + s.Scaler.NotReady(),
		Finding: problem("KEDA reports it as not ready, so it may not be scaled. Cause: %s.", s.Scaler.Cause(failure)).fix("%s",
			s.Scaler.SeeWhole()),
	}
}

func (s Signs) jobTrouble() *Trouble {
	jobs := s.Jobs
	trouble := func(label, claim, because, cause string) *Trouble {
		see := fmt.Sprintf("To see them: kubectl -n %s get jobs,pods -l %s=%s", s.Scaler.Namespace, keda.JobOwnerLabel, s.Scaler.Name)
		if cause == jobs.Refused {
			see = s.Scaler.SeeWhole()
		}
		return &Trouble{
			Rule: jobsRule, Label: label, Claim: claim, Because: because, Detail: "Cause: " + cause + ". " + see,
			Finding: problem("Its work is not getting done, since %s. Cause: %s.", because, cause).fix("%s", see),
		}
	}
	switch {
	case jobs == nil:
	case jobs.Failing != "" && jobs.Running > 0:
		return trouble("its Jobs fail", fmt.Sprintf("Runs %s, and may get no work done", CountOf(jobs.Running, "Job")),
			"its latest Jobs to end have all failed", jobs.Failing)
	case jobs.Failing != "":
		return trouble("its Jobs fail", "Gets no work done", "its latest Jobs have all failed", jobs.Failing)
	case jobs.Running > 0:
	case jobs.Waiting != "":
		return trouble("its Jobs cannot start", fmt.Sprintf("Has %s, and none runs", CountOf(jobs.Unfinished, "Job")),
			"its Jobs' Pods cannot start", jobs.Waiting)
	case jobs.Refused != "":
		return trouble("its Jobs are refused", "Cannot start Jobs", "Kubernetes refuses to create its Jobs", jobs.Refused)
	}
	return nil
}

func (s Signs) hpaTrouble() *Trouble {
	hpa, see := s.HPA, s.Scaler.SeeWholeOfHPA()
	if hpa == nil || hpa.Fault == nil {
		return nil
	}
	trouble, cause := &Trouble{Rule: metricsRule, Error: hpa.Fault.Message}, s.Scaler.Cause(hpa.Fault.Message)
	if hpa.Stopped() {
		trouble.Detail = "Cause: " + cause + ". " + see
	}
	if hpa.Stopped() && !hpa.LacksMetrics() {
		trouble.Rule, trouble.Label, trouble.Claim, trouble.Because = cannotScaleRule, "its HPA has stopped", s.claim(stuck, true),
			"its HPA cannot scale it"
		trouble.Finding = problem("Its HPA has stopped scaling it (%s). Cause: %s.", hpa.Fault.Reason, cause).fix("%s", see)
		return trouble
	}
	effect, metric := stuck, "its metrics"
	if external, resources := s.metrics(); max(len(hpa.Failing()), 1) < external+resources {
		effect = noScaleIn
		if len(hpa.Failing()) > 0 {
			metric = Code(s.Scaler.NameOf(hpa.Failing()[0]))
		}
	}
	trouble.Label, trouble.Claim, trouble.Because = "a metric is missing", s.claim(effect, true), "its HPA cannot get "+metric
	trouble.Finding = problem("Its HPA cannot get %s, so %s.", strings.ReplaceAll(metric, "`", ""), s.consequence(effect)).fix("%s", see)
	if hpa.Stopped() {
		trouble.Finding.Message += " Cause: " + cause + "."
	}
	const seeServer = "Check that metrics-server runs and sees the Pods: kubectl top pods -A"
	switch {
	case !hpa.LacksResourceMetrics():
	// Only an HPA that has stopped gives a cause, and with a second metric it stops and goes on with the load. So the server itself is asked.
	case s.Outage == MetricsServerDown:
		trouble.Label, trouble.Because, trouble.Detail = "metrics-server is down", "metrics-server does not answer, so "+trouble.Because,
			seeServer
		trouble.Finding = problem("metrics-server does not answer, so the HPAs get no cpu or memory. Those that use either cannot " +
			"scale in, and only their other triggers can scale them out.").fix(seeServer).in(string(MetricsServerDown))
	case !hpa.LacksExternalMetrics():
		trouble.Finding = trouble.Finding.fix("%s\n%s", seeServer, see)
	}
	return trouble
}
