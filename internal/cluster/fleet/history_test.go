package fleet

import (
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
		h.note("a", 10, 40)
		h.note("a", 40, 20)
		time.Sleep(30 * time.Minute)
		h.note("a", 20, 4)
		assert.Equal(t, api.Peak{Replicas: 40, Watched: &metav1.Duration{Duration: 30 * time.Minute}}, h.of("a").Peak(4))
		time.Sleep(31 * time.Minute)
		assert.Equal(t, api.Peak{Replicas: 20}, h.of("a").Peak(4))
		assert.Equal(t, api.Peak{Replicas: 25}, h.of("a").Peak(25))
		time.Sleep(30 * time.Minute)
		assert.Equal(t, api.Peak{Replicas: 4}, h.of("a").Peak(4))
	})
}

func TestTheMostInEachSpan(t *testing.T) {
	at := func(minute int64) time.Time { return time.Unix(minute*60, 0) }
	moves := History{Steps: []rules.Step{{At: at(12), From: 2, To: 9}, {At: at(14), From: 9, To: 4}, {At: at(30), From: 4, To: 1}}}
	var most []int32
	for minute := int64(0); minute < 50; minute += 10 {
		most = append(most, moves.Most(at(minute), at(minute+10), 1))
	}
	assert.Equal(t, []int32{2, 9, 4, 1, 1}, most)
}

func TestEachFurtherReadyPodRestartsTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, start := newHistory(), time.Now()
		of := func(ready, wanted int32) *rules.Workload {
			return &rules.Workload{Ready: ready, Count: rules.Count{Replicas: wanted}}
		}
		assert.False(t, h.noteReady("a", nil, of(-1, 5)), "no controller has reported")
		assert.True(t, h.noteReady("a", of(2, 2), of(2, 5)))
		time.Sleep(time.Minute)
		assert.False(t, h.noteReady("a", of(2, 5), of(2, 9)))
		assert.Equal(t, start, h.of("a").shortSince)
		h.noteReady("a", of(2, 9), of(3, 9))
		assert.Equal(t, time.Now(), h.of("a").shortSince)
		assert.True(t, h.noteReady("a", of(3, 9), of(9, 9)))
		assert.Zero(t, h.of("a").shortSince)
	})
}

func TestAToolThatSetsTheCountIsRememberedPastARescale(t *testing.T) {
	h := newHistory()
	of := func(manager, declarer string) *rules.Workload {
		return &rules.Workload{Count: rules.Count{Manager: manager, Declarer: declarer}}
	}
	h.noteDeclarer("a", of("helm", "helm"), of("kube-controller-manager", ""))
	h.noteDeclarer("a", of("kube-controller-manager", ""), of("keda", ""))
	assert.Equal(t, "helm", h.of("a").declarer)
	h.noteDeclarer("a", of("keda", ""), nil)
	assert.Empty(t, h.of("a").declarer)
}
