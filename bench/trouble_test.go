package bench

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

// unconfirmed has pauses that KEDA, which is not running, never takes up.
func (r *rig) unconfirmed(b *testing.B) {
	const pauses, watchFor = 2000, time.Minute
	records, err := api.NewClient(r.box.Admin, "kedabot")
	require.NoError(b, err)
	require.NoError(b, r.box.Apply(b.Context(), "", counted))
	r.each(pauses, func(i int) error { return r.hold(i, records, time.Now().Add(time.Hour), api.StateStalled) })
	r = r.settled(b, "alerts: {rules: {pause-blocked: {enabled: false}}}")
	time.Sleep(40 * time.Second) // a new leader reads each of them once
	before := r.requests()
	time.Sleep(watchFor)
	b.ReportMetric((r.requests()-before)/watchFor.Seconds(), "requests/s")
	r.bot.Stop()
	r.release(records, pauses)
}

// flood times one user's status, alone and while another sends the costliest command faster than it can be answered.
func (r *rig) flood(b *testing.B) {
	r = r.atRest(b, "readLoad: false")
	ask := func(first int) time.Duration {
		var times []time.Duration
		for i := first; i < first+21; i++ {
			began := time.Now()
			r.send("U1", "C0", "status "+name(i))
			r.until("the status", 50*time.Millisecond, func() bool {
				messages := r.slack.Messages()
				found := slices.IndexFunc(messages, func(m fakeslack.Message) bool { return m.OnlyFor == "U1" && strings.Contains(m.Text, name(i)) })
				if found >= 0 {
					times = append(times, postedAt(messages[found]).Sub(began))
				}
				return found >= 0
			})
		}
		return percentile(times, 50)
	}
	alone := ask(0)
	var flooding sync.WaitGroup
	ctx, stop := context.WithCancel(b.Context())
	flooding.Go(func() {
		for kube.Sleep(ctx, 10*time.Millisecond) {
			r.send(user, "C0", "list")
		}
	})
	time.Sleep(3 * time.Second)
	flooded := ask(100)
	stop()
	flooding.Wait()
	r.report(alone, "alone")
	r.report(flooded, "flooded")
}
