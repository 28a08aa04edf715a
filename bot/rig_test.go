package bot

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

const (
	oncall = "U0ONCALL"
	lead   = "U0LEAD"
	// Both channels have every right, unless a test takes some away. Alerts go to the second.
	ops    = "C0OPS"
	routed = "C0ALERTS"
	// aWhile is how long a person waits for an answer. It covers KEDA's confirmation and the edits that follow.
	aWhile = 5 * time.Second
)

func TestMain(m *testing.M) {
	// The default handlers pace themselves by the real clock.
	utilruntime.ErrorHandlers = nil
	os.Exit(m.Run())
}

type message = fakeslack.Message

// rig is the whole bot between a cluster and a Slack that are both in memory, on virtual time.
type rig struct {
	*testing.T
	cluster    *fakecluster.Cluster
	slack      *fakeslack.Server
	configFile string

	mutex     sync.Mutex
	instances []*instance
	// turn picks the instance for the next delivery.
	turn  int
	fault fault
	log   bytes.Buffer
	// replies holds all that was posted to each response URL.
	replies map[string]string
	// callsAtOnce counts the requests to the cluster that were made at the instant lastCall.
	lastCall    time.Time
	callsAtOnce int
}

// play runs a script against one instance and some apps. config is the content of the config file.
func play(t *testing.T, config string, apps []string, script func(*rig)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, replies: map[string]string{}, cluster: fakecluster.New(), configFile: filepath.Join(t.TempDir(), "config.yaml")}
		require.NoError(t, os.WriteFile(r.configFile, []byte(config), 0o600))
		r.slack = fakeslack.InMemory(fakeslack.Workspace{
			Scopes: slices.AppendSeq(slices.Collect(maps.Keys(send.Scopes())), maps.Keys(send.LaterScopes())),
			Users:  []fakeslack.User{{ID: oncall, Name: "oncall", Zone: "UTC"}, {ID: lead, Name: "lead", Zone: "UTC"}},
			Channels: []fakeslack.Channel{
				{ID: ops, HasBot: true, Members: []string{lead, oncall}}, {ID: routed, HasBot: true, Members: []string{lead, oncall}},
			},
		}, http.HandlerFunc(r.receive))
		for _, name := range apps {
			r.cluster.AddApp(name)
		}
		defer r.finish()
		r.addInstance()
		script(r)
	})
}

func one() []string { return []string{"cart"} }
func two() []string { return []string{"cart", "db"} }

const alerting = "alerts: {settle: 1s, routes: [{channel: " + routed + "}]}\n"

func (r *rig) finish() {
	for _, instance := range r.live() {
		instance.stop()
	}
	time.Sleep(time.Minute) // for the timers of libraries
	assert.Empty(r, r.slack.Violations(), "Slack would have objected")
	assert.NotContains(r, r.logged(), "panicked")
	if r.Failed() {
		r.Logf("the messages:\n%s\nthe log:\n%.20000s", r.transcript(), r.logged())
	}
}

// Write collects the log of every instance.
func (r *rig) Write(line []byte) (int, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.log.Write(line)
}

func (r *rig) logged() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.log.String()
}

func (r *rig) deliver(request fakeslack.Request) {
	r.Helper()
	require.NoError(r, r.slack.Deliver(r.Context(), request))
}

func (r *rig) command(user, channel, text string) fakeslack.Request {
	r.Helper()
	request, err := r.slack.NewCommand(user, channel, text)
	require.NoError(r, err)
	return request
}

func (r *rig) sendIn(channel, user, text string) {
	r.Helper()
	time.Sleep(time.Nanosecond) // virtual time moves only once the caches have caught up with what the script has changed
	r.deliver(r.command(user, channel, text))
	time.Sleep(aWhile)
}

func (r *rig) send(user, text string) {
	r.Helper()
	r.sendIn(ops, user, text)
}

// agree sends a command that asks first, and presses the first button of its question.
func (r *rig) agree(user, text string) {
	r.Helper()
	r.send(user, text)
	r.confirm(user)
}

func (r *rig) confirm(user string) {
	r.Helper()
	question := r.saw("Please confirm")
	i := slices.IndexFunc(question.Buttons(), func(b fakeslack.Button) bool { return strings.HasPrefix(b.Value, "v1:confirm:") })
	require.GreaterOrEqual(r, i, 0)
	r.click(user, question, question.Buttons()[i].Text.Text)
}

func (r *rig) press(user string, on message, label string) fakeslack.Request {
	r.Helper()
	request, err := r.slack.NewClick(user, on, label)
	require.NoError(r, err)
	return request
}

func (r *rig) click(user string, on message, label string) {
	r.Helper()
	r.deliver(r.press(user, on, label))
	time.Sleep(aWhile)
}

func (r *rig) submit(user string, values map[string]string) {
	r.Helper()
	form, open := r.slack.Forms()[user]
	require.True(r, open, "no form is open")
	r.deliver(fakeslack.NewSubmission(form, values))
	time.Sleep(aWhile)
}

func shows(content fakeslack.Content, phrases []string) bool {
	shown := content.Shown()
	return !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(shown, phrase) })
}

func (r *rig) showing(phrases ...string) []message {
	return slices.DeleteFunc(r.slack.Messages(), func(m message) bool { return !shows(m.Content, phrases) })
}

// saw returns the latest message that shows all of the phrases now.
func (r *rig) saw(phrases ...string) message {
	r.Helper()
	found := r.showing(phrases...)
	require.NotEmpty(r, found, "no message shows %q", phrases)
	return found[len(found)-1]
}

// now returns a message as it is after any edits.
func (r *rig) now(earlier message) message {
	r.Helper()
	all := r.slack.Messages()
	i := slices.IndexFunc(all, func(m message) bool { return m.TS == earlier.TS })
	require.GreaterOrEqual(r, i, 0, "the message is gone")
	return all[i]
}

// neverSaw checks every version of every message, whatever its case.
func (r *rig) neverSaw(phrase string) {
	r.Helper()
	for _, m := range r.slack.Messages() {
		for _, version := range append(m.Earlier, m.Content) {
			assert.NotContains(r, strings.ToLower(version.Shown()), strings.ToLower(phrase))
		}
	}
}

var (
	slackDate = regexp.MustCompile(`<!date\^\d+\^[^|]*\|([^>]*)>`)
	windowID  = regexp.MustCompile(`w-[0-9a-f]{8}`)
)

func describe(m message) string {
	where := "in " + m.Channel
	if m.OnlyFor != "" {
		where = "only for " + m.OnlyFor
	}
	text := fmt.Sprintf("--- %s\n%s\n", where, m.Shown())
	if buttons := m.Buttons(); len(buttons) > 0 {
		for _, button := range buttons {
			text += "[" + button.Text.Text + "]"
		}
		text += "\n"
	}
	return windowID.ReplaceAllString(slackDate.ReplaceAllString(text, "$1"), "w-ID")
}

func (r *rig) transcript() string {
	var out strings.Builder
	for _, m := range r.slack.Messages() {
		fmt.Fprintf(&out, "%.3000s", describe(m))
	}
	return out.String()
}

func (r *rig) annotations(app string) map[string]string {
	return fakecluster.Get[keda.Scaler](r.cluster, "scaledobjects", app).Annotations
}

// hold is "at 3", "max=5", "frozen" or "free".
func (r *rig) hold(app string) string {
	switch hold := keda.HoldOf(keda.ScaledObject, r.annotations(app)); {
	case hold == nil:
		return "free"
	case hold.Is(api.ModeReplicas):
		return fmt.Sprint("at ", *hold.Replicas)
	case hold.Limits():
		return hold.Limit.String()
	}
	return "frozen"
}

func (r *rig) assertHolds(app, want string) {
	r.Helper()
	assert.Equal(r, want, r.hold(app), app)
}

// annotate is someone with kubectl, who pauses an app at a count. With the count "null", they resume it.
// It returns the resource version that this has made.
func (r *rig) annotate(app, count string) string {
	return r.cluster.Patch("scaledobjects", app, "kubectl-annotate",
		fmt.Sprintf(`{"metadata":{"annotations":{%q:null,%q:%s}}}`, keda.Paused, keda.PausedReplicas, count))
}

func (r *rig) scale(app string, replicas int) {
	r.cluster.Patch("deployments", app, "kubectl", fmt.Sprintf(`{"spec":{"replicas":%d}}`, replicas))
	time.Sleep(aWhile)
}

// record returns one of an app's Pauses, or nil.
func (r *rig) record(app string) *api.Pause { return cmp.Or(r.records(app)...) }

func (r *rig) records(app string) []*api.Pause {
	return slices.DeleteFunc(fakecluster.List[api.Pause](r.cluster, "pauses"), func(record *api.Pause) bool { return record.Spec.Object.Name != app })
}

func (r *rig) operations() []*api.Operation {
	return fakecluster.List[api.Operation](r.cluster, "operations")
}

// deny takes verbs away from everyone in a channel.
func (r *rig) deny(channel string, verbs ...string) {
	r.cluster.SetRules(fakecluster.Rules{Denies: func(review authorizationv1.SubjectAccessReviewSpec) bool {
		return slices.Contains(review.Groups, "slack:channel:"+channel) && slices.Contains(verbs, review.ResourceAttributes.Verb)
	}})
}
