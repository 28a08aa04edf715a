//go:build e2e

package test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

// seedPauses stores pauses as the bot would have, each with an owner's channel of its own: Slack takes one message a second in each.
func (w *world) seedPauses(count int) {
	w.Helper()
	for i := range count {
		name, channel := fmt.Sprintf("job-%03d", i), fmt.Sprintf("C%03d", i)
		w.slack.Edit(func(workspace *fakeslack.Workspace) {
			workspace.Channels = append(workspace.Channels, fakeslack.Channel{ID: channel, HasBot: true})
		})
		w.apply(strings.Replace(sandbox.ScaledJob(name, 1), "{name: "+name+"}", "{name: "+name+`, annotations: {`+keda.Paused+`: "true"}}`, 1))
		object := api.ObjectRef{
			Cluster: api.LocalCluster, Kind: keda.ScaledJob, Namespace: w.ns, Name: name, UID: w.scaler(keda.ScaledJob, name).UID,
		}
		_, err := w.records().Pauses.Create(w.Context(), &api.Pause{
			ObjectMeta: metav1.ObjectMeta{Name: api.PauseName(object), Labels: map[string]string{api.AnnotationOperation: name}},
			Spec: api.PauseSpec{
				Object: object, Hold: api.Hold{Mode: api.ModeCurrent}, Operation: name, Since: metav1.Now(),
				Terms: api.Terms{Owner: api.Person{User: oncall, Channel: channel}}, Written: map[string]string{keda.Paused: "true"},
			},
		}, metav1.CreateOptions{})
		require.NoError(w, err)
	}
}

func TestLosingTheLeaderWith100RemindersDue(t *testing.T) {
	t.Parallel()
	// A leader posts at most eight at once, so no more can be caught between post and mark.
	for signal, mostRepeated := range map[syscall.Signal]int{syscall.SIGKILL: 8, syscall.SIGSTOP: 8, syscall.SIGTERM: 0} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorldApart(t, sandbox.Options{})
			w.seedPauses(100)
			w.options.Config = "alerts: {rules: {pause-blocked: {enabled: false}}}"
			w.start()
			w.awaitLeader(w.bot)
			other := w.addInstance()
			w.slack.Inject("chat.postMessage", 20, fakeslack.Fault{})
			w.slack.Inject("chat.postMessage", 16, fakeslack.Fault{Delay: 2 * time.Second})
			w.dueAt(time.Now())
			w.eventually("the reminders to begin", func() bool { return len(w.slack.Messages()) >= 20 })
			require.NoError(t, w.bot.Signal(signal))

			w.awaitLeader(other)
			w.eventually("every reminder", func() bool {
				return !slices.ContainsFunc(w.pauses(), func(p api.Pause) bool { return p.Status.Reminders != 1 })
			})
			if signal == syscall.SIGSTOP {
				require.NoError(t, w.bot.Signal(syscall.SIGCONT))
				w.eventually("the old leader to step down", func() bool { return len(w.logged("stepped down")) > 0 })
			}
			reminded := map[string]bool{}
			for _, m := range w.slack.Messages() {
				reminded[m.Channel], w.accounted[m.TS] = strings.Contains(m.Shown(), "time is up"), m.Shown()
			}
			assert.Equal(t, slices.Repeat([]bool{true}, 100), slices.Collect(maps.Values(reminded)))
			assert.LessOrEqual(t, len(w.slack.Messages()), 100+mostRepeated)
		})
	}
}
