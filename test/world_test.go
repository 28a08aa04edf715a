package test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/sandbox"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

const (
	oncall   = "U0ONCALL"
	lead     = "U0LEAD"
	guest    = "U0GUEST"
	outsider = "U0OUTSIDER"
	departed = "U0DEPARTED"
	sre      = "S0SRE"

	// patience is only ever used up by a failure.
	patience = time.Minute
	tick     = 50 * time.Millisecond
)

// world is one test's share of the cluster, with its own Slack and bot.
type world struct {
	*testing.T
	box *sandbox.Sandbox
	// ns holds the workloads, and botNS the bot's records.
	ns, botNS string
	// ops is bound to kedabot-operator in ns, and viewers to kedabot-viewer. nobody has no rights.
	ops, viewers, nobody string

	slack   *fakeslack.Server
	bot     *sandbox.Bot
	options sandbox.BotOptions
	// accounted maps each message that the test expected to what it showed then. Any other fails the test.
	accounted map[string]string
}

// newWorld prepares everything but the bot.
func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	return worldIn(t, box)
}

// newWorldApart has a cluster of its own, to break, to set up differently or to fill. KEDA takes up one ScaledJob
// at a time, so hundreds in the shared cluster keep every other test's waiting.
func newWorldApart(t *testing.T, options sandbox.Options) *world {
	t.Helper()
	t.Parallel()
	options.KEDA = cmp.Or(options.KEDA, os.Getenv("KEDA"))
	own, err := sandbox.Start(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, own.Stop()) })
	w := worldIn(t, own)
	w.options.Watch, own.BotEnv = nil, box.BotEnv
	return w
}

func worldIn(t *testing.T, in *sandbox.Sandbox) *world {
	t.Helper()
	id := fmt.Sprintf("t%08x", rand.Uint32()) // nothing is ever cleared away, so a test that is repeated needs new names
	channel := func(name string) string { return "C" + name + strings.ToUpper(id) }
	w := &world{
		T: t, box: in, ns: id, botNS: id + "-bot", ops: channel("OPS"), viewers: channel("VIEW"),
		nobody: channel("NONE"), accounted: map[string]string{},
	}

	scopes, err := w.box.Scopes(false)
	require.NoError(t, err)
	workspace := fakeslack.Workspace{
		Scopes: scopes, UserGroups: map[string][]string{sre: {lead}},
		Users: []fakeslack.User{
			{ID: oncall, Name: "oncall", Zone: "Asia/Kolkata"}, {ID: lead, Name: "lead", Zone: "UTC"},
			{ID: guest, Name: "guest", Guest: true}, {ID: outsider, Name: "outsider", Team: "T0OTHER"}, {
				ID: departed, Name: "departed", Deleted: true,
			},
		},
	}
	for _, id := range []string{w.ops, w.viewers, w.nobody} {
		workspace.Channels = append(workspace.Channels,
			fakeslack.Channel{ID: id, Name: strings.ToLower(id), HasBot: true, Members: []string{guest, lead, oncall}})
	}
	w.slack, err = fakeslack.Start(t.Context(), "127.0.0.1:0", workspace)
	require.NoError(t, err)
	t.Cleanup(w.finish)

	w.applyClusterWide(sandbox.Namespace(w.ns) + sandbox.Namespace(w.botNS))
	w.apply(sandbox.Binding(w.ops, "kedabot-operator") + sandbox.Binding(w.viewers, "kedabot-viewer"))
	w.installAccount("kedabot")
	// A bot that saw the whole cluster would raise alerts on the other tests.
	w.options = sandbox.BotOptions{Binary: binary, Slack: w.slack, Namespace: w.botNS, Watch: []string{w.ns, w.ns + "-b"}}
	return w
}

// running is a world with a bot, and checkout at 7 of 2 to 20 replicas.
func running(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.deploy(checkout())
	w.start()
	return w
}

func checkout() sandbox.App { return sandbox.App{Name: "checkout", Replicas: 7, Min: 2, Max: 20} }

// installAccount gives the bot's ServiceAccount the Role that we ship, and one ClusterRole.
func (w *world) installAccount(clusterRole string) {
	shipped, err := w.box.Client.RbacV1().Roles("kedabot").Get(w.Context(), "kedabot", metav1.GetOptions{})
	require.NoError(w, err)
	rules, err := json.Marshal(shipped.Rules)
	require.NoError(w, err)
	subjects := "subjects: [{kind: ServiceAccount, name: kedabot, namespace: " + w.botNS + "}]"
	require.NoError(w, w.box.Apply(w.Context(), w.botNS, `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: kedabot}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: kedabot}, rules: `+string(rules)+`}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: kedabot}, roleRef: {kind: Role, name: kedabot}, `+subjects+`}`))
	_ = w.box.Client.RbacV1().ClusterRoleBindings().Delete(w.Context(), w.botNS, metav1.DeleteOptions{}) // a roleRef cannot be changed
	w.applyClusterWide(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: ` + w.botNS +
		`}, roleRef: {kind: ClusterRole, name: ` + clusterRole + `}, ` + subjects + `}`)
}

// stripBot leaves the bot the rights that we ship, as edit changes each rule.
func (w *world) stripBot(edit func(*rbacv1.PolicyRule)) {
	role, err := w.box.Client.RbacV1().ClusterRoles().Get(w.Context(), "kedabot", metav1.GetOptions{})
	require.NoError(w, err)
	role.ObjectMeta = metav1.ObjectMeta{Name: w.botNS}
	for i := range role.Rules {
		edit(&role.Rules[i])
	}
	_, err = w.box.Client.RbacV1().ClusterRoles().Create(w.Context(), role, metav1.CreateOptions{})
	require.NoError(w, err)
	w.installAccount(w.botNS)
}

func (w *world) launch() {
	var err error
	w.bot, err = w.box.StartBot(w.Context(), w.options)
	require.NoError(w, err)
	w.options.Addresses = w.bot.Addresses
}

// addInstance starts a further bot, and waits until it serves.
func (w *world) addInstance() *sandbox.Bot {
	w.Helper()
	options := w.options
	options.Addresses = nil
	bot, err := w.box.StartBot(w.Context(), options)
	require.NoError(w, err)
	w.Cleanup(bot.Stop)
	require.NoError(w, bot.Await(w.Context(), bot.Ready))
	return bot
}

// leader is the identity that holds the Lease, if any.
func (w *world) leader() string {
	lease, err := w.box.Client.CoordinationV1().Leases(w.botNS).Get(w.Context(), "kedabot", metav1.GetOptions{})
	if err != nil {
		return ""
	}
	return ptr.Deref(lease.Spec.HolderIdentity, "")
}

func (w *world) awaitLeader(bot *sandbox.Bot) {
	w.Helper()
	w.eventually("the Lease to pass", func() bool { return strings.HasSuffix(w.leader(), bot.Addresses[1]) })
}

func (w *world) reconfigure(config string) {
	w.Helper()
	w.options.Config = config
	require.NoError(w, w.box.WriteConfig(w.botNS, config))
}

func apps(prefix string, count int) []sandbox.App {
	all := make([]sandbox.App, count)
	for i := range all {
		all[i] = sandbox.App{Name: fmt.Sprintf("%s-%03d", prefix, i), Replicas: 2, Min: 1, Max: 4}
	}
	return all
}

func (w *world) start() {
	w.Helper()
	w.launch()
	require.NoError(w, w.bot.Await(w.Context(), w.bot.Ready))
}

// finish holds every test to the same promises.
func (w *world) finish() {
	defer w.slack.Stop()
	if w.bot == nil {
		return
	}
	w.bot.Stop()
	log := w.bot.Log()
	assert.Empty(w, w.slack.Violations(), "Slack would have objected")
	for _, banned := range []string{"DATA RACE", "panicked", w.slack.BotToken, w.slack.AppToken,
		w.slack.SigningSecret, "/respond/", "ticket="} {
		assert.NotContains(w, log, banned)
	}
	for _, message := range w.slack.Messages() {
		_, expected := w.accounted[message.TS]
		expected = expected || message.OnlyFor != "" && strings.Contains(message.Shown(), "The cluster is slow") // it is, on a busy machine
		assert.True(w, expected, "a surplus message:\n%s", message.Shown())
	}
	if w.Failed() {
		w.Logf("the bot's log:\n%s\nthe messages:\n%s", log, w.transcript())
	}
}

func (w *world) eventually(what string, done func() bool) {
	w.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(tick) {
		if time.Now().After(deadline) {
			w.Fatalf("gave up waiting for %s", what)
		}
	}
}

// logLine is what the tests read of the bot's log.
type logLine struct {
	Msg, User, Channel, Namespace, Name, Change, Reason, Why string
}

func (w *world) logged(message string) []logLine {
	var lines []logLine
	for text := range strings.Lines(w.bot.Log()) {
		var line logLine
		require.NoError(w, json.Unmarshal([]byte(text), &line), "every line is JSON: %s", text)
		if line.Msg == message {
			lines = append(lines, line)
		}
	}
	return lines
}
