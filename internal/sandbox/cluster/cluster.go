// Package cluster runs a real etcd and kube-apiserver on loopback, with RBAC, KEDA's CRDs and what kedabot ships.
package cluster

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/keyutil"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox/process"
)

// Cluster is a running control plane. No kubelet runs, and no controller before RunControllers.
type Cluster struct {
	// Admin may do anything.
	Admin   *rest.Config
	Client  kubernetes.Interface
	Dynamic dynamic.Interface
	// Dir holds its logs, keys and data.
	Dir string
	// KEDAVersion is set by InstallKEDA.
	KEDAVersion keda.Version

	root          string
	dropTolerance bool
	apiFlags      []string

	mu        sync.Mutex
	stopped   bool
	processes []*process.Process
	// latest holds the last process that was started for each program.
	latest map[string]*process.Process
}

// Start keeps its files in dir. root is the repository, where "make tools" has put the programs.
// With dropTolerance, HPAs lose their tolerance, as they do by default before Kubernetes 1.35.
func Start(ctx context.Context, root, dir string, dropTolerance bool) (*Cluster, error) {
	c := &Cluster{Dir: dir, root: root, dropTolerance: dropTolerance, latest: map[string]*process.Process{}}
	if err := c.start(ctx); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context) error {
	addresses, err := process.FreeAddresses(ctx, 3)
	if err != nil {
		return err
	}
	etcdURL, peerURL, apiAddress := "http://"+addresses[0], "http://"+addresses[1], addresses[2]
	if err := c.writeCredentials(apiAddress); err != nil {
		return err
	}
	err = c.run(ctx, "bin/etcd", nil, process.Listening(addresses[0]),
		"--data-dir="+c.path("etcd"), "--unsafe-no-fsync", "--log-level=warn",
		"--listen-client-urls="+etcdURL, "--advertise-client-urls="+etcdURL,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL)
	if err != nil {
		return err
	}
	c.apiFlags = []string{
		"--etcd-servers=" + etcdURL, "--bind-address=127.0.0.1", "--secure-port=" + process.Port(apiAddress),
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
		"--tls-cert-file=" + c.path("tls.crt"), "--tls-private-key-file=" + c.path("tls.key"),
		"--token-auth-file=" + c.path("tokens.csv"), "--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + c.path("accounts.key"), "--service-account-signing-key-file=" + c.path("accounts.key"),
		// Requests for external metrics are passed on under this certificate.
		"--requestheader-client-ca-file=" + c.path("ca.crt"), "--requestheader-username-headers=X-Remote-User",
		"--requestheader-group-headers=X-Remote-Group",
		"--proxy-client-cert-file=" + c.path("tls.crt"), "--proxy-client-key-file=" + c.path("tls.key"),
		// Nothing here creates the default ServiceAccount that this plugin would demand of each Pod.
		"--disable-admission-plugins=ServiceAccount",
	}
	if c.knowsToleranceGate(ctx) {
		c.apiFlags = append(c.apiFlags, "--feature-gates=HPAConfigurableTolerance="+strconv.FormatBool(!c.dropTolerance))
	}
	return c.StartAPIServer(ctx)
}

func (c *Cluster) knowsToleranceGate(ctx context.Context) bool {
	// starting it reports what is wrong
	help, _ := exec.CommandContext(ctx, filepath.Join(c.root, ".cache", "bin", "kube-apiserver"), "--help").Output()
	return bytes.Contains(help, []byte("HPAConfigurableTolerance"))
}

// StartAPIServer starts it, at first or after KillAPIServer.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	// It takes more processor time than all else in the tests, much of it to collect garbage.
	return c.run(ctx, "bin/kube-apiserver", []string{"GOGC=250"}, c.ready, c.apiFlags...)
}

// KillAPIServer leaves etcd running.
func (c *Cluster) KillAPIServer() { c.Kill("kube-apiserver") }

func (c *Cluster) path(name string) string { return filepath.Join(c.Dir, name) }

// tool finds something that make has fetched.
func (c *Cluster) tool(name ...string) (string, error) {
	path := filepath.Join(append([]string{c.root, ".cache"}, name...)...)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf(`%s is missing: "make test", "make e2e" and "make demo" fetch what they need`, path)
	}
	return path, nil
}

// writeCredentials makes one certificate for everything that serves on loopback.
func (c *Cluster) writeCredentials(apiAddress string) (err error) {
	certificate, key, certErr := loopbackCertificate()
	accountKey, keyErr := keyutil.MakeEllipticPrivateKeyPEM()
	if err := errors.Join(certErr, keyErr); err != nil {
		return fmt.Errorf("generate keys: %w", err)
	}
	token := rand.Text()
	for name, content := range map[string][]byte{
		"ca.crt": certificate, "tls.crt": certificate, "tls.key": key, "accounts.key": accountKey,
		"tokens.csv": []byte(token + ",admin,admin,system:masters\n"),
	} {
		if err := os.WriteFile(c.path(name), content, 0o600); err != nil {
			return err
		}
	}
	c.Admin = &rest.Config{
		Host: "https://" + apiAddress, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: certificate},
		QPS: -1, UserAgent: "sandbox", WarningHandler: rest.NoWarnings{},
	}
	if c.Client, err = kubernetes.NewForConfig(c.Admin); err != nil {
		return err
	}
	if c.Dynamic, err = dynamic.NewForConfig(c.Admin); err != nil {
		return err
	}
	return c.writeKubeconfig(c.AdminKubeconfig(), token)
}

func (c *Cluster) ready(ctx context.Context) error {
	return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
}
