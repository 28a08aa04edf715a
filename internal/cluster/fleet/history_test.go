package fleet

import (
	"fmt"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
)

func TestAPeakLastsAnHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHistory()
		h.begin()
		h.note("a", rules.Step{From: 10, To: 40})
		h.note("a", rules.Step{From: 40, To: 20})
		time.Sleep(30 * time.Minute)
		h.note("a", rules.Step{From: 20, To: 4})
		assert.Equal(t, api.Peak{Replicas: 40, Watched: &metav1.Duration{Duration: 30 * time.Minute}}, h.of("a", time.Time{}).Peak(4))
		time.Sleep(31 * time.Minute)
		assert.Equal(t, api.Peak{Replicas: 20}, h.of("a", time.Time{}).Peak(4))
		assert.Equal(t, api.Peak{Replicas: 25}, h.of("a", time.Time{}).Peak(25))
		time.Sleep(30 * time.Minute)
		assert.Equal(t, api.Peak{Replicas: 4}, h.of("a", time.Time{}).Peak(4))
	})
}

func TestTheMostInEachSpan(t *testing.T) {
	at := func(minute int64) time.Time { return time.Unix(minute*60, 0) }
	moves := History{Steps: []rules.Step{{At: at(12), Until: at(12), From: 2, To: 9}, {At: at(14), Until: at(14), From: 9, To: 4}, {At: at(30), Until: at(30), From: 4, To: 1}}}
	var most []int32
	for minute := int64(0); minute < 50; minute += 10 {
		most = append(most, moves.Most(at(minute), at(minute+10), 1))
	}
	assert.Equal(t, []int32{2, 9, 4, 1, 1}, most)
}

func TestEachFurtherReadyPodRestartsTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, start := newWorkloadNotes(), time.Now()
		of := func(ready, wanted int32) *rules.Workload {
			return &rules.Workload{Ready: ready, Count: rules.Count{Replicas: wanted}}
		}
		assert.False(t, h.noteReady("a", nil, of(-1, 5)), "no controller has reported")
		assert.True(t, h.noteReady("a", of(2, 2), of(2, 5)))
		time.Sleep(time.Minute)
		assert.False(t, h.noteReady("a", of(2, 5), of(2, 9)))
		assert.Equal(t, start, h.short["a"])
		h.noteReady("a", of(2, 9), of(3, 9))
		assert.Equal(t, time.Now(), h.short["a"])
		assert.True(t, h.noteReady("a", of(3, 9), of(9, 9)))
		assert.Zero(t, h.short["a"])
	})
}

func TestAToolThatSetsTheCountIsRememberedPastARescale(t *testing.T) {
	h := newWorkloadNotes()
	of := func(manager, declarer string) *rules.Workload {
		return &rules.Workload{Count: rules.Count{Manager: manager, Declarer: declarer}}
	}
	h.noteDeclarer("a", of("helm", "helm"), of("kube-controller-manager", ""))
	h.noteDeclarer("a", of("kube-controller-manager", ""), of("keda", ""))
	assert.Equal(t, "helm", h.declarers["a"])
	h.noteDeclarer("a", of("keda", ""), nil)
	assert.Empty(t, h.declarers["a"])
}

func TestACauseMayComeBeforeOrAfterItsStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHistory()
		h.note("a", rules.Step{From: 1, To: 4})
		h.explain("a", 4, rules.MetricRose, "cpu")
		h.explain("a", 2, rules.MetricFell, "queue")
		h.note("a", rules.Step{From: 4, To: 2})
		h.explain("a", -1, rules.ByHold, "")
		time.Sleep(time.Minute)
		h.note("a", rules.Step{From: 2, To: 3})
		var causes []string
		for _, step := range h.of("a", time.Time{}).Steps {
			causes = append(causes, step.Why())
		}
		assert.Equal(t, []string{"`cpu` rose", "`queue` fell", ""}, causes)
	})
}

func TestADayOfRescalesIsKeptInBoundedMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, count := newHistory(), int32(2)
		h.begin()
		for minute := range 30 * 60 { // five steps up, and five down
			next := count + 1 - 2*int32(minute/5%2)
			h.note("busy", rules.Step{From: count, To: next})
			h.note("wild", rules.Step{From: int32(minute % 2), To: int32(1 - minute%2)})
			count = next
			time.Sleep(time.Minute)
		}
		busy, wild := h.of("busy", time.Time{}), h.of("wild", time.Time{})
		assert.WithinDuration(t, time.Now().Add(-HistoryFor), busy.Steps[0].At, 5*time.Minute)
		assert.Len(t, rules.Runs(busy.Steps), 24*12)
		assert.Len(t, wild.Steps, mostSteps)
		assert.Equal(t, wild.Steps[0].At, wild.Since, "it says how far back it knows")

		time.Sleep(HistoryFor)
		h.note("other", rules.Step{From: 1, To: 2})
		assert.Len(t, h.timelines, 1)
	})
}

// Of 10,000 workloads, a tenth turn round every five minutes in steps of a minute, and the others rescale once an hour.
func BenchmarkADayOfRescales(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	for b.Loop() {
		before, h := heap(), newHistory()
		h.begin()
		for i := range 10_000 {
			every, count := time.Hour, int32(2)
			if i%10 == 0 {
				every = time.Minute
			}
			var steps []rules.Step
			for ago := HistoryFor; ago > 0; ago -= every {
				at, next := time.Now().Add(-ago), count+1-2*int32(len(steps)/5%2)
				steps, count = append(steps, rules.Step{At: at, Until: at, From: count, To: next, Cause: rules.MetricRose, Name: "requests"}), next
			}
			h.seed(workloadKey("team", "Deployment", fmt.Sprint("service-", i)), steps)
		}
		b.ReportMetric(heap()-before, "heap-MiB")
		runtime.KeepAlive(h)
	}
}

func TestAHoldGetsItsStepWhicheverWatchIsFirst(t *testing.T) {
	for name, c := range map[string]struct {
		step  rules.Step
		to    int32
		ahead time.Duration
		want  rules.StepCause
	}{
		"a pause at a count":       {kedaStep(2, 4), 4, 0, rules.ByHold},
		"a pause at zero":          {kedaStep(2, 0), 0, time.Second, rules.ByHold},
		"a resume from zero":       {kedaStep(0, 1), -1, 0, rules.ByHold},
		"an earlier step":          {kedaStep(2, 0), 0, 10 * time.Second, rules.WentIdle},
		"a step to another count":  {kedaStep(2, 3), 4, 0, rules.Unexplained},
		"a step that the HPA made": {rules.Step{From: 2, To: 4, Cause: rules.MetricRose}, 4, 0, rules.MetricRose},
	} {
		synctest.Test(t, func(t *testing.T) {
			h := newHistory()
			h.note("a", c.step)
			time.Sleep(c.ahead)
			h.expectHold("a", c.to)
			assert.Equal(t, c.want, h.of("a", time.Time{}).Steps[0].Cause, name)
		})
	}
}
