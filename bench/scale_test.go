package bench

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/sandbox"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
	"github.com/kedabot/kedabot/internal/sandbox/process"
)

// The benchmarks at scale run no KEDA: its operator would need the machine to itself.

func BenchmarkOneNamespace(b *testing.B) {
	r := newRig(b, "none", 1)
	for _, size := range []int{1000, 10000} {
		r.grow(size)
		b.Run(fmt.Sprint("conflict at ", size), r.conflict)
	}
}

func Benchmark200Namespaces(b *testing.B) {
	r := newRig(b, "none", 200)
	r.grow(1000)
	b.Run("conflict at 1000", r.conflict)
	r.grow(10000)
	b.Run("conflict at 10000", r.conflict)
	b.Run("start and memory", r.start)
	b.Run("acknowledge", r.acknowledge)
	b.Run("list and type-ahead", r.search)
	b.Run("status writes", r.statusWrites)
	b.Run("why", r.why)
	b.Run("flood", r.flood)
	b.Run("reminders", r.remind)
	b.Run("unconfirmed", r.unconfirmed)
	b.Run("idle and soak", r.soak)
}

func (r *rig) start(b *testing.B) {
	for _, store := range []string{"plain", "transformed", "own"} {
		began := time.Now()
		baseline, err := process.Start(filepath.Join(b.TempDir(), "log"), []string{"KUBECONFIG=" + r.box.AdminKubeconfig()},
			"../.cache/bin/informers", store)
		require.NoError(b, err)
		r.until("the informers", 50*time.Millisecond, func() bool { return strings.Contains(baseline.Log(), "synced") })
		took := time.Since(began)
		r.until("their heap", time.Second, func() bool { return strings.Contains(baseline.Log(), "heap") })
		used := r.memory(baseline)
		b.ReportMetric(took.Seconds(), store+"-s")
		b.ReportMetric(used.resident, store+"-MiB")
		b.ReportMetric(used.program, store+"-program-MiB")
		b.ReportMetric(figure(baseline.Log(), "heap")/(1<<20), store+"-heap-MiB")
		baseline.Kill()
	}
	var times []time.Duration
	var worst memory
	var peak float64
	for range 3 {
		own, took := r.run(b, "")
		times = append(times, took)
		time.Sleep(20 * time.Second) // its first check of every object counts
		used := r.memory(own.bot.Process)
		if used.resident > worst.resident {
			worst = used
		}
		peak = max(peak, used.peak)
		own.bot.Stop()
	}
	b.ReportMetric(percentile(times, 50).Seconds(), "bot-s")
	b.ReportMetric(worst.resident, "bot-MiB")
	b.ReportMetric(worst.program, "bot-program-MiB")
	b.ReportMetric(peak, "bot-peak-MiB")
}

func (r *rig) settled(b *testing.B, config string) *rig {
	own, _ := r.run(b, config)
	time.Sleep(5 * time.Second)
	return own
}

// atRest also waits out the bot's first check of every object, which would slow whatever is timed first.
func (r *rig) atRest(b *testing.B, config string) *rig {
	own := r.settled(b, config)
	time.Sleep(10 * time.Second)
	return own
}

func (r *rig) fight(i int) {
	require.NoError(r, r.box.Apply(r.Context(), r.namespace(i), sandbox.HPA("rival-"+name(i), name(i), "")))
}

func (r *rig) makePeace(i int) {
	require.NoError(r, r.box.Client.AutoscalingV2().HorizontalPodAutoscalers(r.namespace(i)).Delete(r.Context(),
		"rival-"+name(i), metav1.DeleteOptions{}))
}

func (r *rig) conflict(b *testing.B) {
	const settle = time.Second
	r = r.settled(b, "alerts: {settle: 1s, routes: [{channel: C0}]}")
	var times []time.Duration
	for i := r.seeded - 7; i < r.seeded; i++ {
		began := time.Now()
		r.fight(i)
		times = append(times, postedAt(r.message(began, name(i))).Sub(began)-settle)
		r.makePeace(i)
		r.message(began, "Resolved")
	}
	r.report(percentile(times, 50), "median")
	r.report(percentile(times, 100), "worst")
}

func (r *rig) acknowledge(b *testing.B) {
	const perSecond, seconds = 50, 20
	r = r.settled(b, "")
	times := make([]time.Duration, perSecond*seconds)
	var sending sync.WaitGroup
	pace := time.Tick(time.Second / perSecond)
	for i := range times {
		<-pace
		sending.Go(func() {
			began := time.Now()
			r.send(fmt.Sprint("U", i%users), "C0", "status "+name(i*7))
			times[i] = time.Since(began)
		})
	}
	sending.Wait()
	time.Sleep(5 * time.Second)
	answers := slices.DeleteFunc(r.slack.Messages(), func(m fakeslack.Message) bool { return !strings.Contains(m.Shown(), "triggers:") })
	r.report(percentile(times, 99), "p99")
	b.ReportMetric(float64(len(times)-len(answers)), "lost")
}

// search asks as C0, which may do everything, and as C1, which has rights in only the last namespace.
func (r *rig) search(b *testing.B) {
	require.NoError(b, r.box.Apply(b.Context(), r.namespace(r.namespaces-1), sandbox.Binding("C1", "kedabot-operator")))
	r = r.atRest(b, "")
	for channel, rights := range map[string]string{"C0": "wide", "C1": "narrow"} {
		var lists, suggestions []time.Duration
		for i := range 7 {
			// Each time it is someone new, so that nothing is remembered about them.
			asker := fmt.Sprint("U", i)
			began := time.Now()
			r.send(asker, channel, "list")
			lists = append(lists, postedAt(r.message(began, "autoscalers")).Sub(began))

			r.slack.CloseForm(asker)
			r.send(asker, channel, "pause")
			r.until("the form", time.Millisecond, func() bool { return r.slack.Forms()[asker].User != "" })
			began = time.Now()
			options, err := r.slack.Suggest(b.Context(), r.slack.Forms()[asker], "target", "serv")
			require.NoError(b, err)
			require.Len(b, options, 50)
			suggestions = append(suggestions, time.Since(began))
		}
		r.report(percentile(lists, 50), "list-"+rights)
		r.report(percentile(suggestions, 50), "suggest-"+rights)
	}
}

func (r *rig) remind(b *testing.B) {
	records, err := api.NewClient(r.box.Admin, "kedabot")
	require.NoError(b, err)
	first := time.Now().Add(45 * time.Second).Truncate(time.Second)
	deadline := func(i int) time.Time { return first.Add(time.Duration(i%50) * time.Second) }
	r.each(channels, func(i int) error { return r.hold(i, records, deadline(i), api.StateConfirmed) })
	r, _ = r.run(b, "")
	require.Positive(b, time.Until(first), "the set-up took too long")
	r.until("every reminder", time.Second, func() bool { return len(r.slack.Messages()) >= channels })
	var late []time.Duration
	for _, m := range r.slack.Messages() {
		i, _ := strconv.Atoi(m.Channel[1:])
		late = append(late, postedAt(m).Sub(deadline(i)))
	}
	r.report(percentile(late, 99), "p99")
	r.bot.Stop()
	r.release(records, channels)
}
