package test

import (
	"bytes"
	"encoding/pem"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/sandbox"
)

// tripwire is a write to the API server at which the bot is killed.
type tripwire struct {
	method, resource string
	// skip lets so many such writes pass first.
	skip int
	// before loses the write. Otherwise it is stored, and only its answer is lost.
	before bool
}

// proxy stands between the bot and the API server.
type proxy struct {
	mutex   sync.Mutex
	wire    *tripwire
	victim  *sandbox.Bot
	tripped atomic.Bool
}

// intercept routes the bot's requests through a proxy. Call it before start.
func (w *world) intercept() *proxy {
	w.Helper()
	path, err := w.box.AccountKubeconfig(w.Context(), w.botNS, "kedabot")
	require.NoError(w, err)
	kubeconfig, err := clientcmd.LoadFromFile(path)
	require.NoError(w, err)
	target, err := url.Parse(w.box.Admin.Host)
	require.NoError(w, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.FlushInterval, forward.ErrorLog = -1, slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	forward.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(w.box.Admin))
	require.NoError(w, err)
	forward.ErrorHandler = func(answer http.ResponseWriter, _ *http.Request, err error) {
		http.Error(answer, "the test's proxy: "+err.Error(), http.StatusBadGateway)
	}

	p := &proxy{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(answer http.ResponseWriter, r *http.Request) {
		// The transport sends some requests again when others on its connection are cut off, as a killed bot's are.
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(answer, err.Error(), http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }

		wire, victim := p.match(r)
		if wire == nil {
			forward.ServeHTTP(answer, r)
			return
		}
		if !wire.before {
			forward.ServeHTTP(httptest.NewRecorder(), r)
		}
		victim.Kill()
		p.tripped.Store(true)
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, forward.ErrorLog
	server.StartTLS()
	w.Cleanup(func() {
		w.bot.Stop()
		server.Close()
	})
	for _, cluster := range kubeconfig.Clusters {
		cluster.Server, cluster.CertificateAuthorityData = server.URL,
			pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	}
	require.NoError(w, clientcmd.WriteToFile(*kubeconfig, path+".proxied"))
	w.options.Env = append(w.options.Env, "KUBECONFIG="+path+".proxied")
	return p
}

func (p *proxy) match(r *http.Request) (*tripwire, *sandbox.Bot) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	wire := p.wire
	if wire == nil || r.Method != wire.method || !strings.Contains(r.URL.Path, "/"+wire.resource) || r.URL.Query().Has("dryRun") {
		return nil, nil
	}
	if wire.skip--; wire.skip >= 0 {
		return nil, nil
	}
	p.wire = nil
	return wire, p.victim
}

// crash runs cause, and waits for that to kill the bot.
func (w *world) crash(p *proxy, wire tripwire, cause func()) {
	w.Helper()
	p.mutex.Lock()
	p.wire, p.victim = &wire, w.bot
	p.mutex.Unlock()
	cause()
	w.eventually("the crash", p.tripped.Load)
}

// settled waits until no request has anything left to do.
func (w *world) settled() {
	w.Helper()
	w.eventually("every request to be done", func() bool {
		return !slices.ContainsFunc(w.operations(), func(op api.Operation) bool {
			return op.Status.Phase == api.PhaseRunning || op.Status.ClaimedUntil != nil && time.Now().Before(op.Status.ClaimedUntil.Time)
		})
	})
}
