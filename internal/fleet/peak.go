package fleet

import (
	"cmp"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilcache "k8s.io/apimachinery/pkg/util/cache"

	"github.com/kedabot/kedabot/internal/api"
)

const peakWithin = time.Hour

// peaks remembers the counts that workloads have come down from. One that has not costs nothing.
type peaks struct {
	mutex sync.Mutex
	since time.Time
	// falls holds, by workload, counts that get lower as they get later.
	falls *utilcache.Expiring
}

type fall struct {
	from int32
	at   time.Time
}

func newPeaks() *peaks { return &peaks{falls: utilcache.NewExpiring()} }

func (p *peaks) begin() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.since = time.Now()
}

func (p *peaks) recent(workload string) []fall {
	stored, _ := p.falls.Get(workload)
	falls, _ := stored.([]fall)
	return slices.DeleteFunc(slices.Clone(falls), func(f fall) bool { return time.Since(f.at) > peakWithin })
}

func (p *peaks) note(workload string, before, after int32) {
	if after >= before {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	higher := slices.DeleteFunc(p.recent(workload), func(f fall) bool { return f.from <= before })
	p.falls.Set(workload, append(higher, fall{before, time.Now()}), peakWithin)
}

func (p *peaks) of(workload string, now int32) api.Peak {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	peak := api.Peak{Replicas: now}
	if falls := p.recent(workload); len(falls) > 0 {
		peak.Replicas = max(now, falls[0].from)
	}
	if watched := time.Since(cmp.Or(p.since, time.Now())); watched < peakWithin {
		peak.Watched = &metav1.Duration{Duration: watched.Truncate(time.Second)}
	}
	return peak
}

// Peak is the most replicas that a ScaledObject's workload has had in the last hour. It is nil if there is no count now.
func (v *Inventory) Peak(object api.ObjectRef, now *int32) *api.Peak {
	scaler := v.Scaler(object)
	if scaler == nil || now == nil {
		return nil
	}
	return new(v.peaks.of(workloadKey(scaler.Namespace, scaler.Target().Kind, scaler.Target().Name), *now))
}
