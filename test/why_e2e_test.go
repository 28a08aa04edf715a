//go:build e2e

package test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
)

func TestScaledJobsThatDoNotWork(t *testing.T) {
	w := autoscaling(t)
	w.options.Config += "    jobs-failing: {settle: 2s}\n"
	full := w.neighbour()
	full.apply(sandbox.Binding(w.ops, "kedabot-operator") + "\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: jobs}, spec: {hard: {count/jobs.batch: 0}}}")
	w.eventually("the quota to bite", func() bool {
		_, err := full.try(strings.TrimSuffix(sandbox.Job("x", 1, "x"), "---"), metav1.DryRunAll)
		return err != nil && strings.Contains(err.Error(), "exceeded quota")
	})
	w.box.Loads.Set("work", 30)
	w.breakSource(sandbox.OutOfMemory(w.ns, "killed"), true)
	trigger := w.box.Loads.Trigger("queue", "work")
	full.apply(sandbox.BusyScaledJob("refused", 3, trigger, ""))
	w.apply(sandbox.BusyScaledJob("pending", 3, trigger, "nodeSelector: {gpu: none}, ") + sandbox.BusyScaledJob("killed", 3, trigger, "") +
		sandbox.BusyScaledJob("fine", 3, trigger, ""))
	w.start()

	broken := []string{"pending", "killed"}
	if w.box.KEDAVersion.Before("2.19") {
		w.answers("why refused", "❔", "Has no Job", "only in its operator's log")
	} else {
		w.answers("why refused", "⚠️", "Cannot start Jobs", "quota exceeded")
		w.ask("list", "its Jobs are refused")
		broken = append(broken, "refused")
	}
	w.answers("why pending", "⚠️", "Has 3 Jobs, and none runs", "no node can take them")
	w.answers("why killed", "⚠️", "its latest Jobs have all failed", "OOMKilled")
	w.answers("why fine", "📈", "Runs 3 Jobs")
	w.ask("list", "its Jobs cannot start", "its Jobs fail")
	for _, name := range broken {
		w.posted("Its Jobs do not work", "/"+name+"`")
		w.ask("check "+name, "jobs-failing")
	}
}

func TestAnotherAdapterIsNamedAsTheCause(t *testing.T) {
	w := autoscaling(t)
	w.start()
	w.loaded("a", 20)
	w.loaded("b", 30)
	require.NoError(t, w.box.ReplaceAdapter(t.Context()))
	w.becomes(w.posted("Another adapter than KEDA's"), "and 1 more")
	w.ask("why a", "Stuck at 2: another adapter serves the external metrics API")
	output, _ := w.doctor()
	assert.Contains(t, output, "FAIL  Another adapter")
}

// trial is one workload, and all that bears on its count.
type trial struct {
	app sandbox.App
	// queues and cpu name its sources. cpu is empty if it has no such trigger.
	queues []string
	cpu    string
	broken []string
	// load is what each source reads at first, and jump what the queues read from just before the question, if it is not negative.
	load, jump float64
	unready    float64
	// hold is one of KEDA's pause annotations, or empty.
	hold string
	// up says which way to move the load, for a claim about both.
	up bool

	headline string
	at       int
	claim    claim
	// lowest and highest are the counts that it has had since the question.
	lowest, highest int
}

// claim is what a headline promises, and how to test that.
type claim struct {
	pattern *regexp.Regexp
	// moves is true if the promise holds whatever the load.
	moves bool
	kept  func(s *trial, named int) bool
}

func claims() []claim {
	stays := func(s *trial, named int) bool { return s.lowest == named && s.highest == named }
	return []claim{
		{regexp.MustCompile(`(?:Stuck at|Held at) (\d+)|Down at (0), and cannot`), true, stays},
		{regexp.MustCompile(`Cannot scale in from (\d+)`), true, func(s *trial, named int) bool {
			// It must not be stuck both ways, unless something else stops it.
			grows := s.highest > named || !s.up || named >= int(s.app.Max) || s.hold != "" || s.unready > 0
			return s.lowest >= named && grows
		}},
		{regexp.MustCompile(`At (\d+), (?:which is what|since the load)|Held back at (\d+)|(?:capped|Idle) at (\d+)|kept at (\d+) by (?:its|a)|at (\d+) because`), false, stays},
		{regexp.MustCompile(`Wants (\d+), at \d+ (?:until|and scaling)`), false, func(s *trial, named int) bool {
			return named > s.at && s.highest > s.at || named < s.at && s.lowest < s.at
		}},
		{regexp.MustCompile(`about to go to (\d+)`), false, func(s *trial, named int) bool { return s.highest >= named }},
		{regexp.MustCompile(`Cooling down at (\d+)`), false, func(s *trial, _ int) bool { return s.lowest == 0 }},
		// These promise nothing.
		{regexp.MustCompile(`with only \d+ ready|I cannot tell|Has just gone|unless another trigger|kept at 1 by KEDA|outside its bounds`), false, nil},
	}
}

func drawTrial(w *world, random *rand.Rand, name string) *trial {
	pick := func(values ...float64) float64 { return values[random.IntN(len(values))] }
	s := &trial{
		app:  sandbox.App{Name: name, Replicas: 3, Min: int32(pick(0, 1, 1, 3)), Max: int32(pick(4, 8, 8)), Spec: "cooldownPeriod: 8"},
		load: pick(0, 5, 20, 40, 43, 60, 100), jump: pick(-1, -1, -1, 0, 10, 70), unready: pick(0, 0, 0, 1, 2), up: random.IntN(2) == 0,
	}
	s.app.Kind = []string{"Deployment", "Deployment", "StatefulSet", "Rollout"}[random.IntN(4)]
	if s.app.Kind == "StatefulSet" {
		s.app.WorkloadSpec = "podManagementPolicy: Parallel"
	}
	mix := []string{"queue", "queue value", "cpu", "cpu queue", "cpu queue", "queue queue", "queue queue formula", "cpu queue queue formula"}[random.IntN(8)]
	for i, part := range strings.Fields(mix) {
		source := fmt.Sprint(name, "-", i)
		switch part {
		case "cpu":
			s.cpu, s.app.Triggers = sandbox.CPU(w.ns, name), append(s.app.Triggers, sandbox.CPUTrigger)
		case "queue":
			trigger := []func(string, string) string{w.box.Loads.Trigger, w.box.Loads.Query}[random.IntN(2)]
			s.app.Triggers, s.queues = append(s.app.Triggers, trigger(fmt.Sprint("q", len(s.queues)), source)), append(s.queues, source)
		case "value": // more Pods do not lower it, so it ends at a bound unless it is on target
			s.app.Triggers[0], s.load = strings.Replace(s.app.Triggers[0], "name:", "metricType: Value, name:", 1), pick(5, 10, 10, 20)
		case "formula":
			s.app.Spec += "\n  advanced: {scalingModifiers: {formula: (q0 + q1) / 2, target: '10'}}"
		}
	}
	if len(s.queues) == 0 {
		s.app.Min = max(s.app.Min, 1)
	}
	for _, source := range append(slices.Clone(s.queues), s.cpu) {
		if w.box.Loads.Set(source, s.load); source != "" && random.IntN(5) == 0 {
			s.broken = append(s.broken, source)
		}
	}
	s.hold = []string{"", "", "", "", "", keda.Paused, keda.PausedReplicas, keda.PausedScaleIn, keda.PausedScaleOut}[random.IntN(9)]
	return s
}

// counts notes each workload's count for a while.
func (w *world) counts(all []*trial, length time.Duration) {
	for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(time.Second) {
		for _, s := range all {
			count := w.replicas(s.app)
			s.lowest, s.highest = min(s.lowest, count), max(s.highest, count)
		}
	}
}

// awaitCalm waits until no count has moved for longer than the HPA's stabilization window.
func (w *world) awaitCalm(all []*trial) {
	for range 8 {
		for _, s := range all {
			s.lowest, s.highest = math.MaxInt, 0
		}
		if w.counts(all, 14*time.Second); !slices.ContainsFunc(all, func(s *trial) bool { return s.lowest != s.highest }) {
			return
		}
	}
	w.Fatal("the counts keep moving")
}

// SITUATIONS says how many to draw.
func TestEachClaimOfWhyComesTrue(t *testing.T) {
	const atOnce = 25
	total, err := strconv.Atoi(cmp.Or(os.Getenv("SITUATIONS"), "12"))
	require.NoError(t, err)
	w := newWorldApart(t, sandbox.Options{Autoscaling: true})
	w.start()
	promises := map[string]int{}
	for first := 0; first < total; first += atOnce {
		var all []*trial
		for seed := first; seed < min(first+atOnce, total); seed++ {
			all = append(all, drawTrial(w, rand.New(rand.NewPCG(uint64(seed), 0)), fmt.Sprint("seed-", seed)))
		}
		w.bringAbout(all)
		for _, s := range all {
			w.question(s)
		}
		w.counts(all, 25*time.Second)
		for _, s := range all {
			t.Log(s.headline)
			if found := s.claim.pattern.FindStringSubmatch(s.headline); s.claim.kept != nil {
				named, _ := strconv.Atoi(strings.Join(found[1:], ""))
				assert.True(t, s.claim.kept(s, named), "%s\nIt then had %d to %d: %+v", s.headline, s.lowest, s.highest, *s)
				promises[s.claim.pattern.String()[:12]]++
			}
			require.NoError(t, w.keda().Scalers(keda.ScaledObject, w.ns).Delete(t.Context(), s.app.Name, metav1.DeleteOptions{}))
			require.NoError(t, w.workload(s.app).Scale(t.Context(), 0))
		}
	}
	t.Log(promises)
	assert.NotEmpty(t, promises)
}

func (w *world) bringAbout(all []*trial) {
	for _, s := range all {
		w.apply(s.app.Manifests())
	}
	w.counts(all, 12*time.Second)
	for _, s := range all {
		if s.hold == keda.PausedReplicas {
			w.annotate(s.app.Name, s.hold, `"2"`)
		} else if s.hold == keda.Paused || s.hold != "" && w.box.KEDAVersion.HoldsOneDirection() {
			w.annotate(s.app.Name, s.hold, `"true"`)
		}
		w.box.Loads.Set(sandbox.Unready(w.ns, s.app.Name), s.unready)
		for _, source := range s.broken {
			w.breakSource(source, true)
		}
	}
	w.awaitCalm(all)
}

// question asks why, and then moves the load if the answer says that this changes nothing.
func (w *world) question(s *trial) {
	for _, source := range s.queues {
		if s.jump >= 0 {
			w.box.Loads.Set(source, s.jump)
		}
	}
	s.at = w.replicas(s.app)
	s.headline, _, _ = strings.Cut(w.ask("why "+s.app.Name, s.app.Name+"`").Shown(), "\n")
	s.lowest = w.replicas(s.app)
	s.highest = s.lowest
	i := slices.IndexFunc(claims(), func(c claim) bool { return c.pattern.MatchString(s.headline) })
	require.GreaterOrEqual(w, i, 0, "what does this promise? %s", s.headline)
	if s.claim = claims()[i]; s.lowest != s.at {
		s.claim.kept = nil // it moved while the question was asked
	}
	if s.claim.moves {
		for _, source := range append(slices.Clone(s.queues), s.cpu) {
			w.box.Loads.Set(source, map[bool]float64{true: 200, false: 1}[s.up])
		}
	}
}
