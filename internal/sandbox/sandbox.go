// Package sandbox puts a local cluster, KEDA, a Slack stand-in and the real bot together, for the demo and the tests.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox/cluster"
	"github.com/kedabot/kedabot/internal/sandbox/fakekeda"
)

// Sandbox is a cluster with KEDA and kedabot's CRDs and roles.
type Sandbox struct {
	*cluster.Cluster
	// RealKEDA is false if the stand-in runs in its place.
	RealKEDA bool
	// Loads is nil without Options.Autoscaling.
	Loads *Loads
	// BotEnv is added to the environment of every bot.
	BotEnv []string

	standIn    *fakekeda.Operator
	root       string
	log        *slog.Logger
	logFile    *os.File
	background context.Context //nolint:containedctx // it lasts as long as the Sandbox
	cancel     context.CancelFunc
	running    sync.WaitGroup
}

// Root finds the repository from the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "deploy", "chart", "crds")); err == nil {
			return dir, nil
		}
	}
	return "", errors.Join(errors.New("run this inside kedabot's repository"), err)
}

// Options say what to run.
type Options struct {
	// KEDA is "real", or "stand-in" or empty, or "none" for its CRDs alone.
	KEDA string
	// DropTolerance makes HPAs lose their tolerance.
	DropTolerance bool
	// Autoscaling makes workloads follow their load, and gives them Pods. Without it, only KEDA itself moves a count.
	Autoscaling bool
}

// Start runs the sandbox in a new temporary folder.
func Start(ctx context.Context, options Options) (*Sandbox, error) {
	if !slices.Contains([]string{"", "stand-in", "real", "none"}, options.KEDA) {
		return nil, fmt.Errorf(`KEDA must be "real" or "stand-in", not %q`, options.KEDA)
	}
	root, err := Root()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "kedabot-sandbox-")
	if err != nil {
		return nil, err
	}
	s := &Sandbox{RealKEDA: options.KEDA == "real", root: root}
	if s.Cluster, err = cluster.Start(ctx, root, dir, options.DropTolerance); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	s.background, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if err := s.install(ctx, options); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *Sandbox) install(ctx context.Context, options Options) (err error) {
	if s.logFile, err = os.Create(filepath.Join(s.Dir, "stand-ins.log")); err != nil {
		return err
	}
	s.log = slog.New(slog.NewTextHandler(s.logFile, nil))
	s.background = klog.NewContext(s.background, logr.FromSlogHandler(s.log.Handler()))
	if err := errors.Join(s.InstallKEDA(ctx), s.InstallKedabot(ctx), s.Apply(ctx, "", rolloutCRD)); err != nil || options.KEDA == "none" {
		return err
	}
	if options.Autoscaling {
		s.Loads = &Loads{sources: map[string]Source{}}
		address, err := s.serve(ctx, s.Loads, (*http.Server).Serve)
		if err != nil {
			return err
		}
		s.Loads.url = "http://" + address
		s.inBackground(s.runPods)
		if address, err = s.serve(ctx, s.metricsServer(), s.withTLS); err == nil {
			err = s.RegisterMetrics(ctx, "metrics.k8s.io", address)
		}
		if err != nil {
			return err
		}
	}
	if !s.RealKEDA {
		return s.runStandIn(ctx, options.Autoscaling)
	}
	if err := s.RunKEDA(ctx, options.Autoscaling); err != nil || !options.Autoscaling {
		return err
	}
	return s.RunControllers(ctx)
}

func (s *Sandbox) runStandIn(ctx context.Context, autoscaling bool) (err error) {
	if s.standIn, err = fakekeda.New(s.Cluster, autoscaling); err != nil {
		return err
	}
	s.inBackground(func(ctx context.Context) error { return s.standIn.Run(ctx, s.log) })
	address, err := s.serve(ctx, s.standIn.Handler(), s.withTLS)
	if err == nil && autoscaling {
		err = s.RegisterMetrics(ctx, "external.metrics.k8s.io", address)
	}
	if err != nil {
		return err
	}
	return s.RegisterKEDAWebhook(ctx, address)
}

func (s *Sandbox) withTLS(server *http.Server, listener net.Listener) error {
	return server.ServeTLS(listener, filepath.Join(s.Dir, "tls.crt"), filepath.Join(s.Dir, "tls.key"))
}

// ReplaceAdapter gives the external metrics API to an adapter that is not KEDA's, and knows none of its metrics.
func (s *Sandbox) ReplaceAdapter(ctx context.Context) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+keda.ExternalMetricsPath, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"apiVersion":"v1","kind":"APIResourceList","groupVersion":"external.metrics.k8s.io/v1beta1",
			"resources":[{"name":"queue_length","namespaced":true,"kind":"ExternalMetricValueList","verbs":["get"]}]}`)
	})
	address, err := s.serve(ctx, mux, s.withTLS)
	if err != nil {
		return err
	}
	return s.RegisterMetrics(ctx, "external.metrics.k8s.io", address)
}

// serve runs a server on loopback until Stop, and returns its address.
func (s *Sandbox) serve(ctx context.Context, handler http.Handler, run func(*http.Server, net.Listener) error) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 5 * time.Second, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn)}
	s.inBackground(func(ctx context.Context) error {
		context.AfterFunc(ctx, func() { _ = server.Close() })
		return run(server, listener)
	})
	return listener.Addr().String(), nil
}

// KillKEDA ends KEDA's "adapter" or its "operator" for good.
func (s *Sandbox) KillKEDA(part string) {
	if s.RealKEDA {
		s.Kill(part)
	} else {
		s.standIn.Kill(part)
	}
}

func (s *Sandbox) inBackground(run func(context.Context) error) {
	s.running.Go(func() {
		if err := run(s.background); err != nil && s.background.Err() == nil {
			s.log.Error("a stand-in has stopped", "error", err)
		}
	})
}

// Stop ends every process that Start began, and deletes the folder.
func (s *Sandbox) Stop() error {
	s.cancel()
	s.running.Wait()
	crashes := s.Crashes()
	s.Cluster.Stop()
	return errors.Join(crashes, s.logFile.Close(), os.RemoveAll(s.Dir))
}
