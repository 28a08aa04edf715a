package test

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kedabot/kedabot/cmd/kedabot/terminal"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
)

// shell runs kedabot as the cluster's admin in the world's namespace, and returns all that it has printed.
func (w *world) shell(status int, line string) string {
	w.Helper()
	env := []string{"KUBECONFIG=" + w.box.AdminKubeconfig(), "KEDABOT_NAMESPACE=" + w.botNS}
	stdout, stderr, got := run(w.T, w.options.Binary, "", env, append(strings.Fields(line), "-n", w.ns)...)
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

func TestFlagsMeanWhatWasTyped(t *testing.T) {
	w := newWorld(t)
	w.deploy(checkout())
	w.shell(0, "pause checkout --replicas 010 --reason -5%")
	assert.Equal(t, "paused-replicas=10", w.holds("checkout"))
	w.shell(0, "pause checkout --replicas 08 --reason=--wait --yes")
	assert.Equal(t, "paused-replicas=8", w.holds("checkout"))
	assert.Equal(t, "--wait", w.scaler(keda.ScaledObject, "checkout").Annotations[api.AnnotationReason])
}

func TestAnInterruptedWaitSaysThatThePauseStays(t *testing.T) {
	t.Parallel()
	for format, interruption := range map[string]syscall.Signal{"text": syscall.SIGINT, "json": syscall.SIGTERM} {
		t.Run(format, func(t *testing.T) {
			w := newWorld(t)
			w.deploy(checkout())
			w.runPods(checkout(), 1) // nothing ends it, so the wait goes on
			command := exec.CommandContext(t.Context(), w.options.Binary, "pause", "checkout", "-n", w.ns, "--replicas=0", "--wait", "-o", format)
			var stdout strings.Builder
			command.Env, command.Stdout = append([]string{"KUBECONFIG=" + w.box.AdminKubeconfig()}, box.BotEnv...), &stdout
			pipe, err := command.StderrPipe()
			require.NoError(t, err)
			require.NoError(t, command.Start())
			stderr := bufio.NewReader(pipe)
			first, err := stderr.ReadString('\n')
			require.NoError(t, err)
			require.Contains(t, first, "waiting:")

			require.NoError(t, command.Process.Signal(interruption))
			said, err := io.ReadAll(stderr)
			require.NoError(t, err)
			assert.EqualError(t, command.Wait(), "signal: "+interruption.String(), "a shell stops its script only for this")
			if format == "json" {
				var report terminal.Report
				require.NoError(t, json.Unmarshal([]byte(stdout.String()), &report))
				assert.Equal(t, terminal.NotConfirmed, report.Outcome)
				said = []byte(report.Text())
			}
			assert.Regexp(t, "(?s)interrupted.*The pause stays.*kedabot resume scaledobject/checkout -n "+w.ns, string(said))
			assert.Equal(t, "paused-replicas=0", w.holds("checkout"))
		})
	}
}

func TestBadUsageExitsWithTwo(t *testing.T) {
	t.Parallel()
	for line, complaint := range map[string]string{
		"pause": "give a name, -l or --all", "why a b": "received 2", "why a*": "one autoscaler", "pause a --all": "not both",
		"limit a": "--min, --max", "limit a --min 5 --max 2": "above the maximum", "freeze a --only up": "scale-in or scale-out",
		"pause a --replicas 1 --only scale-in": "not both", "resume a --replicas 0": "above zero", "list -l =": "label selector",
		"pause a --replicas -1": "below zero", "pause a --replicas x": "invalid",
		"pause a --for 5": "--for", "pause a --for ever --auto-resume": "no time to resume", "freeze a --replicas 1": "unknown flag",
		"resume a --timeout soon": "--timeout", "why a -o yaml": "text or json", "why payments/checkout -n shop": "-n", "why a -n A_": "--namespace",
		"history --since then": "--since", "pause a --timeout 1m": "add --wait", "pause a --replicas 0x10": "whole number",
		"pause a --reason --wait": "--reason needs a value", "resume a --reason -y": "--reason needs a value",
		"freeze --reason --for=1h a": "--reason needs a value", "pause a -yn --wait": "--namespace needs a value",
		"history --by --since=1h": "--by needs a value", "check . --exclude --complete": "--exclude needs a value",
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

func TestTheTerminalChangesManyAfterAPreview(t *testing.T) {
	w := running(t)
	w.deploy(sandbox.App{Name: "cart", Replicas: 2, Min: 1, Max: 10})
	w.deployJob("reports")
	w.change("freeze checkout because incident", "holding at 7")

	assert.Regexp(t, `(?s)/cart: It would be frozen \(now at 2\).*--yes.*/checkout: Left out.*oncall.*/reports: Left out`, w.shell(1, "freeze --all"))
	assert.Contains(t, w.shell(0, "freeze --all --dry-run"), "/cart: Dry run")
	assert.Empty(t, w.holds("cart"))

	var reports terminal.Reports
	require.NoError(t, json.Unmarshal([]byte(w.shell(1, "pause "+w.ns+"/cart checkout --replicas 1 --yes -o json")), &reports))
	require.Len(t, reports.Items, 2)
	assert.Equal(t, terminal.Requested, reports.Items[0].Outcome)
	assert.Equal(t, terminal.Refused, reports.Items[1].Outcome, "a script must not go on while one is at another count")
	assert.Regexp(t, `(?s)/cart .*paused at 1 by admin.*/checkout .*oncall.*/reports`, w.shell(0, "list"))
	assert.NotContains(t, w.shell(0, "list --by oncall"), "/cart")

	assert.Contains(t, w.shell(0, "resume --all --yes"), "add --others")
	assert.Empty(t, w.holds("cart"))
	assert.NotEmpty(t, w.holds("checkout"))
	w.shell(0, "resume c* --yes --others")
	w.posted("no longer paused", "from a terminal by `admin`")
	w.ask("history checkout", "from a terminal by `admin`")
}

func TestCompletion(t *testing.T) {
	w := newWorld(t)
	w.deploy(checkout())
	plugin := filepath.Join(t.TempDir(), "kubectl_complete-keda")
	require.NoError(t, os.Symlink(w.options.Binary, plugin))
	kubeconfig, err := clientcmd.LoadFromFile(w.box.AdminKubeconfig())
	require.NoError(t, err)
	for want, words := range map[string][]string{
		"checkout": {"pause", "-n", w.ns, "che"}, w.ns + "/checkout": {"why", w.ns + "/"}, w.ns: {"list", "-n", ""},
		kubeconfig.CurrentContext: {"resume", "--context", ""}, "limit": {"lim"},
	} {
		stdout, _, _ := run(t, plugin, "", []string{"KUBECONFIG=" + w.box.AdminKubeconfig()}, words...)
		assert.Contains(t, strings.Fields(stdout), want, words)
	}
}

func TestAKubeconfigWithAnOIDCProviderWorks(t *testing.T) {
	t.Parallel()
	claims := fmt.Sprintf(`{"exp":%d}`, time.Now().Add(time.Hour).Unix())
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
	var sent atomic.Value
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent.Store(r.Header.Get("Authorization"))
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	kubeconfig := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(kubeconfig, fmt.Appendf(nil, `{"current-context":"c","contexts":[{"name":"c","context":{"cluster":"c","user":"u"}}],
		"clusters":[{"name":"c","cluster":{"server":%q,"insecure-skip-tls-verify":true}}],
		"users":[{"name":"u","user":{"auth-provider":{"name":"oidc","config":{"idp-issuer-url":%[1]q,"client-id":"k","id-token":%q}}}}]}`,
		server.URL, token), 0o600))
	run(t, binary, "", []string{"KUBECONFIG=" + kubeconfig}, "why", "checkout")
	assert.Equal(t, "Bearer "+token, sent.Load())
}
