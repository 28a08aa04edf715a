package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
	"github.com/kedabot/kedabot/internal/sandbox/process"
)

// BotOptions say how to run the real binary.
type BotOptions struct {
	Binary string
	// Command is one to run in place of "run". It has a log of its own.
	Command string
	Slack   *fakeslack.Server
	// Namespace holds its records, and the ServiceAccount "kedabot" that it runs as.
	Namespace string
	// Config is the config file's contents.
	Config string
	// Watch confines it to some namespaces.
	Watch []string
	// HTTP chooses signed HTTP over Socket Mode.
	HTTP bool
	// AdmissionCerts is a folder with tls.crt and tls.key. It turns the webhook on, at the third address.
	AdmissionCerts string
	// Addresses are those of an earlier Bot that this one takes the place of, as a restarted container does.
	Addresses []string
	// Env is added last, and so overrides the rest.
	Env []string
}

// Bot is a running kedabot.
type Bot struct {
	*process.Process
	// URL is where Slack's requests go, and OpsURL where the probes are.
	URL, OpsURL string
	Addresses   []string
}

// StartBot does not wait for it to be ready. A second bot in the same namespace adds to the first one's log.
func (s *Sandbox) StartBot(ctx context.Context, options BotOptions) (*Bot, error) {
	kubeconfig, err := s.AccountKubeconfig(ctx, options.Namespace, "kedabot")
	if err != nil {
		return nil, err
	}
	addresses := options.Addresses
	if addresses == nil {
		if addresses, err = process.FreeAddresses(ctx, 3); err != nil {
			return nil, err
		}
	}
	files := filepath.Join(s.Dir, options.Namespace)
	if err := s.WriteConfig(options.Namespace, options.Config); err != nil {
		return nil, err
	}
	bot := &Bot{URL: "http://" + addresses[0], OpsURL: "http://" + addresses[1], Addresses: addresses}
	env := []string{
		"KUBECONFIG=" + kubeconfig, "KEDABOT_NAMESPACE=" + options.Namespace, "KEDABOT_CONFIG=" + files + ".yaml",
		"KEDABOT_LISTEN=" + addresses[0], "KEDABOT_OPS_LISTEN=" + addresses[1], "KEDABOT_WATCH_NAMESPACES=" + strings.Join(options.Watch, ","),
		"SLACK_API_URL=" + options.Slack.APIURL(), "SLACK_BOT_TOKEN=" + options.Slack.BotToken,
	}
	if options.AdmissionCerts != "" {
		env = append(env, "KEDABOT_ADMISSION_LISTEN="+addresses[2], "KEDABOT_ADMISSION_CERT_DIR="+options.AdmissionCerts)
	}
	if options.HTTP {
		env = append(env, "SLACK_SIGNING_SECRET="+options.Slack.SigningSecret)
		options.Slack.UseHTTP(bot.URL)
	} else {
		env = append(env, "SLACK_APP_TOKEN="+options.Slack.AppToken)
	}
	if options.Command != "" {
		files += "." + options.Command
	}
	bot.Process, err = process.Start(files+".log", slices.Concat(env, s.BotEnv, options.Env), options.Binary, cmp.Or(options.Command, "run"))
	return bot, err
}

// WriteConfig replaces the config file of the bots in a namespace.
func (s *Sandbox) WriteConfig(namespace, content string) error {
	return os.WriteFile(filepath.Join(s.Dir, namespace+".yaml"), []byte(content), 0o600)
}

// Ready asks the bot's readiness probe.
func (b *Bot) Ready(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, b.OpsURL+"/readyz", http.NoBody)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("/readyz answered %s", response.Status)
	}
	_ = response.Body.Close() // only the status matters
	return err
}

// Scopes returns those of one of the Slack app manifests that we ship, so that the stand-in grants no more.
func (s *Sandbox) Scopes(overHTTP bool) ([]string, error) {
	name := "socket-mode.yaml"
	if overHTTP {
		name = "http.yaml"
	}
	content, err := os.ReadFile(filepath.Join(s.root, "deploy", "slack", name))
	if err != nil {
		return nil, err
	}
	var manifest struct {
		OAuth struct {
			Scopes struct {
				Bot []string `json:"bot"`
			} `json:"scopes"`
		} `json:"oauth_config"`
	}
	if err := yaml.Unmarshal(content, &manifest); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return manifest.OAuth.Scopes.Bot, nil
}
