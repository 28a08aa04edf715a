package test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

func (w *world) schedules() []api.Schedule {
	w.Helper()
	list, err := w.records().Schedules.List(w.Context(), metav1.ListOptions{})
	require.NoError(w, err)
	return list.Items
}

// storeWindow is a one-off window that was added some time ago.
func (w *world) storeWindow(name, object string, replicas int32, from time.Time, length time.Duration) {
	w.Helper()
	_, err := w.records().Schedules.Create(w.Context(), &api.Schedule{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: api.ScheduleSpec{
		Object: api.ObjectRef{Cluster: api.LocalCluster, Kind: keda.ScaledObject, Namespace: w.ns, Name: object},
		Hold:   api.Hold{Mode: api.ModeReplicas, Replicas: &replicas}, By: api.Person{User: oncall, Channel: w.ops},
		TimeZone: "UTC", From: metav1.NewTime(from), For: metav1.Duration{Duration: length},
	}}, metav1.CreateOptions{})
	require.NoError(w, err)
}

func TestKeepingWindows(t *testing.T) {
	w := running(t)
	const nightly = `schedule add checkout at 0 --cron "0 20 * * 1-5" --for 11h --tz Europe/Berlin`
	w.grant(groupOf(w.nobody), "get, pause, schedule", "")
	w.askAs(oncall, w.nobody, nightly, "You need the verb `resume`")
	w.askAs(oncall, w.viewers, nightly, "You need the verb `schedule`")
	w.ask(`schedule add checkout at 0 --cron "0 25 * * *" for 1h`, "cron is not valid")
	w.ask("schedule add checkout at 30 --cron @daily for 1h", "above the maxReplicaCount")
	w.ask("schedule add checkout at 0 for 1h", "Say when it starts")

	added := w.change(nightly, "scheduled a pause at 0", "Next runs")
	assert.Equal(t, 3, strings.Count(added.Shown(), "• "))
	first := w.schedules()[0].Name
	w.change("schedule skip checkout", "It will not start", "The next is")
	assert.Len(t, w.schedules()[0].Spec.Skip, 1)

	w.change("schedule add checkout from mon 9am for 1h", "scheduled a freeze", "once")
	w.askAs(lead, w.viewers, "schedule list", "2 windows", first)
	w.askAs(lead, w.nobody, "schedule remove checkout", "Which one?")
	w.change("schedule remove "+first, "removed the window")
	assert.Len(t, w.schedules(), 1)
}

func TestWindowsAfterDowntime(t *testing.T) {
	w := newWorld(t)
	w.deploy(apps("app", 4)...)
	w.start()
	w.change("freeze app-002", "holding")
	w.change("freeze app-003", "holding")
	w.change("resume app-003", "is resumed")
	w.bot.Stop()
	w.storeWindow("w-over", "app-000", 0, time.Now().Add(-2*time.Hour), time.Hour)
	for i := 1; i <= 3; i++ {
		w.storeWindow(fmt.Sprint("w-open", i), fmt.Sprint("app-00", i), 3, time.Now().Add(-time.Hour), 2*time.Hour)
	}
	w.start()
	w.posted("app-001` is holding at 3")
	w.posted("app-002", "did not start", "by hand")
	w.posted("app-003", "did not start", "by hand")

	// A resume by hand is not overruled, not even by a restart.
	w.change("resume app-001", "is resumed")
	w.bot.Stop()
	w.start()
	w.ask("schedule list", "3 windows")
	assert.Equal(t, []string{"", "", "paused=true", ""},
		[]string{w.holds("app-000"), w.holds("app-001"), w.holds("app-002"), w.holds("app-003")})
}
