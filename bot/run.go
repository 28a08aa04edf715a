package bot

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kedabot/kedabot/bot/internal/transport"
	"github.com/kedabot/kedabot/internal/alert"
	"github.com/kedabot/kedabot/internal/alert/admission"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/cluster/preflight"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// run stops in order: incoming requests and the timers first, then the work that was acknowledged, and only then
// the caches and probes that such work needs.
func (b *bot) run(ctx context.Context, loaded func()) error {
	ops, err := listen(ctx, "KEDABOT_OPS_LISTEN", b.env.OpsListen, b.log)
	if err != nil {
		return err
	}
	defer ops.Close() //nolint:errcheck // its server closes it too
	elector, err := b.elector(ops)
	if err != nil {
		return err
	}
	receive, connected, err := b.transport(ctx)
	if err != nil {
		return err
	}

	admit, err := b.webhook(ctx)
	if err != nil {
		return err
	}
	b.addGauges(elector.Leading, connected)

	var support parallel.Group
	defer support.Wait()
	supporting, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	parts, ctx := errgroup.WithContext(ctx)
	probes := opsHandler(b.metrics.Handler(), func() error { return b.readiness(ctx, connected) })
	support.Go(supporting, b.follow)
	support.Go(supporting, admit)
	support.Go(supporting, func(ctx context.Context) {
		if err := b.serve(ctx, ops, probes); err != nil {
			b.log.ErrorContext(ctx, "the probes have stopped", "error", err)
		}
	})
	support.Go(supporting, func(ctx context.Context) {
		if loaded != nil && b.local.Inventory.AwaitSync(ctx) == nil {
			loaded()
		}
	})

	parts.Go(func() error { return receive(ctx) })
	parts.Go(func() error { return b.standForElection(ctx, elector) })
	b.log.InfoContext(ctx, "started", "socketMode", b.env.AppToken != "", "namespace", b.env.Namespace,
		"keda", b.local.Version.Get(ctx).String())
	err = parts.Wait()
	b.dispatcher.Wait()
	return err
}

// follow keeps what every instance knows up to date, until ctx ends.
func (b *bot) follow(ctx context.Context) {
	loops := []parallel.Loop{
		b.records.Run, b.validators.Run, b.announcer.Run, b.token.Run,
		func(ctx context.Context) {
			b.slack.FollowUserGroups(ctx, func() bool { return len(b.settings.Current().GrantingUserGroups()) > 0 })
		},
		func(ctx context.Context) { b.settings.Watch(ctx, b.env.File, rules.Names(), b.log) },
	}
	for _, cluster := range b.fleet {
		loops = append(loops, cluster.Run, cluster.SeedHistory)
		if cluster != b.local {
			loops = append(loops, func(ctx context.Context) { b.checkRemote(ctx, cluster) })
		}
	}
	parallel.Run(ctx, loops...)
}

// checkRemote only logs what is wrong with a further cluster: it must not keep the bot from serving the others.
func (b *bot) checkRemote(ctx context.Context, cluster *fleet.Cluster) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err := (preflight.Checker{Cluster: cluster}).Check(ctx, preflight.Duties{AlertsOnly: b.settings.Current().AlertsOnly},
		b.log); err != nil {
		b.log.ErrorContext(ctx, "cannot use a cluster", "cluster", cluster.ID, "error", err)
	}
}

// standForElection does the leader's work for each term in office, and reports outages that leave no leader.
func (b *bot) standForElection(ctx context.Context, elector *kube.Elector) error {
	var outages parallel.Group
	defer outages.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	downSince := func() time.Time { return cmp.Or(b.local.Health.DownSince(), b.lockout.Since()) }
	outages.Go(ctx, func(ctx context.Context) { b.pauses.TellOfOutages(ctx, downSince, elector.LedLast) })
	outages.Go(ctx, func(ctx context.Context) { b.lockout.Run(ctx, elector.LedLast) })
	return elector.Run(ctx, b.lead)
}

// elector names this instance by its host and its probes' address: no two can share both, and a restart keeps them.
func (b *bot) elector(ops net.Listener) (*kube.Elector, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, fmt.Errorf("name this instance: %w", err)
	}
	return kube.NewElector(b.access, b.env.Namespace, host+"_"+ops.Addr().String(), b.log)
}

func (b *bot) transport(ctx context.Context) (receive func(context.Context) error, connected func() bool, err error) {
	if b.env.AppToken != "" {
		socket := transport.NewSocket(b.slack, b.dispatcher, b.log)
		return socket.Run, socket.Connected, nil
	}
	listener, err := listen(ctx, "KEDABOT_LISTEN", b.env.Listen, b.log)
	handler := transport.HTTP(b.env.SigningSecret, b.dispatcher)
	return func(ctx context.Context) error { return b.serve(ctx, listener, handler) }, func() bool { return true }, err
}

// webhook returns what serves admission, which does nothing if that is off.
func (b *bot) webhook(ctx context.Context) (func(context.Context), error) {
	if b.env.AdmissionListen == "" {
		return func(context.Context) {}, nil
	}
	secure, err := admission.TLS(b.env.AdmissionCerts)
	if err != nil {
		return nil, fmt.Errorf("KEDABOT_ADMISSION_CERT_DIR: %w", err)
	}
	listener, err := listen(ctx, "KEDABOT_ADMISSION_LISTEN", b.env.AdmissionListen, b.log)
	mux := http.NewServeMux()
	mux.Handle("POST /validate", &admission.Webhook{Cluster: b.local, Validators: b.validators,
		Config: b.settings, Announcer: b.announcer, Log: b.log})
	return func(ctx context.Context) {
		if err := b.serve(ctx, tls.NewListener(listener, secure), mux); err != nil {
			b.log.ErrorContext(ctx, "the webhook has stopped", "error", err)
		}
	}, err
}

// lead waits for the records first: until they are known, a pause would look unowned, and an alert resolved.
func (b *bot) lead(ctx context.Context) {
	if !kube.Await(ctx, b.records.Synced) {
		return
	}
	pruner := journal.Pruner{Journal: b.journal, Config: b.settings, InForce: b.pauses.Reader.InForce, Owes: outbox.Owes, Log: b.log}
	health := alert.Health{Faults: b.faults, Fleet: b.fleet, Records: b.records, Config: b.settings}
	parallel.Run(ctx, b.pauses.Lead, b.editor.Lead, b.windows.Lead, b.validators.Lead, b.alerts.Lead, pruner.Lead, health.Lead)
}

// readiness does not fail with the API server: people must still reach the bot, to be told of that.
// It does fail with the bot's own rights, since that takes a person to mend, and a rollout must not go on.
func (b *bot) readiness(ctx context.Context, connected func() bool) error {
	switch {
	case ctx.Err() != nil:
		return errors.New("shutting down")
	case b.lockout.Err() != nil:
		return b.lockout.Err()
	case !b.local.Inventory.Synced() || !b.records.Synced():
		return errors.New("the caches are still loading")
	case !connected():
		return transport.ErrNotConnected
	}
	return nil
}
