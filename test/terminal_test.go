package test

import (
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/terminal"
)

// shell runs kedabot as the cluster's admin in the world's namespace, and returns all that it has printed.
func (w *world) shell(status int, line string) string {
	w.Helper()
	env := []string{"KUBECONFIG=" + w.box.AdminKubeconfig(), "KEDABOT_NAMESPACE=" + w.botNS}
	stdout, stderr, got := run(w.T, binary, "", env, append(strings.Fields(line), "-n", w.ns)...)
	require.Equal(w, status, got, "kedabot %s:\n%s%s", line, stdout, stderr)
	if strings.Contains(line, "-o ") {
		return stdout
	}
	return stdout + stderr
}

func (w *world) report(status int, line string) (report terminal.Report) {
	w.Helper()
	require.NoError(w, json.Unmarshal([]byte(w.shell(status, line+" -o json")), &report))
	return report
}

func (w *world) podCount() int {
	pods, err := w.box.Client.CoreV1().Pods(w.ns).List(w.Context(), metav1.ListOptions{})
	require.NoError(w, err)
	return len(pods.Items)
}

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
		assert.Equal(t, terminal.NotConfirmed, report.Outcome)
		return strings.Contains(strings.Join(report.Problems, " "), "8 wanted, 5 ready. quota exceeded")
	})
}

func TestTheTerminalRefusesWhatTheBotWouldAskAbout(t *testing.T) {
	w := running(t)
	assert.Regexp(t, `(?s)Nothing was changed.*--yes.*above its maxReplicaCount`, w.shell(1, "pause checkout --replicas 30"))
	assert.Contains(t, w.shell(1, "freeze chekout"), "did you mean checkout?")
	assert.Contains(t, w.shell(1, "freeze checkout --as nobody"), `"nobody" cannot get`)
	reader := " --as reader --as-group " + groupOf(w.viewers)
	assert.Contains(t, w.shell(1, "freeze checkout"+reader), "You may not patch it")
	assert.Contains(t, w.shell(0, "why checkout"+reader), "cannot")
	assert.Equal(t, terminal.Refused, w.report(1, "freeze checkout --context nowhere").Outcome)
	assert.Empty(t, w.holds("checkout"))

	w.change("freeze checkout because incident", "holding at 7")
	assert.Regexp(t, `somebody else's pause.*oncall.*"incident"`, w.shell(1, "resume checkout"))
	assert.Equal(t, terminal.Requested, w.report(0, "resume checkout --yes").Outcome)
	w.posted("no longer paused")
}

func TestBadUsageExitsWithTwo(t *testing.T) {
	t.Parallel()
	for line, complaint := range map[string]string{
		"pause": "usage: kedabot pause NAME", "pause a b": "received 2", "pause a --replicas -1": "below zero", "pause a --replicas x": "invalid",
		"pause a --for 5": "--for", "pause a --for ever --auto-resume": "no time to resume", "freeze a --replicas 1": "unknown flag",
		"resume a --timeout soon": "--timeout", "why a -o yaml": "text or json", "why payments/checkout": "-n", "why a -n A_": "--namespace",
		"history --since then": "--since",
	} {
		_, stderr, status := run(t, binary, "", nil, strings.Fields(line)...)
		assert.Equal(t, 2, status, line)
		assert.Contains(t, stderr, complaint, line)
	}

	plugin := filepath.Join(t.TempDir(), "kubectl-keda")
	require.NoError(t, os.Symlink(binary, plugin))
	stdout, _, _ := run(t, plugin, "", nil, "pause", "--help")
	assert.Contains(t, stdout, "kubectl keda pause NAME")
}
