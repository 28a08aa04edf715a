package fleet

import (
	"cmp"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilcache "k8s.io/apimachinery/pkg/util/cache"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
)

const (
	historyFor = time.Hour
	// mostSteps is more rescales than an HPA makes in an hour at its default pace.
	mostSteps = 256
)

// history remembers how workloads have been scaled. One whose count does not change uses no memory.
type history struct {
	mutex sync.Mutex
	since time.Time
	steps *utilcache.Expiring
	// short holds since when each workload has lacked ready Pods and gained none.
	short map[string]time.Time
	// declarers holds the tool that set each workload's replicas until an autoscaler took the field from it.
	declarers map[string]string
}

// step is a rules.Step in half of the memory.
type step struct {
	unix     int64
	from, to int32
}

func newHistory() *history {
	return &history{steps: utilcache.NewExpiring(), short: map[string]time.Time{}, declarers: map[string]string{}}
}

func (h *history) begin() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.since = time.Now()
}

func (h *history) recent(workload string) []step {
	stored, _ := h.steps.Get(workload)
	steps, _ := stored.([]step)
	for len(steps) >= mostSteps || len(steps) > 0 && time.Since(time.Unix(steps[0].unix, 0)) > historyFor {
		steps = steps[1:]
	}
	return steps
}

func (h *history) note(workload string, before, after int32) {
	if before == after {
		return
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.steps.Set(workload, slices.Concat(h.recent(workload), []step{{time.Now().Unix(), before, after}}), historyFor)
}

// noteReady takes two versions of a workload, of which one may be nil. It reports whether the workload has become short of
// ready Pods, or stopped being so.
func (h *history) noteReady(workload string, before, after *rules.Workload) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	_, wasShort := h.short[workload]
	short := after != nil && after.Ready >= 0 && after.Ready < after.Count.Replicas
	if !short {
		delete(h.short, workload)
	} else if !wasShort || before != nil && after.Ready > before.Ready {
		h.short[workload] = time.Now()
	}
	return short != wasShort
}

// noteDeclarer remembers which tool set the replicas, since the first rescale erases that from managedFields. It forgets the
// tool if its manifest stops setting them. One of the two versions may be nil.
func (h *history) noteDeclarer(workload string, before, after *rules.Workload) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	switch {
	case after == nil || after.Count.Declarer != "" || after.Count.Manager == "":
		delete(h.declarers, workload)
	case before != nil && before.Count.Declarer != "" && after.Count.Manager != before.Count.Manager:
		h.declarers[workload] = before.Count.Declarer
	}
}

// History is how a workload's count has moved in the last hour.
type History struct {
	// Since is when the watching began, if that was within the hour.
	Since time.Time
	// Steps has the oldest first.
	Steps []rules.Step

	shortSince time.Time
	declarer   string
}

func (h *history) of(workload string) History {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	found := History{shortSince: h.short[workload], declarer: h.declarers[workload]}
	if since := cmp.Or(h.since, time.Now()); time.Since(since) < historyFor {
		found.Since = since
	}
	for _, step := range h.recent(workload) {
		found.Steps = append(found.Steps, rules.Step{At: time.Unix(step.unix, 0), From: step.from, To: step.to})
	}
	return found
}

// Most is the highest count from one time until another, given the count now.
func (h History) Most(from, until time.Time, now int32) int32 {
	most := int32(0)
	for _, step := range h.Steps {
		if step.At.After(from) {
			most = max(most, step.From)
		}
		if !step.At.Before(until) {
			return most
		}
	}
	return max(most, now)
}

// Peak is the most replicas in all of it.
func (h History) Peak(now int32) api.Peak {
	peak := api.Peak{Replicas: h.Most(time.Time{}, time.Now().Add(time.Second), now)}
	if !h.Since.IsZero() {
		peak.Watched = &metav1.Duration{Duration: time.Since(h.Since).Truncate(time.Second)}
	}
	return peak
}

// History is that of a ScaledObject's workload.
func (v *Inventory) History(scaler *keda.Scaler) History {
	found := v.history.of(workloadKey(scaler.Namespace, scaler.Target().Kind, scaler.Target().Name))
	// The workload may be no older than its autoscaler.
	if created := scaler.CreationTimestamp.Time; time.Since(created) < historyFor && created.After(found.Since) {
		found.Since = created
	}
	return found
}

// Peak is the most replicas that a ScaledObject's workload has had in the last hour. It is nil if there is no count now.
func (v *Inventory) Peak(object api.ObjectRef, now *int32) *api.Peak {
	scaler := v.Scaler(object)
	if scaler == nil || now == nil {
		return nil
	}
	return new(v.History(scaler).Peak(*now))
}
