// Package bot runs kedabot.
package bot

import (
	"context"
	"log/slog"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/kedabot/kedabot/bot/internal/doctor"
)

// Options are the bot's settings. Each string stands for the environment variable beside it, and has the same default.
type Options struct {
	BotToken        string // SLACK_BOT_TOKEN
	AppToken        string // SLACK_APP_TOKEN
	SigningSecret   string // SLACK_SIGNING_SECRET
	SlackAPIURL     string // SLACK_API_URL
	Namespace       string // KEDABOT_NAMESPACE
	ConfigFile      string // KEDABOT_CONFIG
	Listen          string // KEDABOT_LISTEN
	OpsListen       string // KEDABOT_OPS_LISTEN
	WatchNamespaces string // KEDABOT_WATCH_NAMESPACES

	AdmissionListen   string // KEDABOT_ADMISSION_LISTEN
	AdmissionCertDir  string // KEDABOT_ADMISSION_CERT_DIR
	ValidatorTokenDir string // KEDABOT_VALIDATOR_TOKEN_DIR

	// Cluster is where KEDA and the bot's records are. If it is nil, KUBECONFIG or the Pod's ServiceAccount is used.
	Cluster *rest.Config
	// Logger never receives a token. If it is nil, slog's default is used.
	Logger *slog.Logger
	// Loaded, if it is set, is called once the caches of that cluster have been filled.
	Loaded func()
}

// Run serves commands until ctx ends, then finishes what it has acknowledged and returns nil.
// It returns an error at once for a bad setting, or a missing CRD or right.
func Run(ctx context.Context, options Options) error {
	b, err := assemble(options)
	if err != nil {
		return err
	}
	ctx = klog.NewContext(ctx, klogFor(b.log))
	if err := b.preflight(ctx); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	return b.run(ctx, options.Loaded)
}

// Doctor checks what Run would need, and prints what it finds, with the fix beside each failure. It changes nothing.
// It returns an error if any check has failed.
func Doctor(ctx context.Context, options Options, printLines func(...string)) error {
	b, err := assemble(options)
	if err != nil {
		return err
	}
	return doctor.Doctor{Env: b.env, Config: b.settings.Current(), Slack: b.slack, Fleet: b.fleet,
		Alerts: b.alerts, Journal: b.journal, Records: b.records}.
		Examine(klog.NewContext(ctx, klogFor(b.log)), printLines)
}
