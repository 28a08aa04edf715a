package bot

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/kedabot/kedabot/bot/internal/command"
	"github.com/kedabot/kedabot/bot/internal/metrics"
	"github.com/kedabot/kedabot/bot/internal/notify"
	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/bot/internal/transport"
	"github.com/kedabot/kedabot/internal/admission"
	"github.com/kedabot/kedabot/internal/alert"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/fleet"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/pause"
	"github.com/kedabot/kedabot/internal/preflight"
	"github.com/kedabot/kedabot/internal/rules"
	"github.com/kedabot/kedabot/internal/trouble"
	"github.com/kedabot/kedabot/internal/validator"
	"github.com/kedabot/kedabot/internal/window"
)

type bot struct {
	env        config.Env
	settings   *config.Live
	log        *slog.Logger
	metrics    *metrics.Metrics
	slack      *send.Client
	fleet      fleet.Fleet
	local      *fleet.Cluster
	records    *api.Client
	pauses     *pause.Service
	alerts     *alert.Service
	validators *validator.Service
	windows    *window.Service
	handler    *command.Handler
	herald     *admission.Herald
	dispatcher *transport.Dispatcher
	// slackAnswers is what the last check of the token found.
	slackAnswers atomic.Bool
}

// assemble checks the settings and makes no request.
func assemble(options Options) (*bot, error) {
	env, err := config.Env{
		BotToken: options.BotToken, AppToken: options.AppToken, SigningSecret: options.SigningSecret, APIURL: options.SlackAPIURL,
		Namespace: options.Namespace, File: options.ConfigFile, Listen: options.Listen, OpsListen: options.OpsListen, Watch: options.WatchNamespaces,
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
	b.slack.Failed = b.metrics.SlackFailed
	access, err := fleet.Config(options.Cluster, "")
	if err != nil {
		return nil, err
	}
	if b.local, err = fleet.NewCluster(api.LocalCluster, access, env.Watched(), b.log); err != nil {
		return nil, err
	}
	b.fleet = fleet.Fleet{b.local.ID: b.local}
	for id, settings := range file.Clusters {
		if b.fleet[string(id)], err = fleet.NewRemote(string(id), settings, b.log); err != nil {
			return nil, fmt.Errorf("KEDABOT_CONFIG: %w", err)
		}
	}
	b.slack.OneCluster = len(b.fleet) == 1
	return b, b.addServices()
}

func (b *bot) addServices() error {
	records, err := api.NewClient(b.local.Access, b.env.Namespace)
	if err != nil {
		return err
	}
	b.records = records
	notifier := notify.New(b.slack, b.log)
	b.pauses = pause.NewService(records, b.fleet, notifier, b.settings, b.log)
	troubles := &trouble.Reporter{Records: records, Config: b.settings, Notifier: notifier}
	b.validators = validator.NewService(records, b.fleet, b.settings, troubles, b.env.ValidatorTokens, b.log)
	b.herald = admission.NewHerald(records, b.settings, notifier, b.log)
	b.alerts = alert.NewService(alert.Service{
		Records: records, Fleet: b.fleet, Pauses: b.pauses, Validators: b.validators, Troubles: troubles, Notifier: notifier, Config: b.settings, Log: b.log,
	})
	b.windows = window.NewService(records, b.fleet, b.pauses, notifier, b.log)
	b.handler = &command.Handler{
		Fleet: b.fleet, Pauses: b.pauses, Alerts: b.alerts, Windows: b.windows, Slack: b.slack, Notifier: notifier, Config: b.settings,
		Suggested: kube.NewMemo[bool](command.SuggestFor), FormKey: b.env.BotToken, Served: b.metrics.Served, Log: b.log,
	}
	b.dispatcher = transport.NewDispatcher(b.handler, b.log)
	return nil
}

func (b *bot) preflight(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if err := (preflight.Checker{Cluster: b.local}).Check(ctx, preflight.Duties{Records: b.env.Namespace, AlertsOnly: b.settings.Current().AlertsOnly}, b.log); err != nil {
		return err
	}
	if err := b.pauses.CheckStore(ctx); err != nil {
		return fmt.Errorf("KEDABOT_NAMESPACE: %w", err)
	}
	_, err := b.slack.CheckToken(ctx)
	if rejected, ok := errors.AsType[*send.RejectedError](err); ok && rejected.Permanent() {
		return fmt.Errorf("SLACK_BOT_TOKEN: %w", err)
	}
	if send.WrongAddress(err) {
		return fmt.Errorf("SLACK_API_URL is not Slack's API, whose address ends in /api/: %w", err)
	}
	if b.slackAnswers.Store(err == nil); err != nil {
		// An outage of Slack's must not put the bot into a crash loop, with reminders waiting on its backoff.
		b.log.WarnContext(ctx, "cannot reach Slack yet: check SLACK_API_URL and the network", "error", err)
	}
	return nil
}
