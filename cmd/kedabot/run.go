package main

import (
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/kedabot/kedabot/bot"
	"github.com/kedabot/kedabot/internal/config"
)

func runCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "run",
		Short: "Serve /keda in Slack",
		Long: `Serve /keda in Slack until interrupted. Settings come from the environment:

  SLACK_BOT_TOKEN       the app's bot token (xoxb-…)
  SLACK_APP_TOKEN       an app-level token (xapp-…), for Socket Mode
  SLACK_SIGNING_SECRET  the app's signing secret, for HTTP instead
  SLACK_API_URL         default https://slack.com/api/
  KUBECONFIG            default ~/.kube/config, or else the Pod's ServiceAccount
  KEDABOT_NAMESPACE     where records are kept; default kedabot
  KEDABOT_CONFIG        an optional config file
  KEDABOT_LISTEN        where Slack's HTTP requests arrive; default 127.0.0.1:8080
  KEDABOT_OPS_LISTEN    /healthz, /readyz and /metrics; default 127.0.0.1:8081
  KEDABOT_WATCH_NAMESPACES  the only namespaces to see, with commas between; default all

For guardrails, which are off by default:

  KEDABOT_ADMISSION_LISTEN     where to serve the admission webhook
  KEDABOT_ADMISSION_CERT_DIR   the folder of its tls.crt and tls.key
  KEDABOT_VALIDATOR_TOKEN_DIR  the only folder that a Validator's token may come from`,
		Example: "  SLACK_BOT_TOKEN=xoxb-… SLACK_APP_TOKEN=xapp-… kedabot run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := readOptions(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
			if err != nil {
				return err
			}
			if os.Getenv("GOGC") == "" {
				options.Loaded = tightenCollector
			}
			return bot.Run(interruptible(cmd.Context()), options)
		},
	}
}

func readOptions(log slog.Handler) (bot.Options, error) {
	env, err := config.ReadEnv()
	return bot.Options{
		BotToken: env.BotToken, AppToken: env.AppToken, SigningSecret: env.SigningSecret, SlackAPIURL: env.APIURL,
		Namespace: env.Namespace, ConfigFile: env.File, Listen: env.Listen, OpsListen: env.OpsListen, WatchNamespaces: env.Watch,
		AdmissionListen: env.AdmissionListen, AdmissionCertDir: env.AdmissionCerts, ValidatorTokenDir: env.ValidatorTokens,
		Logger: slog.New(log),
	}, err
}

// tightenCollector is for a heap that is nearly all caches that last. Letting that double would only waste memory.
// A small one is left alone, since collecting it all the time would slow commands down.
func tightenCollector() {
	debug.FreeOSMemory()
	var memory runtime.MemStats
	if runtime.ReadMemStats(&memory); memory.HeapAlloc > 16<<20 {
		debug.SetGCPercent(25)
	}
}
