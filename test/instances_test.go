package test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

func TestTwoInstancesTakeARepeatedCommandOnce(t *testing.T) {
	w := running(t)
	w.addInstance()
	w.slack.Inject(fakeslack.Delivery, 3, fakeslack.Fault{Duplicate: true})
	change := w.change("freeze checkout", "holding at 7")
	w.change("extend checkout by 1h", "extended")
	assert.InDelta(t, 5*60, time.Until(w.pauses()[0].Spec.Until.Time).Minutes(), 3)
	w.click(oncall, change, "Resume")
	w.posted("is resumed")
	assert.Len(t, w.operations(), 3)
}

func TestPauseAndResumeRaceOnTwoInstances(t *testing.T) {
	w := running(t)
	w.addInstance()
	handled := 0
	for round := range 6 {
		if w.holds("checkout") == "" {
			w.send("freeze checkout")
			w.eventually("the freeze", func() bool { return len(w.pauses()) == 1 })
			w.settled()
			handled++
		}
		w.send(fmt.Sprint("pause checkout at ", 3+round))
		w.send("resume checkout")
		handled += 2
		// Each request ends in one message: a change, or the loser's refusal.
		w.eventually("every answer", func() bool { return len(w.slack.Messages()) >= handled })
		w.settled()

		inForce := w.scaler(keda.ScaledObject, "checkout").Annotations[api.AnnotationOperation]
		if pauses := w.pauses(); inForce == "" {
			require.Empty(t, pauses)
			require.Empty(t, w.holds("checkout"))
		} else {
			require.Len(t, pauses, 1)
			require.Equal(t, inForce, pauses[0].Spec.Operation)
		}
	}
	assert.Len(t, w.slack.Messages(), handled)
	for _, m := range w.slack.Messages() {
		assert.NotContains(t, m.Shown(), "outside kedabot")
		w.accounted[m.TS] = m.Shown()
	}
}
