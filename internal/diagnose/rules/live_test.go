package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
)

type edit = func(*rules.Snapshot)

// live checks a ScaledObject that works, after some edits.
func live(name string, edits ...edit) rules.Report {
	scaler := &keda.Scaler{TypeMeta: metav1.TypeMeta{Kind: keda.ScaledObject}, ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: keda.Spec{
		ScaleTargetRef: keda.ScaleTarget{Name: name},
		Triggers:       []keda.Trigger{{Type: "prometheus", Metadata: map[string]string{"serverAddress": "http://user@prom.ops:9090/x", "query": "up", "threshold": "5"}}},
		Fallback:       &keda.Fallback{FailureThreshold: new(int32(3)), Replicas: new(int32(2))},
	}, Status: keda.Status{Conditions: []keda.Condition{{Type: keda.ConditionActive}}}}
	own := &rules.HPA{Target: autoscalingv2.CrossVersionObjectReference{Kind: "Deployment", Name: name}, Max: 100}
	own.OwnerReferences = []metav1.OwnerReference{{Kind: keda.ScaledObject, Name: name}}
	snapshot := &rules.Snapshot{
		Scaler: scaler, HPAs: []*rules.HPA{own}, Target: rules.Present, Live: true, Probe: rules.Probe{Answered: true},
	}
	for _, edit := range edits {
		edit(snapshot)
	}
	return rules.Check(snapshot)
}

func condition(kind string, status metav1.ConditionStatus, reason string) edit {
	return func(s *rules.Snapshot) {
		s.Scaler.Status.Conditions = append(s.Scaler.Status.Conditions, keda.Condition{Type: kind, Status: status, Reason: reason})
	}
}

func fault(reason string, failing ...string) edit {
	return func(s *rules.Snapshot) { s.HPAs[0].Fault = &rules.HPAFault{Reason: reason, Failing: failing} }
}

func failure(text keda.RawText) edit { return func(s *rules.Snapshot) { s.Failure = text } }

func TestLiveRules(t *testing.T) {
	notReady := condition(keda.ConditionReady, metav1.ConditionFalse, "TriggerError")
	partly := condition(keda.ConditionReady, metav1.ConditionUnknown, "PartialTriggerError")
	fallingBack := condition(keda.ConditionFallback, metav1.ConditionTrue, "")
	noMetric := fault("FailedGetExternalMetric", "s0-prometheus")
	annotated := func(key string) edit {
		return func(s *rules.Snapshot) { s.Scaler.Annotations = map[string]string{key: "true"} }
	}
	down := func(outage rules.Outage) edit { return func(s *rules.Snapshot) { s.Outage = outage } }
	second := func(s *rules.Snapshot) {
		s.Scaler.Spec.Triggers = append(s.Scaler.Spec.Triggers, keda.Trigger{Type: "vendor"})
	}
	cpu := func(s *rules.Snapshot) {
		s.Scaler.Spec.Triggers = append(s.Scaler.Spec.Triggers, keda.Trigger{Type: "cpu", MetricType: "AverageValue", Metadata: map[string]string{"value": "1"}})
	}
	jobs := func(jobs keda.Jobs) edit {
		return func(s *rules.Snapshot) {
			s.Scaler.Kind, s.Scaler.Spec.Fallback, s.HPAs, s.Jobs = keda.ScaledJob, nil, nil, &jobs
		}
	}
	noTarget := func(s *rules.Snapshot) { s.Target = rules.Absent }
	noStatus := func(s *rules.Snapshot) { s.Scaler.Status.Conditions = nil }
	capped := func(s *rules.Snapshot) { s.HPAs[0].Limit = rules.AtMaximum }
	limited := func(annotation string) edit {
		return func(s *rules.Snapshot) {
			s.Scaler.Annotations, s.Scaler.Spec.MaxReplicaCount = map[string]string{keda.Limit: annotation}, new(int32(9))
		}
	}
	stuck := func(s *rules.Snapshot) { s.Workload, s.Stuck = &rules.Workload{}, "quota exceeded" }
	floor := func(s *rules.Snapshot) { s.Scaler.Spec.MinReplicaCount = new(int32(1)) }
	rival := func(s *rules.Snapshot) { s.HPAs = append(s.HPAs, &rules.HPA{Target: s.HPAs[0].Target}) }
	byKEDA := func(s *rules.Snapshot) { s.Probe.Refuser, s.Probe.ByKEDA = "vscaledobject.kb.io", true }
	byPolicy := func(s *rules.Snapshot) { s.Probe.Refuser = "policy" }
	timedOut := func(s *rules.Snapshot) { s.Probe = rules.Probe{} }

	for _, c := range []struct {
		edits            []edit
		found, undecided string
	}{
		{nil, "", ""},
		{[]edit{notReady, fallingBack, noMetric}, "fallback-active", "metrics-missing"},
		{[]edit{notReady, noMetric}, "not-ready", "metrics-missing"},
		{[]edit{noMetric, failure("503")}, "not-ready", ""}, // Ready is true for a moment
		{[]edit{cpu, notReady, noMetric}, "trigger-failing", ""},
		{[]edit{cpu, partly, noMetric}, "trigger-failing", ""},
		{[]edit{cpu, noMetric, failure("503")}, "trigger-failing", ""},
		{[]edit{noMetric, down(rules.ForeignAdapter)}, "adapter-down", ""},
		{[]edit{jobs(keda.Jobs{Refused: "quota"})}, "jobs-failing", ""},
		{[]edit{jobs(keda.Jobs{Unfinished: 3, Waiting: "no node"})}, "jobs-failing", ""},
		{[]edit{jobs(keda.Jobs{Unfinished: 3, Running: 1, Waiting: "no node"})}, "", ""},
		{[]edit{jobs(keda.Jobs{Unfinished: 1, Running: 1, Failing: "OOMKilled"})}, "jobs-failing", ""},
		{[]edit{fallingBack}, "fallback-active", ""},
		{[]edit{capped}, "at-max", ""},
		{[]edit{capped, limited("max=9 (was 5)")}, "at-max", ""},
		{[]edit{capped, limited("max=9 (was 20)")}, "", ""},
		{[]edit{noTarget, notReady}, "target-missing", "not-ready fallback-active"},
		{[]edit{annotated(keda.Paused), notReady, fallingBack, capped, noMetric}, "", "not-ready fallback-active metrics-missing at-max"},
		{[]edit{rival, byKEDA, fault("AmbiguousSelector")}, "hpa-conflict", "not-ready cannot-scale pause-blocked"},
		{[]edit{rival, byPolicy}, "hpa-conflict pause-blocked", "not-ready"},
		{[]edit{byKEDA}, "pause-blocked", ""},
		{[]edit{timedOut}, "", "pause-blocked"},
		{[]edit{noMetric, down(rules.AdapterDown)}, "adapter-down", "metrics-missing"},
		{[]edit{noStatus, down(rules.OperatorDown)}, "operator-down", "untouched"},
		{[]edit{noStatus}, "untouched", ""},
		{[]edit{second, partly, noMetric}, "trigger-failing", "metrics-missing"},
		{[]edit{noMetric}, "metrics-missing", ""},
		{[]edit{fault("", "cpu")}, "metrics-missing", ""},
		{[]edit{fault("FailedUpdateScale")}, "cannot-scale", ""},
		{[]edit{stuck, annotated(keda.Paused)}, "pods-stuck", ""},
		{[]edit{annotated(keda.ForceActivation)}, "forced-active", ""},
		{[]edit{annotated(keda.ForceActivation), floor}, "", ""},
	} {
		report := live("a", c.edits...)
		var found []string
		for _, finding := range report.Findings {
			found = append(found, finding.Rule)
		}
		assert.Equal(t, c.found, strings.Join(found, " "))
		assert.Subset(t, report.Undecided, strings.Fields(c.undecided), c.found)
	}
}

func TestOneSourceThatFailsIsOneGroup(t *testing.T) {
	finding := func(name string, text keda.RawText) rules.Finding {
		found := live(name, condition(keda.ConditionReady, metav1.ConditionFalse, "TriggerError"), failure(text)).Findings
		require.Len(t, found, 1)
		return found[0]
	}
	first := finding("a", `Get "http://prom.ops:9090/api/lag": connection refused`)
	assert.Contains(t, first.Message, "The metric source prometheus at prom.ops:9090 is failing")
	assert.NotEmpty(t, first.Group)
	assert.Equal(t, first.Group, finding("b", `Get "http://prom.ops:9090/api/rate": connection refused`).Group)
	assert.Equal(t, finding("a", "at /shop/a: 503").Group, finding("b", "at /shop/a: 503").Group)
	assert.NotEqual(t, first.Group, finding("c", "bad query").Group)
	assert.NotEqual(t, finding("a", "lookup mq-1: no such host").Group, finding("b", "lookup mq-2: no such host").Group)
}

func TestNoFindingQuotesAnError(t *testing.T) {
	const text = `Get "https://api.example/hunter2": connection refused`
	stoppedBy := func(reason string) edit {
		return func(s *rules.Snapshot) { s.HPAs[0].Fault = &rules.HPAFault{Reason: reason, Message: text} }
	}
	notReady := func(s *rules.Snapshot) {
		s.Scaler.Status.Conditions = []keda.Condition{{Type: keda.ConditionReady, Status: metav1.ConditionFalse, Message: text}}
	}
	for _, c := range []struct {
		edits    []edit
		describe string
	}{
		{[]edit{notReady}, "scaledobject a"},
		{[]edit{condition(keda.ConditionFallback, metav1.ConditionTrue, ""), failure(text)}, "scaledobject a"},
		{[]edit{stoppedBy("FailedGetExternalMetric")}, "hpa keda-hpa-a"},
		{[]edit{stoppedBy("FailedGetResourceMetric")}, "hpa keda-hpa-a"},
		{[]edit{stoppedBy("FailedUpdateScale")}, "hpa keda-hpa-a"},
	} {
		found := live("a", c.edits...).Findings
		require.Len(t, found, 1)
		assert.Contains(t, found[0].Message, "Cause: connection refused.")
		assert.Contains(t, found[0].Fix, "describe "+c.describe)
		assert.NotContains(t, fmt.Sprint(found), "hunter2")
	}
}

func TestFlaps(t *testing.T) {
	now := time.Unix(1e9, 0)
	for name, c := range map[string]struct {
		counts []int32
		every  time.Duration
		want   bool
	}{
		"up and down":          {[]int32{2, 8, 2, 8, 2, 8, 2, 8}, time.Minute, true},
		"in several steps":     {[]int32{2, 4, 8, 2, 4, 8, 5, 2, 8, 2, 8}, time.Minute, true},
		"one turn too few":     {[]int32{2, 8, 2, 8, 2, 8, 2}, time.Minute, false},
		"over a longer time":   {[]int32{2, 8, 2, 8, 2, 8, 2, 8}, 6 * time.Minute, false},
		"between zero and one": {[]int32{0, 1, 0, 1, 0, 1, 0, 1, 0, 1}, time.Minute, false},
		"by a small share":     {[]int32{40, 44, 40, 44, 40, 44, 40, 44}, time.Minute, false},
		"a steady climb":       {[]int32{1, 4, 8, 16, 32, 64, 128, 256, 512}, time.Minute, false},
	} {
		var steps []rules.Step
		for i := 1; i < len(c.counts); i++ {
			steps = append(steps, rules.Step{At: now.Add(-time.Duration(len(c.counts)-i) * c.every), From: c.counts[i-1], To: c.counts[i]})
		}
		assert.Equal(t, c.want, rules.Flaps(steps, now), name)
	}
}

func TestAnHPAIsCappedOnlyWhileItWorks(t *testing.T) {
	hpa := &autoscalingv2.HorizontalPodAutoscaler{}
	hpa.Status.Conditions = []autoscalingv2.HorizontalPodAutoscalerCondition{
		{Type: autoscalingv2.ScalingActive, Status: "True"}, {Type: autoscalingv2.ScalingLimited, Status: "True", Reason: "TooManyReplicas"},
	}
	assert.Equal(t, rules.AtMaximum, rules.SlimHPA(hpa).Limit)
	hpa.Status.Conditions[0].Status, hpa.Status.Conditions[0].Reason = "False", "ScalingDisabled"
	assert.Equal(t, rules.NoLimit, rules.SlimHPA(hpa).Limit)
	assert.Nil(t, rules.SlimHPA(hpa).Fault)
}

// The cache keeps only some of a trigger's values.
func TestASlimTriggerHasTheSameFindings(t *testing.T) {
	for _, metadata := range []map[string]string{
		{"queueName": "q", "host": "amqp://u:hunter2@rabbit:5672/", "mode": "Length", "value": "5k", "useRegex": "yes"},
		{"queueName": "q", "hostFromEnv": "URL", "protocl": "http", "password": "hunter2", "metricType": "Value"},
		{"queueName": " ", "host": "amqp://rabbit.ops", "protocol": "amqp", "mode": "MessageRate", "value": "0"},
	} {
		trigger := keda.Trigger{Type: "rabbitmq", Metadata: metadata}
		with := func(s *rules.Snapshot) { s.Scaler.Spec.Triggers = []keda.Trigger{trigger} }
		whole := live("a", with).Findings
		trigger.Metadata = trigger.ReadSettings()
		require.NotEmpty(t, whole)
		assert.Equal(t, whole, live("a", with).Findings)
		assert.NotContains(t, fmt.Sprint(trigger.Metadata), "hunter2")
	}
}

func TestADeadMetricsServerIsOneGroupWhateverEachHPASays(t *testing.T) {
	down := func(s *rules.Snapshot) { s.Outage = rules.MetricsServerDown }
	var said []string
	for _, edit := range []edit{fault("FailedGetResourceMetric", "cpu"), fault("", "cpu"), fault("FailedGetContainerResourceMetric", "memory")} {
		found := live("a", edit, down).Findings
		require.Len(t, found, 1)
		said = append(said, found[0].Rule+found[0].Group+found[0].Message)
	}
	assert.Len(t, slices.Compact(said), 1)
	assert.Contains(t, said[0], "metrics-server does not answer")
}

func TestHoldsMakeNoFlapping(t *testing.T) {
	now := time.Unix(1e9, 0)
	var steps []rules.Step
	for range 8 {
		steps = append(steps, rules.Step{At: now, From: 8, To: 0, Cause: rules.ByHold}, rules.Step{At: now, From: 0, To: 2, Cause: rules.ByHold},
			rules.Step{At: now, From: 2, To: 4}, rules.Step{At: now, From: 4, To: 8})
	}
	assert.False(t, rules.Flaps(steps, now))
}

func TestStepsFoldIntoRuns(t *testing.T) {
	step := func(minute int64, from, to int32, cause rules.StepCause, name string) rules.Step {
		return rules.Step{At: time.Unix(minute*60, 0), Until: time.Unix(minute*60, 0), From: from, To: to, Cause: cause, Name: name}
	}
	var runs []string
	for _, run := range rules.Runs([]rules.Step{
		step(2, 12, 8, rules.MetricFell, "cpu"), step(5, 8, 4, rules.MetricFellToZero, "requests"), step(9, 4, 2, rules.Unexplained, ""),
		step(10, 2, 0, rules.ByHold, ""), step(11, 0, 1, rules.Activated, ""), step(12, 1, 4, rules.MetricRose, "cpu"), step(30, 4, 5, rules.MetricRose, "cpu"),
	}) {
		runs = append(runs, fmt.Sprintf("%d-%d %d>%d %s", run.At.Unix()/60, run.Until.Unix()/60, run.From, run.To, run.Why()))
	}
	assert.Equal(t, []string{
		"2-9 12>2 `requests` fell to 0", "10-10 2>0 as a pause or limit began or ended", "11-12 0>4 `cpu` rose", "30-30 4>5 `cpu` rose",
	}, runs)
}
