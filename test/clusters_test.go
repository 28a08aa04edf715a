//go:build e2e

package test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kedabot/kedabot/internal/sandbox"
)

// remote is the same world, looking at a second real API server.
func (w *world) remote() *world {
	w.Helper()
	there := *w
	var err error
	there.box, err = sandbox.Start(w.Context(), sandbox.Options{KEDA: os.Getenv("KEDA")})
	require.NoError(w, err)
	w.Cleanup(func() { assert.NoError(w, there.box.Stop()) })
	there.applyClusterWide(sandbox.Namespace(w.ns))
	return &there
}

func TestTwoClusters(t *testing.T) {
	w := newWorld(t)
	w.deploy(checkout(), sandbox.App{Name: "cart", Replicas: 2, Min: 1, Max: 4})
	eu := w.remote()
	eu.deploy(checkout(), capped("ranker"))
	eu.apply(sandbox.Binding(w.ops, "kedabot-operator") + sandbox.Binding(w.nobody, "kedabot-responder"))
	kubeconfig, err := eu.box.AccountKubeconfig(t.Context(), "kedabot", "kedabot")
	require.NoError(t, err)
	w.alerting("clusters: {eu: {kubeconfig: " + kubeconfig + "}}\nchannels: {" + w.nobody + ": {cluster: eu}}")
	w.start()
	alert := w.posted("ranker` (cluster `eu`)")

	w.click(oncall, w.ask("pause checkout at 3", "Which do you mean?"), "eu: "+w.ns+"/checkout")
	w.posted("checkout` (cluster `eu`) is holding at 3")
	assert.Equal(t, []string{"", "paused-replicas=3"}, []string{w.holds("checkout"), eu.holds("checkout")})

	// Each cluster's own RBAC decides.
	w.askAs(oncall, w.nobody, "freeze "+w.ns+"/checkout --cluster local", "You need the verb `freeze`", "(cluster `local`)")
	w.sendAs(oncall, w.nobody, "resume checkout")
	w.posted("(cluster `eu`) is resumed")

	w.click(oncall, w.ask("freeze check*", "more than one cluster"), "all")
	w.click(oncall, w.replied("freeze of 2", "(cluster `local`)", "(cluster `eu`)"), "Confirm")
	w.posted("2 done")

	eu.box.KillAPIServer()
	outage := w.posted("I cannot reach the cluster `eu`")
	w.change("freeze cart", "cart` (cluster `local`) is holding")
	w.ask("resume checkout --cluster eu", "I cannot reach the cluster", "kubectl --context eu")
	w.bot.Stop()
	w.start()
	w.ask("list", "cart", "I cannot reach `eu`")
	w.change("resume cart", "is resumed")
	assert.True(t, w.alerts()[0].Open())

	require.NoError(t, eu.box.StartAPIServer(t.Context()))
	w.becomes(outage, "Resolved")
	assert.Empty(t, w.becomes(alert, "ranker").Earlier)
	w.change("resume checkout --cluster eu", "is resumed")
}

func TestCredentialsOfAFurtherCluster(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"rewritten", "plugin"} {
		t.Run(way, func(t *testing.T) {
			w := newWorld(t)
			w.deploy(checkout())
			// The same API server will do, under an account of its own that can be re-created.
			account := func() string {
				_ = w.box.Client.CoreV1().ServiceAccounts(w.ns).Delete(t.Context(), "far", metav1.DeleteOptions{})
				w.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: far}}")
				path, err := w.box.AccountKubeconfig(t.Context(), w.ns, "far")
				require.NoError(t, err)
				if way == "plugin" {
					viaPlugin(t, path)
				}
				return path
			}
			w.applyClusterWide("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: " + w.ns +
				"}, roleRef: {kind: ClusterRole, name: kedabot}, subjects: [{kind: ServiceAccount, name: far, namespace: " + w.ns + "}]}")
			path := account()
			w.options.Config = "clusters: {far: {kubeconfig: " + path + ", namespaces: [" + w.ns + "]}}"
			w.start()
			w.change("freeze checkout --cluster far", "holding at 7")

			old, err := clientcmd.BuildConfigFromFlags("", path)
			require.NoError(t, err)
			if way == "plugin" {
				old.ExecProvider, old.BearerToken = nil, issuedToken(t, path)
			}
			account()
			revoked := kubernetes.NewForConfigOrDie(old)
			w.eventually("the old token to be refused", func() bool {
				_, err := revoked.CoreV1().LimitRanges(w.ns).List(t.Context(), metav1.ListOptions{})
				return apierrors.IsUnauthorized(err)
			})
			// The first request with the old token may be the one that finds out.
			w.ask("status checkout --cluster far")
			w.change("resume checkout --cluster far", "is resumed")
		})
	}
}

// viaPlugin moves a kubeconfig's token to a file that an exec plugin prints.
func viaPlugin(t *testing.T, path string) {
	t.Helper()
	kubeconfig, err := clientcmd.LoadFromFile(path)
	require.NoError(t, err)
	const version = "client.authentication.k8s.io/v1"
	for _, user := range kubeconfig.AuthInfos {
		credential := fmt.Appendf(nil, `{"apiVersion": %q, "kind": "ExecCredential", "status": {"token": %q}}`, version, user.Token)
		require.NoError(t, os.WriteFile(path+".json", credential, 0o600))
		user.Token, user.Exec = "", &clientcmdapi.ExecConfig{
			APIVersion: version, Command: "/bin/cat", Args: []string{path + ".json"}, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		}
	}
	require.NoError(t, clientcmd.WriteToFile(*kubeconfig, path))
}

func issuedToken(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path + ".json")
	var credential struct{ Status struct{ Token string } }
	require.NoError(t, errors.Join(err, json.Unmarshal(content, &credential)))
	return credential.Status.Token
}
