package bot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/kedabot/kedabot/bot/internal/transport"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
)

// instance is one life of one process. Once it is dead, it reaches neither the cluster nor Slack.
type instance struct {
	*bot
	handler http.Handler
	dead    atomic.Bool
	stop    func()
}

// fault stands between an instance and the cluster. forward passes the request on, and may be called late or never.
type fault func(from *instance, request *http.Request, forward func() *http.Response) (*http.Response, error)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

var errKilled = errors.New("the process was killed")

func (r *rig) addInstance() *instance {
	r.Helper()
	added := &instance{}
	unlessDead := func(next roundTripper) roundTripper {
		return func(request *http.Request) (*http.Response, error) {
			if added.dead.Load() {
				return nil, errKilled
			}
			return next(request)
		}
	}
	toCluster := unlessDead(func(request *http.Request) (*http.Response, error) { return r.reachCluster(added, request) })
	var err error
	added.bot, err = assemble(Options{
		BotToken: r.slack.BotToken, SigningSecret: r.slack.SigningSecret, SlackAPIURL: r.slack.APIURL(),
		Namespace: "bot", ConfigFile: r.configFile, Logger: slog.New(slog.NewTextHandler(r, nil)),
		Cluster: &rest.Config{
			Host: "http://cluster.invalid", Transport: toCluster, ContentConfig: rest.ContentConfig{ContentType: "application/json"},
		},
	})
	require.NoError(r, err)
	added.env.File = "" // polling a real file would take most of the tests' time
	added.slack.UseTransport(unlessDead(r.reachSlack))
	added.handler = transport.HTTP(r.slack.SigningSecret, added.dispatcher)

	r.mutex.Lock()
	r.instances = append(r.instances, added)
	identity := fmt.Sprint("instance-", len(r.instances))
	r.mutex.Unlock()
	elector, err := kube.NewElector(added.access, "bot", identity, added.log)
	require.NoError(r, err)
	ctx, cancel := context.WithCancel(klog.NewContext(r.Context(), klogFor(added.log)))
	var running parallel.Group
	running.Go(ctx, added.follow)
	running.Go(ctx, func(ctx context.Context) { assert.NoError(r, added.standForElection(ctx, elector)) })
	added.stop = func() {
		added.dead.Store(true)
		cancel()
		running.Wait()
		added.dispatcher.Wait()
	}
	time.Sleep(2 * time.Second)
	return added
}

func (r *rig) reachSlack(request *http.Request) (*http.Response, error) {
	if !strings.HasPrefix(request.URL.String(), r.slack.APIURL()) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
		r.mutex.Lock()
		r.replies[request.URL.String()] += string(body)
		r.mutex.Unlock()
	}
	return r.slack.Transport().RoundTrip(request)
}

// catchBusyLoop fails a test whose bot keeps calling without a rest. Virtual time would otherwise stand still for ever.
func (r *rig) catchBusyLoop(request *http.Request) {
	const most = 50_000
	r.mutex.Lock()
	if now := time.Now(); now.After(r.lastCall) {
		r.lastCall, r.callsAtOnce = now, 0
	}
	r.callsAtOnce++
	looping := r.callsAtOnce > most
	r.mutex.Unlock()
	if looping {
		r.Errorf("a busy loop, which includes %s %s", request.Method, request.URL.Path)
		<-request.Context().Done()
	}
}

func (r *rig) reachCluster(from *instance, request *http.Request) (*http.Response, error) {
	r.catchBusyLoop(request)
	r.mutex.Lock()
	fault := r.fault
	r.mutex.Unlock()
	if fault == nil || request.URL.Query().Has("watch") || request.URL.Query().Has("dryRun") {
		return r.cluster.RoundTrip(request)
	}
	// What has been sent goes on, even if its sender gives up.
	sent := request.Clone(context.WithoutCancel(request.Context()))
	if request.Body != nil {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
		sent.Body = io.NopCloser(bytes.NewReader(body))
	}
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	return fault(from, request, func() *http.Response {
		response, _ := r.cluster.RoundTrip(sent) // only a context that has ended makes it fail
		return response
	})
}

// live lists the instances that have not been stopped, dead or not.
func (r *rig) live() []*instance {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.instances)
}

// receive hands Slack's requests to the instances in turn.
func (r *rig) receive(w http.ResponseWriter, request *http.Request) {
	alive := slices.DeleteFunc(r.live(), func(candidate *instance) bool { return candidate.dead.Load() })
	if len(alive) == 0 {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	r.mutex.Lock()
	r.turn++
	next := alive[r.turn%len(alive)]
	r.mutex.Unlock()
	next.handler.ServeHTTP(w, request)
}

// restart kills every instance, and starts a new one, which has to wait for the Lease.
func (r *rig) restart() *instance {
	for _, old := range r.live() {
		old.stop()
	}
	started := r.addInstance()
	time.Sleep(15 * time.Second)
	return started
}

func (r *rig) inject(next fault) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.fault = next
}

// on applies a fault to the next few requests with that method and resource.
func (r *rig) on(method, resource string, times int32, apply fault) {
	var seen atomic.Int32
	r.inject(func(from *instance, request *http.Request, forward func() *http.Response) (*http.Response, error) {
		if request.Method == method && strings.Contains(request.URL.Path, "/"+resource) && seen.Add(1) <= times {
			return apply(from, request, forward)
		}
		return forward(), nil
	})
}

// onNth applies a fault to one request with that method and resource, counted from 1.
func (r *rig) onNth(method, resource string, n int32, apply fault) {
	var seen atomic.Int32
	r.on(method, resource, n, func(from *instance, request *http.Request, forward func() *http.Response) (*http.Response, error) {
		if seen.Add(1) < n {
			return forward(), nil
		}
		return apply(from, request, forward)
	})
}

func timedOut() *http.Response {
	return fakecluster.Refusal(apierrors.NewTimeoutError("the request did not complete in time", 0))
}

// commitsLate answers 504, and stores the write after a delay.
func commitsLate(delay time.Duration) fault {
	return func(_ *instance, _ *http.Request, forward func() *http.Response) (*http.Response, error) {
		time.AfterFunc(delay, func() { forward() }) //nolint:bodyclose // it is in memory
		return timedOut(), nil
	}
}

// neverCommits answers 504, and loses the write.
func neverCommits(*instance, *http.Request, func() *http.Response) (*http.Response, error) {
	return timedOut(), nil
}

// killsAfter stores the write, and kills its sender.
func killsAfter(from *instance, _ *http.Request, forward func() *http.Response) (*http.Response, error) {
	forward()
	from.dead.Store(true)
	return nil, errKilled
}

// killsBefore loses the write, and kills its sender.
func killsBefore(from *instance, _ *http.Request, _ func() *http.Response) (*http.Response, error) {
	from.dead.Store(true)
	return nil, errKilled
}
