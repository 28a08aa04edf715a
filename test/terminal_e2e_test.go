//go:build e2e

package test

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/cmd/kedabot/terminal"
	"github.com/kedabot/kedabot/internal/keda"
)

func TestAMigrationScript(t *testing.T) {
	w := autoscaling(t)
	app := w.loaded("checkout", 40)
	assert.Contains(t, w.shell(0, "why deploy/checkout"), "`queue` is 40")

	// No bot runs yet.
	assert.Contains(t, w.shell(0, "pause checkout --replicas 0 --for 1h --reason migration --wait --timeout 1m"), "holding at 0. No Pods left.")
	assert.Zero(t, w.podCount())
	assert.Regexp(t, `(?s)Held at 0.*paused at 0 by admin.*"migration"`, w.shell(0, "why checkout"))
	resumed := w.report(0, "resume checkout --wait --timeout 1m")
	assert.Equal(t, terminal.Confirmed, resumed.Outcome)
	assert.Equal(t, *resumed.Replicas, *resumed.Ready)
	assert.Empty(t, w.scaler(keda.ScaledObject, "checkout").HoldAnnotations())
	w.awaitCount(app, 4)
	assert.Equal(t, terminal.Unchanged, w.report(0, "resume checkout").Outcome)

	// One script dies half way, and another has asked for an end.
	w.start()
	w.shell(0, "freeze checkout --for 1s --reason =1+1 --wait --timeout 1m")
	w.click(oncall, w.posted("time is up", "outside Slack by `admin`"), "Resume")
	w.posted("is resumed")
	w.shell(0, "pause checkout --replicas 2 --for 10s --auto-resume")
	w.posted("automatically", "outside Slack")
	w.posted("is resumed", "Automatically")
	w.awaitCount(app, 4)

	rows, err := csv.NewReader(strings.NewReader(w.shell(0, "history --since 90d -o csv"))).ReadAll()
	require.NoError(t, err)
	var story []string
	for _, row := range rows[1:] {
		story = append(story, strings.Join([]string{row[5], row[9], row[11], row[12]}, " "))
	}
	assert.Equal(t, []string{"outside-pause admin false '=1+1", "resume oncall false ", "outside-pause admin false ", "resume admin true "}, story)
	assert.Contains(t, w.shell(0, "history --since 90d"), "are gone")
}

func TestAWaitEndsWithWhatIsStillWrong(t *testing.T) {
	w := autoscaling(t)
	w.apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: pods}, spec: {hard: {pods: 5}}}")
	w.loaded("checkout", 20)
	w.eventually("the quota to be named", func() bool { // each try is a script that is run again
		report := w.report(1, "pause checkout --replicas 8 --wait --timeout 3s")
		assert.Equal(t, terminal.NotConfirmed, report.Outcome, report.Problems)
		return strings.Contains(strings.Join(report.Problems, " "), "8 wanted, 5 ready. quota exceeded")
	})
}

func TestTheTerminalResumesWarmAndLimits(t *testing.T) {
	w := autoscaling(t)
	first, second := w.loaded("checkout", 40), w.loaded("cart", 20)
	said := w.shell(0, "pause checkout cart --replicas 0 --yes --wait --timeout 1m")
	assert.Regexp(t, `/cart: It is holding at 0`, said)
	assert.Zero(t, w.podCount())

	assert.Contains(t, w.shell(0, "resume checkout --replicas previous --wait --timeout 1m"), "It has warmed up at 4.")
	assert.Empty(t, w.scaler(keda.ScaledObject, "checkout").HoldAnnotations())
	assert.Equal(t, 4, w.replicas(first))
	w.shell(0, "resume cart --replicas 2 --timeout 1m")
	assert.Empty(t, w.holds("cart"))

	w.shell(0, "limit --all --min current --yes --wait --timeout 1m")
	assert.EqualValues(t, 4, *w.hpa("checkout").Spec.MinReplicas)
	assert.EqualValues(t, 2, *w.hpa("cart").Spec.MinReplicas)
	w.shell(0, "resume --all --yes --wait --timeout 1m")
	w.awaitCount(second, 2)
}
