package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// statusWrites updates every HPA in each of some rounds. A round is to take 15 seconds, if the API server can keep up.
func (r *rig) statusWrites(b *testing.B) {
	const rounds = 4
	require.NoError(b, r.box.Apply(b.Context(), "", counted))
	r = r.settled(b, "alerts: {rules: {pause-blocked: {enabled: false}}}")
	time.Sleep(15 * time.Second) // its first check of every object is over
	before, began, pace := r.requests(), time.Now(), time.Tick(15*time.Second)
	for round := range rounds {
		r.each(r.seeded, func(i int) error { return r.measure(i, 1+round) })
		<-pace
	}
	used := r.memory(r.bot.Process)
	b.ReportMetric(time.Since(began).Seconds()/rounds, "s/round")
	b.ReportMetric(r.requests()-before, "requests")
	b.ReportMetric(used.resident, "MiB")
	b.ReportMetric(used.peak, "peak-MiB")
}

func (r *rig) why(b *testing.B) {
	r = r.settled(b, "readLoad: false")
	time.Sleep(15 * time.Second) // its first check of every object is over
	var times []time.Duration
	for i := range 21 {
		began := time.Now()
		r.send(fmt.Sprint("U", i%users), "C0", "why "+name(i*7))
		times = append(times, postedAt(r.message(began, "for each Pod")).Sub(began))
	}
	r.report(percentile(times, 50), "median")
	r.report(percentile(times, 100), "worst")
}
