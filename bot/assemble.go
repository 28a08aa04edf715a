package bot

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kedabot/kedabot/bot/internal/command"
	"github.com/kedabot/kedabot/bot/internal/metrics"
	"github.com/kedabot/kedabot/bot/internal/notify"
	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/bot/internal/transport"
	"github.com/kedabot/kedabot/internal/alert"
	"github.com/kedabot/kedabot/internal/alert/remedy"
	"github.com/kedabot/kedabot/internal/alert/validator"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/change/request"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/cluster/preflight"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/hold/window"
)

type bot struct {
	env        config.Env
	settings   *config.Live
	log        *slog.Logger
	metrics    *metrics.Metrics
	slack      *send.Client
	fleet      fleet.Fleet
	writers    fleet.Writers
	local      *fleet.Cluster
	access     *rest.Config
	records    *api.Records
	journal    *journal.Journal
	editor     *request.Editor
	faults     *outbox.Faults
	pauses     *hold.Service
	alerts     *alert.Service
	validators *validator.Service
	windows    *window.Service
	announcer  *outbox.Announcer
	lockout    *alert.Lockout
	dispatcher *transport.Dispatcher
	token      *send.Watch
}

// assemble checks the settings and makes no request.
func assemble(options Options) (*bot, error) {
	env, err := config.Env{
		BotToken: options.BotToken, AppToken: options.AppToken, SigningSecret: options.SigningSecret, APIURL: options.SlackAPIURL,
		Namespace: options.Namespace, File: options.ConfigFile, Listen: options.Listen,
		OpsListen: options.OpsListen, Watch: options.WatchNamespaces,
		AdmissionListen: options.AdmissionListen, AdmissionCerts: options.AdmissionCertDir, ValidatorTokens: options.ValidatorTokenDir,
	}.Checked()
	file, fileErr := config.Load(env.File, rules.Names())
	if fileErr != nil {
		fileErr = fmt.Errorf("KEDABOT_CONFIG: %w", fileErr)
	}
	if err := errors.Join(err, fileErr); err != nil {
		return nil, err
	}

	b := &bot{env: env, settings: config.NewLive(file), log: redacting(options.Logger, env.Secrets()), metrics: metrics.New()}
	if b.slack, err = send.NewClient(env.APIURL, env.BotToken, env.AppToken); err != nil {
		return nil, err
	}
	b.slack.Failed, b.slack.Log, b.token = b.metrics.SlackFailed, b.log, &send.Watch{Client: b.slack}
	b.slack.UseCommand(string(file.SlashCommand))
	local, err := fleet.Config(options.Cluster, "")
	if err != nil {
		return nil, err
	}
	version := func() config.KEDAVersion { return b.settings.Current().KEDAVersion }
	connection, err := fleet.Connect(local, fleet.Options{ID: api.LocalCluster, Namespaces: env.Watched(), KEDAVersion: version}, b.log)
	if err != nil {
		return nil, err
	}
	b.local, b.access = connection.Cluster, connection.Access
	b.fleet, b.writers = fleet.Fleet{b.local.ID: b.local}, fleet.Writers{b.local.ID: connection.Writer}
	for id, settings := range file.Clusters {
		remote, err := fleet.ConnectRemote(string(id), settings, b.log)
		if err != nil {
			return nil, fmt.Errorf("KEDABOT_CONFIG: %w", err)
		}
		b.fleet[string(id)], b.writers[string(id)] = remote.Cluster, remote.Writer
	}
	b.slack.OneCluster = len(b.fleet) == 1
	return b, b.addServices()
}

func (b *bot) addServices() (err error) {
	if b.records, err = api.NewRecords(b.access, b.env.Namespace); err != nil {
		return err
	}
	b.journal = journal.New(b.records.Operations)
	notifier := notify.New(b.slack, b.thresholds, b.log)
	poster := outbox.NewPoster(notifier)
	box := &outbox.Outbox{
		Journal: b.journal, Poster: poster, Routes: b.routes, Resumers: access.NewResumers(b.fleet, b.settings).Of,
	}
	gate := &access.Gate{Directory: b.slack, Clusters: b.fleet, Config: b.settings, Log: b.log}
	b.faults = &outbox.Faults{Journal: b.journal, Poster: poster, Config: b.settings, Log: b.log}
	b.lockout = &alert.Lockout{ForbiddenAt: b.local.Health.ForbiddenAt, MissingRights: b.missingRights, Faults: b.faults, Log: b.log}

	hpas := remedy.NewHPAs(b.fleet, b.writers, b.settings, b.journal, notifier)
	holds := hold.Needs{
		Records: b.records.Pauses, Fleet: b.fleet, Writers: b.writers, Journal: b.journal, Outbox: box,
		Config: b.settings, MayRemoveHPA: hpas.MayRemove, Log: b.log,
	}
	terms, windows := hold.NewTermsWriter(holds), window.Writer{Store: b.records.Schedules, Fleet: b.fleet}
	b.editor = &request.Editor{
		Runner: request.Runner{Journal: b.journal, Outbox: box, Log: b.log}, Fleet: b.fleet, Events: b.writers,
		Writers: map[intent.Kind]request.Writer{
			intent.Extend: terms, intent.TakeOver: terms,
			intent.AddWindow: windows, intent.SkipWindow: windows, intent.UnskipWindow: windows,
			intent.RemoveWindow: windows, intent.TakeWindow: windows,
			intent.Silence: alert.SilenceWriter{Store: b.records.Silences}, intent.Unsilence: alert.UnsilenceWriter{Store: b.records.Silences},
			intent.SetTolerance: remedy.Tolerances{Fleet: b.fleet, Writers: b.writers}, intent.RemoveHPA: hpas,
		},
	}
	b.pauses = hold.NewService(holds, b.editor)
	b.validators = validator.NewService(b.records.Validators, b.fleet, b.settings, b.faults, b.env.ValidatorTokens, b.log)
	b.announcer = outbox.NewAnnouncer(b.journal, poster, b.log)
	b.alerts = alert.NewService(alert.Service{
		Records: b.records, Fleet: b.fleet, Events: b.writers, Pauses: b.pauses.Reader, Validators: b.validators,
		Announcer: b.announcer, Poster: poster, Editor: b.editor, MayRemoveHPA: hpas.MayRemove, Config: b.settings, Log: b.log,
	})
	b.windows = window.NewService(window.Needs{
		Records: b.records.Schedules, Fleet: b.fleet, Gate: gate, Pauses: b.pauses, Journal: b.journal,
		Poster: poster, Editor: b.editor, Log: b.log,
	})
	b.dispatcher = transport.NewDispatcher(command.NewHandler(command.Needs{
		Gate: gate, Fleet: b.fleet, Journal: b.journal, Editor: b.editor, Pauses: b.pauses, Alerts: b.alerts, Windows: b.windows, HPAs: hpas,
		Slack: b.slack, Notifier: notifier, FormKey: b.env.BotToken, Served: b.metrics.Served, Log: b.log,
	}), b.log)
	return nil
}

func (b *bot) routes(object api.ObjectRef) []string {
	return config.ChannelsForHolds(b.settings.Current().Alerts, b.fleet.Address(object))
}

func (b *bot) thresholds(object api.ObjectRef) remedy.Thresholds {
	if cluster := b.fleet[object.Cluster]; cluster != nil {
		if scaler := cluster.Inventory.Scaler(object); scaler != nil {
			return remedy.ThresholdsOf(cluster.Snapshots.Cached(scaler, b.settings.Current()))
		}
	}
	return remedy.Thresholds{Default: float64(b.settings.Current().DefaultTolerance)}
}

// duties are those in the cluster that holds the records.
func (b *bot) duties() preflight.Duties {
	return preflight.Duties{Records: b.env.Namespace, AlertsOnly: b.settings.Current().AlertsOnly}
}

func (b *bot) missingRights(ctx context.Context) ([]string, error) {
	return preflight.Checker{Cluster: b.local}.MissingRights(ctx, b.duties())
}

func (b *bot) preflight(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if err := (preflight.Checker{Cluster: b.local}).Check(ctx, b.duties(), b.log); err != nil {
		return err
	}
	if err := b.journal.CheckStore(ctx); err != nil {
		return fmt.Errorf("KEDABOT_NAMESPACE: %w", err)
	}
	return b.token.Start(ctx)
}
