package explain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/diagnose/explain"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
)

type edit = func(*explain.Snapshot)

// snapshot is a workload at 4 of 2 to 9 replicas, whose queue of 40 calls for just that.
func snapshot(edits ...edit) *explain.Snapshot {
	s := &explain.Snapshot{
		Now: time.Unix(1e9, 0), Tolerance: 0.1, Replicas: new(int32(4)), Pods: &explain.Pods{Ready: 4},
		HPA:     &rules.HPA{Min: 2, Max: 9, Reported: true},
		Metrics: []keda.Metric{{ID: "s0-x", Type: autoscalingv2.AverageValueMetricType, Target: 10, Value: new(40.0)}},
		Scaler: &keda.Scaler{
			TypeMeta: metav1.TypeMeta{Kind: keda.ScaledObject},
			Spec:     keda.Spec{MinReplicaCount: new(int32(2)), MaxReplicaCount: new(int32(9)), Triggers: []keda.Trigger{{Name: "queue", Type: "metrics-api"}}},
			Status:   keda.Status{Conditions: []keda.Condition{{Type: keda.ConditionActive, Status: metav1.ConditionTrue}}},
		},
	}
	for _, edit := range edits {
		edit(s)
	}
	return s
}

func at(replicas int32) edit {
	return func(s *explain.Snapshot) { s.Replicas, s.Pods.Ready = &replicas, replicas }
}

func load(value float64) edit { return func(s *explain.Snapshot) { s.Metrics[0].Value = &value } }

func limit(limit rules.Limit) edit { return func(s *explain.Snapshot) { s.HPA.Limit = limit } }

func annotated(key string) edit {
	return func(s *explain.Snapshot) { s.Scaler.Annotations = map[string]string{key: "true"} }
}

func condition(kind string, status metav1.ConditionStatus, reason string) edit {
	return func(s *explain.Snapshot) {
		s.Scaler.Status.Conditions = append([]keda.Condition{{Type: kind, Status: status, Reason: reason}}, s.Scaler.Status.Conditions...)
	}
}

func fault(reason string, failing ...string) edit {
	return func(s *explain.Snapshot) { s.HPA.Fault = &rules.HPAFault{Reason: reason, Failing: failing} }
}

func limited(annotation string) edit {
	return func(s *explain.Snapshot) { s.Scaler.Annotations = map[string]string{keda.Limit: annotation} }
}

func toZero(s *explain.Snapshot) { s.Scaler.Spec.MinReplicaCount, s.HPA.Min = nil, 1 }

func cpu(s *explain.Snapshot) {
	s.Scaler.Spec.Triggers = append(s.Scaler.Spec.Triggers, keda.Trigger{Type: "cpu"})
	s.Metrics = append(s.Metrics, keda.Metric{ID: "cpu", Resource: true, Type: autoscalingv2.UtilizationMetricType,
		Target: 60, Value: new(90.0)})
}

func job(running int) edit {
	return func(s *explain.Snapshot) {
		s.Scaler.Spec.MinReplicaCount = nil
		s.Scaler.Kind, s.Jobs, s.Replicas, s.Pods, s.HPA, s.Metrics = keda.ScaledJob, &keda.Jobs{Unfinished: running, Running: running}, nil, nil, nil, nil
	}
}

func jobs(jobs keda.Jobs) edit { return func(s *explain.Snapshot) { s.Jobs = &jobs } }

func down(outage rules.Outage) edit { return func(s *explain.Snapshot) { s.Outage = outage } }

func usedCPU(percent float64) edit {
	return func(s *explain.Snapshot) { s.Metrics[1].Value = &percent }
}

// looked is an HPA that has seen the metrics as they are, and left the count alone.
func looked(s *explain.Snapshot) {
	s.HPA.Current, s.HPA.Desired, s.Seen = *s.Replicas, *s.Replicas, slices.Clone(s.Metrics)
}

func formula(s *explain.Snapshot) {
	s.Scaler.Spec.Advanced.Modifiers.Formula, s.Metrics[0].ID = "a + b", keda.FormulaMetric
	s.Scaler.Spec.Triggers = []keda.Trigger{
		{Name: "a", Metadata: map[string]string{"url": "http://a:80/"}}, {Name: "b", Metadata: map[string]string{"url": "http://b:80/"}},
	}
}

func sentence(reason explain.Reason) string {
	return strings.TrimSuffix(reason.Claim+": "+reason.Because, ": ")
}

func TestOf(t *testing.T) {
	inactive := condition(keda.ConditionActive, metav1.ConditionFalse, "")
	failing := condition(keda.ConditionReady, metav1.ConditionFalse, "TriggerError")
	frozen, noHPA := annotated(keda.Paused), func(s *explain.Snapshot) { s.HPA = nil }
	pods := func(ready int32, stuck string) edit {
		return func(s *explain.Snapshot) { s.Pods = &explain.Pods{Ready: ready, Stuck: stuck} }
	}
	for _, c := range []struct {
		edits []edit
		state explain.State
		want  string
	}{
		{nil, explain.Scaling, "At 4, which is what the load calls for: `queue` is 40, at 10 for each Pod"},
		{[]edit{load(370), at(9), limit(rules.AtMaximum)}, explain.Capped, "Wants 37, capped at 9: `queue` is 370, at 10 for each Pod"},
		{[]edit{load(44)}, explain.Scaling, "At 4, since the load is within its tolerance"},
		{[]edit{load(45)}, explain.Scaling, "Wants 5, at 4 until the HPA's next look"},
		{[]edit{load(31)}, explain.Scaling, "At 4, which is what the load calls for"},
		{[]edit{load(5), at(2)}, explain.Scaling, "Wants 1, kept at 2 by its minimum"},
		{
			[]edit{load(20), limit(rules.InStabilized)}, explain.Scaling,
			"Wants 2, at 4 until that has lasted for the cluster's stabilization window",
		},
		{[]edit{load(90), limit(rules.InStabilized)}, explain.Scaling, "Wants 9, at 4 until the HPA's next look"},
		{[]edit{load(90), limit(rules.OutRate)}, explain.Scaling, "Wants 9, at 4 and scaling out as fast as its policies allow"},
		{[]edit{load(20), annotated(keda.PausedScaleIn)}, explain.Scaling, "Wants 2, at 4 because a pause keeps it from scaling in"},
		{[]edit{cpu}, explain.Scaling, "Wants 6, at 4 until the HPA's next look: `cpu` is at 90% of its request, against a target of 60%"},
		{
			[]edit{func(s *explain.Snapshot) { s.Metrics[0].Target = 0.004 }, load(0.028), at(7)},
			explain.Scaling, "At 7, which is what the load calls for: `queue` is 0.028, at 0.004 for each Pod",
		},
		{
			[]edit{func(s *explain.Snapshot) { s.Metrics[0].Type = autoscalingv2.ValueMetricType }, load(20)},
			explain.Scaling, "Wants 8, at 4 until the HPA's next look: `queue` is 20, against a target of 10",
		},

		{[]edit{limited("min=2 (was 1)"), load(5), at(2)}, explain.Scaling, "Wants 1, kept at 2 by a limit"},
		{[]edit{limited("max=9 (was 20)"), load(370), at(9), limit(rules.AtMaximum)}, explain.Capped, "Wants 37, capped at 9 by a limit"},
		{
			[]edit{limited("max=9 (was 20)"), func(s *explain.Snapshot) { s.HPA.Max = 20 }}, explain.Troubled,
			"Should be limited, but that is not confirmed: its HPA still scales between 2 and 20",
		},

		{[]edit{frozen, noHPA}, explain.Held, "Held at 4 by a pause"},
		{[]edit{frozen, noHPA, pods(1, "quota")}, explain.Troubled, "Paused at 4, but only 1 ready: its Pods cannot start"},
		{
			[]edit{frozen, func(s *explain.Snapshot) { s.Unconfirmed = []string{"x"} }}, explain.Troubled,
			"Should be paused, but that is not confirmed",
		},

		{[]edit{toZero, inactive, at(0), load(0)}, explain.Scaling, "Idle at 0: no trigger is active"},
		{[]edit{toZero, at(0)}, explain.Starting, "At 0, and about to go to 1: KEDA starts it at its next poll, within 30s"},
		{
			[]edit{toZero, inactive, load(0), func(s *explain.Snapshot) {
				s.Scaler.Status.LastActiveTime = new(metav1.NewTime(s.Now.Add(-time.Minute)))
			}},
			explain.Scaling, "Cooling down at 4: no trigger is active, so KEDA scales it to 0 in 4m, when its cooldown ends",
		},
		{
			[]edit{toZero, at(1), load(0), annotated(keda.ForceActivation)}, explain.Scaling,
			"Wants 0, kept at 1 by the annotation `force-activation`",
		},

		{[]edit{failing}, explain.Troubled, "Stuck at 4: the metric source of `queue` is failing, and it stays there until that recovers"},
		{[]edit{failing, cpu, fault("", "s0-x")}, explain.Troubled, "Cannot scale in from 4: the metric source of `queue` is failing"},
		{[]edit{condition(keda.ConditionFallback, metav1.ConditionTrue, "")}, explain.Troubled, "On its fallback at 4, and not on the real load"},
		{[]edit{condition(keda.ConditionReady, metav1.ConditionFalse, "Bad")}, explain.Troubled, "May not follow its load: KEDA cannot run it"},
		{[]edit{func(s *explain.Snapshot) { s.Rivals = []string{"cpu"} }}, explain.Troubled, "Stuck at 4: `cpu` targets the same workload"},
		{
			[]edit{func(s *explain.Snapshot) { s.Outage = rules.AdapterDown }}, explain.Troubled,
			"Stuck at 4: KEDA's metrics adapter does not answer",
		},
		{[]edit{func(s *explain.Snapshot) { s.Outage = rules.OperatorDown }}, explain.Troubled, "Stuck at 4: KEDA's operator does not answer"},
		{
			[]edit{func(s *explain.Snapshot) { s.Scaler.Status = keda.Status{} }}, explain.Troubled,
			"Not autoscaled: KEDA has never written its status",
		},
		{[]edit{fault("FailedGetResourceMetric", "cpu")}, explain.Troubled, "Stuck at 4: its HPA cannot get its metrics"},
		{[]edit{fault("FailedUpdateScale")}, explain.Troubled, "Stuck at 4: its HPA cannot scale it"},
		{[]edit{noHPA}, explain.Troubled, "Stuck at 4: KEDA has not created its HPA"},
		{[]edit{pods(1, "quota")}, explain.Troubled, "4 wanted, 1 ready: its Pods cannot start"},
		{[]edit{pods(1, "")}, explain.Starting, "At 4, which is what the load calls for"},
		{[]edit{func(s *explain.Snapshot) { s.HPA.Reported = false }}, explain.Unknown, "I cannot tell whether it scales"},

		{[]edit{job(3)}, explain.Scaling, "Starts Jobs, and runs 3 of at most 9: a trigger is active"},
		{[]edit{job(9)}, explain.Capped, "Runs 9 Jobs, and its maximum is 9"},
		{[]edit{job(0), inactive}, explain.Scaling, "Starts no Jobs, and runs 0 of at most 9: no trigger is active"},
		{
			[]edit{job(0), jobs(keda.Jobs{Refused: "quota"}), condition(keda.ConditionReady, metav1.ConditionFalse, keda.JobCreateFailed)},
			explain.Troubled, "Cannot start Jobs",
		},
		{[]edit{job(0), jobs(keda.Jobs{Absent: true})}, explain.Unknown, "Has no Job, though KEDA calls it active"},
		{[]edit{job(0), jobs(keda.Jobs{Refused: "quota"})}, explain.Troubled, "Cannot start Jobs"},
		{[]edit{job(0), jobs(keda.Jobs{Unfinished: 9, Waiting: "no node"})}, explain.Troubled, "Has 9 Jobs, and none runs"},
		{[]edit{job(0), jobs(keda.Jobs{Unfinished: 9, Running: 2, Waiting: "no node"})}, explain.Starting, "Runs 2 of its 9 Jobs"},
		{[]edit{job(0), jobs(keda.Jobs{Failing: "OOMKilled"})}, explain.Troubled, "Gets no work done: its latest Jobs have all failed"},
		{[]edit{job(2), func(s *explain.Snapshot) { s.Scaler.Spec.MinReplicaCount = new(int32(2)) }}, explain.Scaling, "Keeps at least 2 running"},
		{
			[]edit{cpu, load(10), usedCPU(120), pods(2, ""), looked}, explain.Starting,
			"Held back at 4 by Pods that are not ready (2 of 4 are): `cpu` is at 120% of its request, against a target of 60%, but the HPA counts",
		},
		{[]edit{cpu, load(90), usedCPU(120), pods(2, "")}, explain.Starting, "Wants 9, at 4 until the HPA's next look"},
		{[]edit{cpu, load(10), usedCPU(55), pods(2, ""), looked}, explain.Starting, "At 4, with only 2 ready"},
		{[]edit{cpu, load(30), usedCPU(60), pods(2, ""), looked}, explain.Starting, "At 4, with only 2 ready: `cpu` is at 60%"},
		{[]edit{cpu, toZero, load(0)}, explain.Scaling, "Cooling down at 4"},
		{[]edit{cpu, looked, at(6)}, explain.Scaling, "Has just gone from 4 to 6"},
		{[]edit{formula, failing, fault("FailedGetExternalMetric", keda.FormulaMetric)}, explain.Troubled, "Stuck at 4: the metric source of a trigger in its formula is"},
		{
			[]edit{formula, failing, func(s *explain.Snapshot) { s.Failure = `Get "http://b:80/x": refused` }}, explain.Troubled,
			"Stuck at 4: the metric source of `b` is failing",
		},
		{[]edit{cpu, failing, at(0)}, explain.Troubled, "Down at 0, and cannot start: the metric source of `queue` is failing"},
		{[]edit{cpu, failing, fault("FailedGetExternalMetric", "s0-x", "cpu")}, explain.Troubled, "Stuck at 4: the metric source"},
		{[]edit{cpu, fault("FailedGetResourceMetric", "cpu"), down(rules.MetricsServerDown)}, explain.Troubled, "Cannot scale in from 4: metrics-server does not answer"},
		{[]edit{cpu, toZero, fault("", "cpu")}, explain.Troubled, "Cannot scale in from 4, except to zero when idle: its HPA cannot get `cpu`"},
		{[]edit{cpu, down(rules.AdapterDown)}, explain.Troubled, "Cannot scale in from 4: KEDA's metrics adapter"},
		{[]edit{down(rules.ForeignAdapter)}, explain.Troubled, "Stuck at 4: another adapter serves the external metrics API"},
		{
			[]edit{toZero, inactive, load(0), func(s *explain.Snapshot) {
				s.Scaler.CreationTimestamp, s.Scaler.Spec.InitialCooldownPeriod = metav1.NewTime(s.Now), new(int32(600))
			}},
			explain.Scaling, "Cooling down at 4: no trigger is active, so KEDA scales it to 0 in 10m, when its `initialCooldownPeriod` ends",
		},
		{
			[]edit{func(s *explain.Snapshot) { s.Scaler.Spec.Triggers[0].Type = "kafka" }}, explain.Scaling,
			"At 4, which may be all that its partitions allow: `queue` is 40 or far more",
		},
		{
			[]edit{load(0), at(2), func(s *explain.Snapshot) { s.Usage, s.Pods.CPURequest = &explain.Usage{CPU: 0.4}, 0.5 }}, explain.Scaling,
			"Wants 0, kept at 2 by its minimum: `queue` is 0, at 10 for each Pod. But `queue` is exactly 0 while its Pods are busy",
		},
		{[]edit{job(1), frozen}, explain.Held, "Paused: it starts no new Jobs"},
	} {
		s := snapshot(c.edits...)
		reason := explain.Of(s)
		assert.True(t, strings.HasPrefix(sentence(reason), c.want), "want %q\n got %q", c.want, sentence(reason))
		assert.Equal(t, c.state, reason.State, c.want)

		s.Metrics = nil
		assert.Equal(t, c.state, explain.Of(s).State, "a list agrees: %s", c.want)
	}
}

func TestTheEvidenceGivesThePointsOfScaling(t *testing.T) {
	assert.Contains(t, explain.Of(snapshot()).Evidence, "queue is 40, at 10 for each Pod, which calls for 4 replicas. "+
		"It scales out once queue is above 44. It scales in once queue is down to 30.", "the rounding decides")
	wide := func(s *explain.Snapshot) { s.HPA.Max = 100 }
	assert.Contains(t, explain.Of(snapshot(wide, at(50), load(500))).Evidence[1], "in once queue is below 450.", "the tolerance decides")
}

func TestAFallbackWithNoEventSaysWhereTheErrorIs(t *testing.T) {
	s := snapshot(condition(keda.ConditionFallback, metav1.ConditionTrue, ""))
	assert.Contains(t, explain.Of(s).Quotes[0], "Its operator's log has it")
	s.Failure = "/t/hunter2: api returned 503"
	assert.Contains(t, explain.Of(s).Quotes[0], "Cause: HTTP 503 (Service Unavailable)")
	assert.Contains(t, explain.Of(s).Quotes[0], "describe scaledobject")
	assert.NotContains(t, fmt.Sprint(explain.Of(s)), "hunter2")
	assert.Equal(t, s.Failure, explain.Of(s).Error)
	assert.NotContains(t, explain.Of(s).Quotes[0], "log")
	s.FailureIsFirst = true
	assert.Contains(t, explain.Of(s).Quotes[0], "the first of a series")
}

func TestNoPointIsGivenForADirectionThatIsPaused(t *testing.T) {
	line := explain.Of(snapshot(annotated(keda.PausedScaleIn))).Evidence[1]
	assert.Contains(t, line, "scales out once")
	assert.NotContains(t, line, "scales in")
}

func TestAnActiveConditionThatTheLoadBeliesStartsNothing(t *testing.T) {
	assert.Equal(t, "Idle at 0", explain.Of(snapshot(toZero, at(0), load(0))).Claim)
}

func TestMoreRoomIsOfferedUnlessSomeoneHasCappedIt(t *testing.T) {
	for annotation, want := range map[string]int32{"": 37, "max=9 (was 5)": 37, "max=9 (was 20)": 0} {
		assert.Equal(t, want, explain.Of(snapshot(limited(annotation), load(370), at(9), limit(rules.AtMaximum))).Raise, annotation)
	}
}

func TestNothingIsPromisedWhereTheHPADisagrees(t *testing.T) {
	reason := explain.Of(snapshot(load(45), looked))
	assert.Equal(t, "At 4, where its HPA keeps it, and I cannot tell why: `queue` is 45, at 10 for each Pod, which by my arithmetic calls for 5", sentence(reason))
	assert.Equal(t, explain.Unknown, reason.State)
	assert.Equal(t, "Wants 5, at 4 until the HPA's next look", explain.Of(snapshot(load(43), looked, load(48))).Claim, "it has not seen this load")
}

func TestNoPointIsGivenThatIsBarredOrPassed(t *testing.T) {
	for name, c := range map[string]struct {
		edits          []edit
		points, barred string
	}{
		"free":           {nil, "out in", ""},
		"at the minimum": {[]edit{at(2), load(20)}, "out", "removes no Pods: it is at its minimum"},
		"at a limit":     {[]edit{limited("max=9 (was 20)"), at(9), load(90)}, "in", "adds no Pods: it is at the maximum of its limit"},
		"frozen":         {[]edit{annotated(keda.Paused)}, "", "it is paused"},
		"past the top":   {[]edit{load(60)}, "", ""},
		"past the foot":  {[]edit{load(20)}, "out", ""},
		"from the spec": {[]edit{func(s *explain.Snapshot) {
			s.Metrics, s.Scaler.Spec.Triggers[0].Metadata = nil, map[string]string{"targetValue": "10"}
		}}, "out in", ""},
	} {
		s := snapshot(c.edits...)
		assert.Equal(t, strings.Contains(c.points, "out"), strings.Contains(s.Points()[0], "scales out once"), name)
		assert.Equal(t, strings.Contains(c.points, "in"), strings.Contains(s.Points()[0], "scales in once"), name)
		assert.Equal(t, c.barred == "", s.Barred() == "", name)
		assert.Contains(t, s.Barred(), c.barred, name)
	}
}

func TestASmallAmountKeepsItsDigits(t *testing.T) {
	assert.Equal(t, "0.0044", explain.Amount(keda.Metric{}, 0.004*1.1))
	assert.Equal(t, "9.27", explain.Amount(keda.Metric{}, 10*1.02/1.1))
}
