package fleet

import (
	"sync"
	"time"

	"github.com/kedabot/kedabot/internal/diagnose/rules"
)

// workloadNotes remembers what one version of a workload cannot show.
type workloadNotes struct {
	mutex sync.Mutex
	// short holds since when each workload has lacked ready Pods and gained none.
	short map[string]time.Time
	// declarers holds the tool that set each workload's replicas until an autoscaler took the field from it.
	declarers map[string]string
}

func newWorkloadNotes() *workloadNotes {
	return &workloadNotes{short: map[string]time.Time{}, declarers: map[string]string{}}
}

func (h *workloadNotes) of(workload string) (shortSince time.Time, declarer string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.short[workload], h.declarers[workload]
}

// noteReady takes two versions of a workload, of which one may be nil. It reports whether the workload has become short of
// ready Pods, or stopped being so.
func (h *workloadNotes) noteReady(workload string, before, after *rules.Workload) bool {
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
func (h *workloadNotes) noteDeclarer(workload string, before, after *rules.Workload) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	switch {
	case after == nil || after.Count.Declarer != "" || after.Count.Manager == "":
		delete(h.declarers, workload)
	case before != nil && before.Count.Declarer != "" && after.Count.Manager != before.Count.Manager:
		h.declarers[workload] = before.Count.Declarer
	}
}
