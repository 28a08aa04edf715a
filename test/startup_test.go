package test

import (
	"errors"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
	"github.com/kedabot/kedabot/internal/sandbox/process"
)

// refusesToStart runs the bot, and expects it to exit and say why.
func (w *world) refusesToStart(phrases ...string) {
	w.Helper()
	earlier := 0
	if w.bot != nil {
		earlier = len(w.bot.Log())
	}
	w.launch()
	w.eventually("the bot to exit", func() bool {
		select {
		case <-w.bot.Exited():
			return true
		default:
			return false
		}
	})
	assert.Equal(w, 1, w.bot.ExitCode())
	for _, phrase := range phrases {
		assert.Contains(w, w.bot.Log()[earlier:], phrase)
	}
}

func TestABadSettingStopsStartUp(t *testing.T) {
	w := newWorld(t)
	free, err := process.FreeAddresses(t.Context(), 1)
	require.NoError(t, err)
	for setting, says := range map[string]string{
		"SLACK_BOT_TOKEN=":                    "SLACK_BOT_TOKEN is not set",
		"SLACK_BOT_TOKEN=" + w.slack.AppToken: "SLACK_BOT_TOKEN must be a bot token",
		"SLACK_BOT_TOKEN=xoxb-revoked":        "SLACK_BOT_TOKEN: Slack answered auth.test with invalid_auth",
		"SLACK_APP_TOKEN=xapp-revoked": "SLACK_APP_TOKEN: Slack answered apps.connections.open " +
			"with invalid_auth",
		"KEDABOT_CONFIG=/no/such/file":                                     "KEDABOT_CONFIG: open /no/such/file",
		"KEDABOT_NAMESPACE=elsewhere":                                      "operations.kedabot.dev in namespace elsewhere",
		"SLACK_API_URL=" + w.slack.URL:                                     "SLACK_API_URL is not Slack's API",
		"KUBECONFIG=/no/such/file":                                         "KUBECONFIG",
		"KEDABOT_OPS_LISTEN=" + strings.TrimPrefix(w.slack.URL, "http://"): "KEDABOT_OPS_LISTEN: listen",
	} {
		w.options.Env = []string{setting}
		w.refusesToStart(says)
	}
	assert.NotContains(t, w.bot.Log(), "-revoked")

	w.options.Env = []string{"KUBECONFIG=" + w.box.AdminKubeconfig(), "KEDABOT_NAMESPACE=elsewhere"}
	w.refusesToStart("KEDABOT_NAMESPACE", `namespaces "elsewhere" not found`)

	w.options.Env, w.options.Config = nil, "channels:\n  C0PAYMENTS:\n    maxDuration: soon\n"
	w.refusesToStart("line 3: channels.C0PAYMENTS.maxDuration")

	// Slack being down is not a bad setting.
	w.options.Env, w.options.Config = []string{"SLACK_API_URL=http://" + free[0]}, ""
	w.launch()
	w.eventually("the bot to keep trying", func() bool { return strings.Contains(w.bot.Log(), "reconnecting to Slack") })
}

func TestMissingRightsAreNamed(t *testing.T) {
	w := newWorld(t)
	w.stripBot(func(rule *rbacv1.PolicyRule) {
		if rule.APIGroups[0] == "keda.sh" {
			rule.Verbs = []string{"get", "patch"}
		}
	})
	w.refusesToStart("may not list, watch scaledobjects.keda.sh", "may not list, watch scaledjobs.keda.sh")
}

func TestProbesAndVersion(t *testing.T) {
	w := newWorld(t)
	w.start()
	for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, w.bot.OpsURL+path, http.NoBody)
		require.NoError(t, err)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, http.StatusOK, response.StatusCode, path)
	}
	assert.NotContains(t, w.bot.Log(), "the setup is incomplete", "the roles that we ship are enough")

	output, err := exec.CommandContext(t.Context(), binary, "version").Output()
	require.NoError(t, err)
	assert.Regexp(t, `^kedabot \S+ go`, string(output))
}

func (w *world) scrape() string {
	w.Helper()
	request, err := http.NewRequestWithContext(w.Context(), http.MethodGet, w.bot.OpsURL+"/metrics", http.NoBody)
	require.NoError(w, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(w, err)
	body, err := io.ReadAll(response.Body)
	require.NoError(w, errors.Join(err, response.Body.Close()))
	return string(body)
}

func TestMetrics(t *testing.T) {
	w := newWorld(t)
	w.deploy(checkout(), capped("ranker"))
	w.options.Config = "alerts: {settle: 1s}"
	w.start()
	w.slack.Inject("chat.postMessage", 1, fakeslack.Fault{Status: http.StatusBadGateway})
	w.change("freeze checkout for 3s", "holding at 7")
	w.replied("is stored")
	w.askAs(oncall, w.viewers, "resume checkout", "Not allowed")
	w.posted("time is up")
	for _, line := range []string{
		`kedabot_commands_total{command="freeze",outcome="ok"} 1`, `kedabot_commands_total{command="resume",outcome="refused"} 1`,
		`kedabot_command_duration_seconds_count{command="freeze"} 1`, `kedabot_slack_errors_total{code="http_502",method="chat.postMessage"} 1`,
		`kedabot_findings{rule="tolerance-unreachable",severity="warning"} 1`, `kedabot_queue_depth{queue="requests"} 0`,
		"kedabot_pauses 1", "kedabot_pauses_overdue 1", "kedabot_leader 1", "kedabot_slack_up 1", `kedabot_cluster_up{cluster="local"} 1`,
	} {
		w.eventually(line, func() bool { return strings.Contains(w.scrape(), "\n"+line+"\n") })
	}
}

func TestAChangedKEDAVersionCountsWithoutARestart(t *testing.T) {
	w := running(t)
	w.reconfigure("kedaVersion: 2.16.1")
	w.eventually("the reload", func() bool { return len(w.logged("reloaded the config file")) > 0 })
	w.ask("freeze checkout --only scale-in", "needs KEDA 2.18 or later")
	assert.Empty(t, w.holds("checkout"))
}
