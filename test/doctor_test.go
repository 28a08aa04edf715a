package test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/sandbox"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

// doctor runs the command with the environment that the bot would have.
func (w *world) doctor() (output string, status int) {
	w.Helper()
	options := w.options
	options.Command = "doctor"
	run, err := w.box.StartBot(w.Context(), options)
	require.NoError(w, err)
	status = run.ExitCode()
	output = run.Log()
	require.NoError(w, os.Remove(filepath.Join(w.box.Dir, w.botNS+".doctor.log")))
	return output, status
}

func TestDoctorFindsWhatOnlySlackKnows(t *testing.T) {
	w := newWorld(t)
	w.options.Config = "channels: {" + w.ops + ": {}, " + w.viewers + ": {}}"
	w.editChannel(w.ops, func(channel *fakeslack.Channel) { channel.Shared = true })
	w.editChannel(w.viewers, func(channel *fakeslack.Channel) { channel.ReadOnly = true })
	w.slack.Edit(func(workspace *fakeslack.Workspace) {
		workspace.SocketModeOff, workspace.Rotating, workspace.OrgWide, workspace.NoCharts = true, true, true, true
		workspace.Scopes = slices.DeleteFunc(workspace.Scopes, func(scope string) bool { return scope == "app_mentions:read" })
	})
	w.applyClusterWide(sandbox.Namespace(w.ns + "-unwatched"))
	require.NoError(t, w.box.Apply(t.Context(), w.ns+"-unwatched", sandbox.Binding("CELSEWHERE", "kedabot-viewer")))
	w.slack.Inject("blocks.validate", 1, fakeslack.Fault{Code: "invalid_blocks"})
	output, _ := w.doctor()
	for _, line := range []string{
		"FAIL  Socket Mode is switched off", "FAIL  It is a rotating token", "WARN  It is a token of the whole organisation",
		"WARN  The app is from an older manifest.*threads", "FAIL  Slack refuses a change.*an injected fault",
		"WARN  Slack refuses the chart: .*unsupported type: data_visualization at /0", "WARN .*shared with another organisation",
		"FAIL .*is read-only",
	} {
		assert.Regexp(t, line, output)
	}
	assert.NotContains(t, output, "CELSEWHERE", "that channel is another install's")
}

// Slack gives each command to any one connection, and does not send it again.
func TestDoctorMakesNoConnectionThatCouldSwallowACommand(t *testing.T) {
	w := newWorld(t)
	output, _ := w.doctor()
	assert.Contains(t, output, "ok    SLACK_APP_TOKEN opens Socket Mode")
	assert.Zero(t, w.slack.Greeted())
	w.start()
	assert.Equal(t, 1, w.slack.Greeted())
}

func TestDoctorWarnsWhereAScriptsPauseWouldRemindNobody(t *testing.T) {
	const warning = "would remind nobody"
	w := newWorld(t)
	w.deploy(checkout())
	output, _ := w.doctor()
	assert.NotContains(t, output, warning, "a channel may resume it")

	require.NoError(t, w.box.Client.RbacV1().RoleBindings(w.ns).DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	output, _ = w.doctor()
	assert.Regexp(t, "WARN .*"+warning+".*checkout", output)
}
