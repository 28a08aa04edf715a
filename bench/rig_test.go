// Package bench measures the real binary against a real API server. docs/performance.md gives the method.
package bench

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/internal/sandbox"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
	"github.com/kedabot/kedabot/internal/sandbox/process"
	"github.com/kedabot/kedabot/k8s"
)

const (
	user = "U0"
	// A channel takes one message a second, so what is not about that limit is spread over many.
	channels = 1000
	users    = 20
)

// rig is a cluster, a Slack and a bot. Everyone in C0 may do everything everywhere.
type rig struct {
	*testing.B
	box       *sandbox.Sandbox
	mechanics *k8s.Reader
	slack     *fakeslack.Server
	bot       *sandbox.Bot
	// seeded counts the workloads, which are spread over so many namespaces.
	seeded, namespaces int
}

func newRig(b *testing.B, keda string, namespaces int) *rig {
	b.Helper()
	box, err := sandbox.Start(b.Context(), sandbox.Options{KEDA: keda})
	require.NoError(b, err)
	b.Cleanup(func() { assert.NoError(b, box.Stop()) })
	connection, err := fleet.Connect(box.Admin, fleet.Options{}, slog.New(slog.DiscardHandler))
	require.NoError(b, err)
	r := &rig{B: b, box: box, mechanics: connection.Cluster.Live, namespaces: namespaces}
	r.each(namespaces, func(i int) error { return box.Apply(b.Context(), "", sandbox.Namespace(r.namespace(i))) })
	r.allowEverywhere("C0")
	return r
}

func (r *rig) allowEverywhere(channel string) {
	require.NoError(r, r.box.Apply(r.Context(), "",
		strings.Replace(sandbox.Binding(channel, "kedabot-operator"), "kind: RoleBinding", "kind: ClusterRoleBinding", 1)))
}

func (r *rig) namespace(i int) string { return fmt.Sprintf("team-%03d", i%r.namespaces) }

func name(i int) string { return fmt.Sprintf("service-%05d", i) }

func (r *rig) each(count int, do func(int) error) {
	r.Helper()
	require.NoError(r, parallel.Each(count, do))
}

// run starts a bot and a Slack for one sub-benchmark, and returns the rig for that and how long the bot took to be ready.
func (r *rig) run(b *testing.B, config string) (*rig, time.Duration) {
	b.Helper()
	own := *r
	own.B = b
	scopes, err := r.box.Scopes(false)
	require.NoError(b, err)
	workspace := fakeslack.Workspace{Scopes: scopes}
	for i := range users {
		workspace.Users = append(workspace.Users, fakeslack.User{ID: fmt.Sprint("U", i), Zone: "UTC"})
	}
	for i := range channels {
		workspace.Channels = append(workspace.Channels, fakeslack.Channel{ID: fmt.Sprint("C", i), HasBot: true})
	}
	own.slack, err = fakeslack.Start(b.Context(), "127.0.0.1:0", workspace)
	require.NoError(b, err)
	b.Cleanup(own.slack.Stop)

	began := time.Now()
	own.bot, err = r.box.StartBot(b.Context(),
		sandbox.BotOptions{Binary: cmp.Or(os.Getenv("BINARY"), "../bin/kedabot"), Slack: own.slack, Namespace: "kedabot", Config: config})
	require.NoError(b, err)
	b.Cleanup(func() {
		own.bot.Stop()
		if log := own.bot.Log(); b.Failed() {
			b.Log("the bot's log ends:\n", log[max(0, len(log)-4000):])
		}
	})
	require.NoError(b, own.bot.Await(b.Context(), own.bot.Ready))
	b.ReportMetric(0, "ns/op")
	return &own, time.Since(began)
}

func (r *rig) send(user, channel, text string) {
	request, err := r.slack.NewCommand(user, channel, text)
	assert.NoError(r, cmp.Or(err, r.slack.Deliver(r.Context(), request)))
}

func (r *rig) until(what string, every time.Duration, done func() bool) {
	r.Helper()
	for deadline := time.Now().Add(10 * time.Minute); !done(); time.Sleep(every) {
		require.True(r, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

// message waits for one that has the phrase and was posted after a time.
func (r *rig) message(after time.Time, phrase string) (found fakeslack.Message) {
	r.Helper()
	r.until(phrase, 50*time.Millisecond, func() bool {
		return slices.ContainsFunc(r.slack.Messages(), func(m fakeslack.Message) bool {
			found = m
			return postedAt(m).After(after) && strings.Contains(m.Shown(), phrase)
		})
	})
	return found
}

func postedAt(m fakeslack.Message) time.Time {
	micros, _ := strconv.ParseInt(strings.Replace(m.TS, ".", "", 1), 10, 64)
	return time.UnixMicro(micros)
}

func percentile(times []time.Duration, percent int) time.Duration {
	return slices.Sorted(slices.Values(times))[(len(times)*percent+99)/100-1]
}

func (r *rig) report(took time.Duration, unit string) {
	r.ReportMetric(took.Seconds()*1000, unit+"-ms")
}

// figure finds the number that follows a label at the start of a line.
func figure(text, label string) float64 {
	_, rest, _ := strings.Cut(text, "\n"+label)
	value, _ := strconv.ParseFloat(append(strings.Fields(rest), "0")[0], 64)
	return value
}

// memory is the kernel's count for a process, in MiB.
type memory struct {
	resident, peak float64
	// program is the part of resident that is mapped from the program's own file.
	program float64
}

func (r *rig) memory(of *process.Process) memory {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", of.PID()))
	require.NoError(r, err)
	mebibytes := func(label string) float64 { return figure(string(status), label) / 1024 }
	return memory{resident: mebibytes("VmRSS:"), peak: mebibytes("VmHWM:"), program: mebibytes("RssFile:")}
}
