package config_test

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/config"
)

const full = `
channels:
  C0PAYMENTS: &strict
    namespace: payments
    groups: [payments-oncall]
    allow: [U0LEAD, S0ONCALL]
    requireReason: true
    maxDuration: 1d
  C0LOCKED:
    <<: *strict
    allow: []
  C0PLAIN:
userGroups:
  S0ONCALL: [sre]
alerts:
  settle: 0s
  routes:
    - channel: C0ALERTS
      namespaces: ["*"]
      minSeverity: warning
reminders:
  default: 90 min
`

func TestParse(t *testing.T) {
	for name, text := range map[string]string{
		"plain": full, "from Windows": "\ufeff" + strings.ReplaceAll(full, "\n", "\r\n"), "between markers": "---\n---" + full + "---\n",
	} {
		file, err := config.Parse("config.yaml", []byte(text), []string{"at-max"})
		require.NoError(t, err, name)
		assert.Equal(t, config.Channel{
			Namespace: "payments", Groups: []config.Group{"payments-oncall"},
			Guardrails: config.Guardrails{
				Allow: []config.MemberID{"U0LEAD", "S0ONCALL"}, RequireReason: new(true), MaxDuration: config.Duration{Duration: 24 * time.Hour},
			},
		}, file.Channel("C0PAYMENTS"))
		assert.Equal(t, []config.MemberID{}, file.Channel("C0LOCKED").Allow, "an empty list lets nobody in")
		assert.Nil(t, file.Channel("C0PLAIN").Allow)
		assert.Equal(t, []config.Group{"sre"}, file.UserGroups["S0ONCALL"])
		assert.Equal(t, 90*time.Minute, file.Reminders.Default.Duration)
		assert.Equal(t, time.Hour, file.Reminders.Repeat.Duration, "what is not set keeps its default")
		assert.Zero(t, file.Alerts.Settle.Duration)
	}
	file, err := config.Parse("config.yaml", []byte("# nothing yet\n"), []string{"at-max"})
	require.NoError(t, err)
	assert.Equal(t, config.Defaults(), file)
}

func TestParseNamesTheLineAndTheSetting(t *testing.T) {
	for text, want := range map[string]string{
		"channels:\n  C0A:\n    namspace: x": "line 3: channels.C0A.namspace: there is no such setting; did " +
			"you mean namespace?",
		"colour: red": "line 1: colour: there is no such setting; here you can set " +
			"clusters, channels,",
		"channels:\n  '#payments': {}":                              `line 2: channels.#payments: "#payments" is not a channel ID`,
		"channels:\n  C0A:\n    groups: [a, system:masters]":        `line 3: channels.C0A.groups[1]: "system:masters" is refused`,
		"userGroups:\n  S0A: [' system:nodes']":                     `line 2: userGroups.S0A[0]: " system:nodes" is refused`,
		"channels:\n  C0A:\n    allow:\n":                           "line 3: channels.C0A.allow: it has no value",
		"channels:\n  C0A:\n    allow: U0LEAD":                      "line 3: channels.C0A.allow: it must be a list",
		"channels:\n  C0A:\n    allow: ['@lead']":                   `line 3: channels.C0A.allow[0]: "@lead" is not a user ID`,
		"channels:\n  C0A:\n    requireReason: maybe":               `line 3: channels.C0A.requireReason: "maybe" must be true or false`,
		"channels:\n  C0A:\n    namespace: Payments":                `line 3: channels.C0A.namespace: "Payments" is not a namespace's name`,
		"reminders:\n  default: 4":                                  `line 2: reminders.default: "4" is not a duration`,
		"reminders:\n  repeat: 0s":                                  `line 2: reminders.repeat: "0s" is not a duration`,
		"reminders: 4h":                                             "line 1: reminders: it must hold",
		"alerts:\n  routes:\n    - minSeverity: info":               "line 3: alerts.routes[0]: it needs channel",
		"channels:\n  C0A: {}\n  C0A: {}":                           `line 3: "C0A" is already set at line 2`,
		"colour: " + strings.Repeat("x", 5000):                      "line 1: a value may have at most 4096 bytes",
		"channels:\n\tC0A: {}":                                      "line 2: found character that cannot start any token: check the indentation",
		"channels:\n  C0A:\n    namespace: a\n   groups: [x]\n":     "did not find expected key: check the indentation",
		"alerts:\n  rules:\n    at-mux: {}":                         `line 3: alerts.rules.at-mux: there is no rule "at-mux"; did you mean at-max?`,
		"alerts:\n  rules:\n    at-max: {severity: high}":           `line 3: alerts.rules.at-max.severity: "high" is not`,
		"alerts:\n  digest: {schedule: daily}":                      `line 2: alerts.digest.schedule: "daily" is not a schedule`,
		"alerts:\n  digest: {schedule: '@daily', timeZone: Berlin}": `"Berlin" is not a time zone`,
		"alerts:\n  routes: [{channel: C0A, namespaces: ['a,b']}]":  `"a,b" can match nothing`,
		"confirmTimeout: {}":                                        "line 1: confirmTimeout: it must not be {}",
		"channels: {C0A: {cluster: eu}}":                            `line 1: channels.C0A.cluster: there is no cluster "eu"`,
		"admission: {overrides: [{mode: deny, rules: [nope]}]}":     `admission.overrides[0].rules[0]: there is no rule "nope"`,
		"defaultTolerance: 10":                                      `line 1: defaultTolerance: "10" is not a share`,
		"reminders: {}\n---\nchannels: {}":                          "line 2: a second document would be ignored",
		"channels: &a {C0A: *a}":                                    "line 1: channels.C0A: there is no such setting",
	} {
		_, err := config.Parse("config.yaml", []byte(text), []string{"at-max"})
		require.ErrorContains(t, err, want, text)
		assert.True(t, strings.HasPrefix(err.Error(), "config.yaml: "), err)
	}
}

func TestADigestCanComeOnDaySeven(t *testing.T) {
	file, err := config.Parse("config.yaml", []byte("alerts: {digest: {schedule: '0 9 * * 7'}}"), nil)
	require.NoError(t, err)
	assert.Equal(t, time.Sunday, file.Alerts.Digest.Next(time.Now()).UTC().Weekday())
}

func TestAHugeMistakeGetsAShortComplaint(t *testing.T) {
	keys := func(count int) []byte {
		var text []byte
		for i := range count {
			text = fmt.Appendf(text, "k%d: 1\n", i)
		}
		return text
	}
	_, err := config.Parse("f", keys(20_000), nil)
	require.EqualError(t, err, "f: line 10001: a section may have at most 10000 keys")
	_, err = config.Parse("f", keys(1000), nil)
	require.Error(t, err)
	assert.Len(t, strings.Split(err.Error(), "\n"), 50)
}

func TestEnv(t *testing.T) {
	env, err := config.Env{BotToken: "xoxb-1\n", AppToken: " xapp-2", APIURL: "http://127.0.0.1:1/api"}.Checked()
	require.NoError(t, err)
	assert.Equal(t, config.Env{
		BotToken: "xoxb-1", AppToken: "xapp-2", APIURL: "http://127.0.0.1:1/api/",
		Namespace: "kedabot", Listen: "127.0.0.1:8080", OpsListen: "127.0.0.1:8081",
	}, env)

	_, err = config.Env{BotToken: "xoxp-hush", AppToken: "xoxb-hush", APIURL: "slack.com",
		Namespace: "A_B", Listen: "8080", OpsListen: ":http"}.Checked()
	for _, name := range []string{"SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_API_URL",
		"KEDABOT_NAMESPACE", "KEDABOT_LISTEN", "KEDABOT_OPS_LISTEN"} {
		require.ErrorContains(t, err, name)
	}
	assert.NotContains(t, err.Error(), "hush")

	_, err = config.Env{BotToken: "xoxb-1"}.Checked()
	assert.ErrorContains(t, err, "SLACK_SIGNING_SECRET")
}

// documented is the example in the manual.
func documented(t testing.TB) []byte {
	t.Helper()
	page, err := os.ReadFile("../../docs/configuration.md")
	require.NoError(t, err)
	return bytes.Split(bytes.Split(page, []byte("```yaml\n"))[1], []byte("```"))[0]
}

func documentedRules() []string { return []string{"hpa-conflict", "at-max", "pause-blocked"} }

func TestTheManualShowsEverySettingAndItsDefault(t *testing.T) {
	file, err := config.Parse("manual", documented(t), documentedRules())
	require.NoError(t, err)
	for field := range reflect.TypeFor[config.File]().Fields() {
		assert.Contains(t, "\n"+string(documented(t)), "\n"+field.Tag.Get("yaml")+":")
	}
	defaults := config.Defaults()
	assert.Equal(t, defaults.Reminders, file.Reminders)
	assert.Equal(t, defaults.History, file.History)
	assert.Equal(t, defaults.ConfirmTimeout, file.ConfirmTimeout)
	assert.Equal(t, defaults.Alerts.Settle, file.Alerts.Settle)
}

func FuzzParse(f *testing.F) {
	f.Add(documented(f))
	f.Add([]byte("channels: {C01: &a {groups: [x], allow: []}, C02: {<<: *a}}\nadmission: {overrides: [{mode: deny}]}"))
	f.Fuzz(func(t *testing.T, content []byte) {
		file, err := config.Parse("file", content, documentedRules())
		if err != nil {
			assert.ErrorContains(t, err, "file: ")
			return
		}
		assert.Positive(t, min(file.Reminders.Default.Duration, file.Reminders.Repeat.Duration, file.Alerts.Sweep.Duration))
		for _, channel := range file.Channels {
			for _, group := range channel.Groups {
				assert.False(t, strings.HasPrefix(string(group), "system:"))
			}
		}
		if digest := file.Alerts.Digest; digest != nil {
			assert.NotZero(t, digest.Next(time.Now()))
		}
	})
}

func TestChannelDefaultsFillWhatAChannelLeavesOut(t *testing.T) {
	file, err := config.Parse("config.yaml", []byte(`
channelDefaults: {allow: [S0ONCALL], requireReason: true, maxDuration: 8h}
channels:
  C0SOME: {namespace: shop}
  C0OWN: {allow: [], requireReason: false, maxDuration: 2d}
  C0TEAM: {allow: [S0TEAM, U0LEAD]}`), nil)
	require.NoError(t, err)
	for _, id := range []string{"C0SOME", "C0UNLISTED", "D0DIRECT"} {
		assert.Equal(t, file.ChannelDefaults, file.Channel(id).Guardrails, id)
	}
	own := file.Channel("C0OWN")
	assert.False(t, own.NeedsReason())
	assert.Equal(t, []config.MemberID{}, own.Allow)
	assert.Equal(t, 48*time.Hour, own.MaxDuration.Duration)
	assert.True(t, file.Channel("C0TEAM").NeedsReason())
	assert.Equal(t, []config.UserGroupID{"S0ONCALL", "S0TEAM"}, file.GrantingUserGroups())

	for text, complaint := range map[string]string{
		"channelDefaults: {requireReasons: true}": "did you mean requireReason?",
		"channels: {C0OWN: {maxduration: 1h}}":    "did you mean maxDuration?",
		"channelDefaults: {namespace: shop}":      "namespace",
		"channelDefaults:\n  allow:":              "it has no value",
		"slashCommand: keda":                      "like /keda",
	} {
		_, err := config.Parse("config.yaml", []byte(text), nil)
		assert.ErrorContains(t, err, complaint, text)
	}
}
