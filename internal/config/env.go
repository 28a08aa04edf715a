// Package config reads kedabot's settings: the environment and the optional file.
package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/kelseyhightower/envconfig"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Env holds the settings that come from the environment. KUBECONFIG is client-go's to read.
type Env struct {
	BotToken      string `envconfig:"SLACK_BOT_TOKEN"`
	AppToken      string `envconfig:"SLACK_APP_TOKEN"`
	SigningSecret string `envconfig:"SLACK_SIGNING_SECRET"`
	APIURL        string `envconfig:"SLACK_API_URL"`
	Namespace     string `envconfig:"KEDABOT_NAMESPACE"`
	File          string `envconfig:"KEDABOT_CONFIG"`
	Listen        string `envconfig:"KEDABOT_LISTEN"`
	OpsListen     string `envconfig:"KEDABOT_OPS_LISTEN"`
	Watch         string `envconfig:"KEDABOT_WATCH_NAMESPACES"`

	AdmissionListen string `envconfig:"KEDABOT_ADMISSION_LISTEN"`
	AdmissionCerts  string `envconfig:"KEDABOT_ADMISSION_CERT_DIR"`
	ValidatorTokens string `envconfig:"KEDABOT_VALIDATOR_TOKEN_DIR"`
}

// ReadEnv reads the environment, unchecked.
func ReadEnv() (Env, error) {
	var env Env
	if err := envconfig.Process("", &env); err != nil {
		return Env{}, fmt.Errorf("read the environment: %w", err)
	}
	return env, nil
}

// Checked fills in the defaults and reports every bad setting by name. No error quotes a token.
func (e Env) Checked() (Env, error) {
	// A Secret made with echo ends in a newline, and a template leaves an unset value empty.
	tidy := func(value *string, fallback string) {
		if *value = strings.TrimSpace(*value); *value == "" {
			*value = fallback
		}
	}
	tidy(&e.BotToken, "")
	tidy(&e.AppToken, "")
	tidy(&e.SigningSecret, "")
	tidy(&e.File, "")
	tidy(&e.AdmissionListen, "")
	tidy(&e.AdmissionCerts, "")
	tidy(&e.ValidatorTokens, "")
	tidy(&e.APIURL, "https://slack.com/api/")
	tidy(&e.Namespace, "kedabot")
	tidy(&e.Listen, "127.0.0.1:8080")
	tidy(&e.OpsListen, "127.0.0.1:8081")
	e.APIURL = strings.TrimSuffix(e.APIURL, "/") + "/"

	problems := []error{e.checkTokens(), checkAddress("KEDABOT_LISTEN", e.Listen), checkAddress("KEDABOT_OPS_LISTEN", e.OpsListen)}
	if e.AdmissionListen != "" {
		problems = append(problems, checkAddress("KEDABOT_ADMISSION_LISTEN", e.AdmissionListen))
	}
	if (e.AdmissionListen == "") != (e.AdmissionCerts == "") {
		problems = append(problems, errors.New("KEDABOT_ADMISSION_LISTEN and KEDABOT_ADMISSION_CERT_DIR go together: set both or neither"))
	}
	if api, err := url.Parse(e.APIURL); err != nil || api.Host == "" || api.Scheme != "https" && api.Scheme != "http" {
		problems = append(problems, errors.New("SLACK_API_URL must be a URL like https://slack.com/api/"))
	}
	if len(validation.IsDNS1123Label(e.Namespace)) > 0 {
		problems = append(problems, fmt.Errorf("KEDABOT_NAMESPACE: %q is not a namespace's name", e.Namespace))
	}
	for _, namespace := range e.Watched() {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			problems = append(problems, fmt.Errorf("KEDABOT_WATCH_NAMESPACES: %q is not a namespace's name", namespace))
		}
	}
	return e, errors.Join(problems...)
}

// Watched lists the namespaces that the bot is confined to. None means the whole cluster.
func (e Env) Watched() []string {
	return slices.Compact(slices.Sorted(strings.FieldsSeq(strings.ReplaceAll(e.Watch, ",", " "))))
}

func (e Env) checkTokens() error {
	var problems []error
	switch {
	case e.BotToken == "":
		problems = append(problems, errors.New("SLACK_BOT_TOKEN is not set: copy the Bot User OAuth Token (xoxb-…) from your Slack "+
			"app's OAuth & Permissions page"))
	case strings.HasPrefix(e.BotToken, "xoxe"):
		problems = append(problems, errors.New("SLACK_BOT_TOKEN is a rotating token, which expires within 12 hours. Rotation cannot be "+
			"turned off again, so create the app anew from a manifest in deploy/slack, and use its xoxb- token"))
	case !strings.HasPrefix(e.BotToken, "xoxb-"):
		problems = append(problems, errors.New("SLACK_BOT_TOKEN must be a bot token, which starts with xoxb-"))
	}
	switch {
	case e.AppToken == "" && e.SigningSecret == "":
		problems = append(problems, errors.New("set SLACK_APP_TOKEN (xapp-…) for Socket Mode, or SLACK_SIGNING_SECRET for HTTP"))
	case e.AppToken != "" && !strings.HasPrefix(e.AppToken, "xapp-"):
		problems = append(problems, errors.New("SLACK_APP_TOKEN must be an app-level token, which starts with xapp-"))
	}
	return errors.Join(problems...)
}

func checkAddress(name, address string) error {
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf("%s: %q is not an address like 127.0.0.1:8080 or :8080", name, address)
	}
	return nil
}

// Secrets lists the values that must never be logged.
func (e Env) Secrets() []string { return []string{e.BotToken, e.AppToken, e.SigningSecret} }
