//go:build record

package test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

// situation brings a running bot to a state that is worth pinning. It never edits a record, so that only the release has written them.
type situation struct {
	apps []sandbox.App
	// alerts routes alerts to the channel, and validator runs the example validator.
	alerts, validator bool
	// config is for a situation that has no alerts.
	config string
	// waits is true if a request is meant to be still under way.
	waits bool
	play  func(*world)
}

// TestRecordARelease runs a released binary, and stores what it wrote. docs/development.md has the command.
func TestRecordARelease(t *testing.T) {
	released, commit := os.Getenv("RELEASE_BINARY"), os.Getenv("RELEASE")
	require.True(t, filepath.IsAbs(released), "set RELEASE_BINARY to the absolute path of the released kedabot")
	require.NotEmpty(t, commit, "set RELEASE to the commit that it was built from")
	folder := filepath.Join(releases, commit)
	require.NoError(t, os.MkdirAll(folder, 0o750))

	for name, situation := range situations() {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.options.Binary = released
			w.save(filepath.Join(folder, name+".json"), w.record(situation))
		})
	}
}

func situations() map[string]situation {
	const limits = "allowLimits: true\n"
	one, two, stuck := []sandbox.App{checkout()}, apps("app", 2), []sandbox.App{capped("api")}
	return map[string]situation{
		"reminded": {apps: one, play: func(w *world) {
			w.change("pause checkout at 3 for 5s --notify @lead @s0sre because migration", "holding at 3")
			w.posted("time is up")
		}},
		"batch-reminded": {apps: two, play: func(w *world) {
			w.confirm("freeze app-* for 5s because outage", "freeze of 2")
			w.posted("2 done")
			w.posted("time is up", "2 autoscalers")
		}},
		"batch-extended-apart": {apps: two, play: func(w *world) {
			w.confirm("freeze app-* for 20s", "freeze of 2")
			w.posted("2 done")
			w.change("extend app-000 by 4h", "extended")
			require.NotContains(w, w.posted("time is up", "app-001").Shown(), "app-000")
		}},
		"batch-resumed": {apps: two, play: func(w *world) {
			w.confirm("pause app-* at 3 for 1h because outage", "pause at 3 of 2")
			w.posted("2 done")
			w.confirm("resume app-*", "resume of 2")
			w.posted("resume of 2", "2 done")
		}},
		"questions": {apps: append(apps("app", 2), checkout()), play: func(w *world) {
			w.ask("pause checkout at 30 for 1h", "above its maxReplicaCount")
			w.ask("freeze app-* for 1h", "freeze of 2")
		}},
		"replaced": {apps: one, play: func(w *world) {
			w.change("pause checkout at 5 for 4h because load test", "holding at 5")
			w.change("pause checkout at 3 for 1h --auto-resume", "holding at 3")
		}},
		"adopted": {apps: one, play: func(w *world) {
			w.annotate("checkout", keda.PausedReplicas, `"4"`)
			w.eventually("KEDA to hold it", func() bool { return w.replicas(checkout()) == 4 })
			w.change("adopt checkout for 1h", "holding at 4", "adopted by")
		}},
		"held-again": {apps: one, play: func(w *world) {
			w.change("pause checkout at 3 for 1h", "holding at 3")
			w.redeploy("argocd-controller", "checkout", 10)
			w.click(lead, w.posted("was scaled to 10"), "Hold again")
			w.posted("holding at 3")
		}},
		"extended": {apps: one, play: func(w *world) {
			w.change("freeze checkout for 1h", "holding at 7")
			w.change("extend checkout by 2h --notify @lead because it is slow", "extended")
		}},
		"window": {apps: one, play: func(w *world) {
			// The --from keeps the cron from starting, whenever the recording is loaded.
			w.change(`schedule add checkout at 2 --cron "0 20 * * 1-5" --from tomorrow 23:00 --for 11h --tz Europe/Berlin`, "Next runs")
			w.change("schedule skip checkout", "It will not start")
			w.change("schedule add checkout at 3 from now for 1h because backup", "It starts now")
			w.posted("holding at 3", "By the window")
		}},
		"window-for-many": {apps: one, play: func(w *world) {
			const add = `schedule add --all at 2 --cron "0 20 * * 1-5" --from tomorrow 23:00 --for 11h --tz Europe/Berlin`
			w.click(oncall, w.ask(add, "Please confirm"), "Confirm")
			w.posted("Next runs")
		}},
		"alert": {apps: stuck, alerts: true, play: func(w *world) {
			w.posted("Will never scale out")
		}},
		"silence": {apps: stuck, alerts: true, play: func(w *world) {
			alert := w.posted("Will never scale out")
			w.click(oncall, alert, "Silence")
			require.Empty(w, w.submit(oncall, map[string]string{"for": "2h", "reason": "limits rise"}))
			w.becomes(alert, "Silenced by")
		}},
		"trouble": {alerts: true, play: func(w *world) {
			require.NoError(w, w.box.WriteConfig(w.botNS, w.options.Config+"remindres: {}\n"))
			w.posted("the last good one stays in force")
		}},
		"validator": {apps: one, alerts: true, validator: true, play: func(w *world) {
			w.awaitValidator("platform", "Answering")
			w.posted("platform/owner-missing")
		}},
		"limit": {apps: one, config: limits, play: func(w *world) {
			w.change("limit checkout min 5 max 30 for 1h because sale", "limited to 5–30")
		}},
		"limit-on-limit": {apps: one, config: limits, play: func(w *world) {
			w.change("limit checkout max 30 for 4h because sale", "limited to at most 30")
			w.change("limit checkout max 40 for 1h --auto-resume", "limited to at most 40")
		}},
		"limit-under-pause": {apps: one, config: limits, play: func(w *world) {
			w.change("limit checkout max 30 for 4h because sale", "limited to at most 30")
			w.change("pause checkout at 3 for 1h --auto-resume because migration", "holding at 3")
		}},
		"pauses-on-pauses": {apps: one, play: func(w *world) {
			w.sendAs(lead, w.ops, "pause checkout at 6 for 8h because load test")
			w.posted("holding at 6")
			w.click(oncall, w.ask("pause checkout at 5 for 4h --auto-resume because backup", "Please confirm"), "Pause anyway")
			w.posted("holding at 5")
			w.change("pause checkout at 3 for 1h --auto-resume because migration", "holding at 3")
		}},
		"warm-up": {apps: one, waits: true, play: func(w *world) {
			w.runPods(checkout(), 3)
			w.change("pause checkout at 3 for 1h because migration", "holding at 3")
			w.change("resume checkout at 6", "6 wanted, 3 ready")
		}},
		"outside": {apps: one, alerts: true, play: func(w *world) {
			until := time.Now().Add(5 * time.Second).UTC().Format(time.RFC3339)
			w.patch("checkout", `{"metadata":{"annotations":{"`+keda.PausedReplicas+`":"4",
				"kedabot.dev/until":"`+until+`","kedabot.dev/reason":"migration","kedabot.dev/paused-by":"pipeline"}}}`)
			w.posted("time is up", "outside Slack")
		}},
		"outside-under-pause": {apps: one, alerts: true, play: func(w *world) {
			w.shell(0, "pause checkout --replicas 4 --for 4h --reason migration")
			w.awaitRecords("Pause", 1)
			w.click(oncall, w.ask("pause checkout at 3 for 1h --auto-resume", "Please confirm"), "Pause anyway")
			w.posted("holding at 3")
		}},
		"terminal": {apps: one, alerts: true, play: func(w *world) {
			w.shell(0, "pause checkout --replicas 4 --for 1h --auto-resume --reason migration")
			w.awaitRecords("Pause", 1)
		}},
		"notes": {apps: two, play: func(w *world) {
			w.change("freeze app-000", "holding at 2") // by now the leader watches
			w.annotate("app-001", keda.PausedReplicas, `"4"`)
			w.awaitRecords("Operation", 2)
			w.annotate("app-001", keda.PausedReplicas, "null")
			w.awaitRecords("Operation", 3)
		}},
		"offered": {apps: append(apps("app", 2), checkout()), play: func(w *world) {
			w.confirm("freeze app-* for 1h because outage", "freeze of 2")
			w.posted("2 done")
			w.change("pause checkout at 3 for 2h", "holding at 3")
			w.clickInHome(oncall, "Hand over all…")
			require.Empty(w, w.submit(oncall, map[string]string{"person": lead}))
			w.posted("asks you to take over", "3 autoscalers")
		}},
		"packed": {apps: two, play: func(w *world) {
			w.confirm("pause app-* at 3 for 1h because outage", "pause at 3 of 2")
			w.posted("2 done")
			// The resume records the annotations that it finds. In JSON this one passes 1 MiB, and it packs into very little.
			w.annotate("app-000", "kedabot.dev/reason", `"`+strings.Repeat("<", 200_000)+`"`)
			w.confirm("resume app-*", "resume of 2")
			w.posted("resume of 2", "2 done")
			require.True(w, slices.ContainsFunc(w.storedRecords(), func(record json.RawMessage) bool { return packedField.Match(record) }))
		}},
	}
}

// clickInHome opens a user's Home tab, and presses the button with that label.
func (w *world) clickInHome(user, label string) {
	w.Helper()
	w.deliver(fakeslack.NewVisit(user, "home"))
	w.eventually("the Home tab", func() bool { return len(w.slack.Homes()[user].Blocks) > 0 })
	home := w.slack.Homes()[user]
	buttons := home.Content().Buttons()
	i := slices.IndexFunc(buttons, func(button fakeslack.Button) bool { return button.Text.Text == label })
	require.GreaterOrEqual(w, i, 0, "no button %q", label)
	request, err := fakeslack.NewHomeClick(user, home, buttons[i].Value)
	require.NoError(w, err)
	w.deliver(request)
}

func (w *world) record(situation situation) recording {
	w.options.Config = situation.config
	if situation.alerts {
		w.alerting("")
	}
	recorded := recording{Namespace: w.ns, Channel: w.ops, Config: w.options.Config}
	if situation.validator {
		recorded.Validator = w.serveExampleValidator()
		w.addValidator("platform", `url: "http://`+recorded.Validator+`", timeout: 5s`)
	}
	w.deploy(situation.apps...)
	w.start()
	situation.play(w)
	if !situation.waits {
		w.settled()
	}
	// A message is noted in its record only after it has been posted.
	w.eventually("the records to stop changing", func() bool {
		before := w.storedRecords()
		time.Sleep(3 * time.Second)
		return reflect.DeepEqual(before, w.storedRecords())
	})
	w.bot.Stop()

	recorded.At = time.Now().UTC().Truncate(time.Second)
	recorded.Records = w.storedRecords()
	for _, app := range situation.apps {
		recorded.ScaledObjects = append(recorded.ScaledObjects, w.storedScaler(app))
	}
	for _, posted := range w.slack.Messages() {
		posted.Earlier = nil
		recorded.Messages = append(recorded.Messages, posted)
	}
	return recorded
}

func (w *world) storedRecords() []json.RawMessage {
	var records []json.RawMessage
	for _, resource := range api.Resources() {
		client := w.box.Dynamic.Resource(api.GroupVersion().WithResource(resource)).Namespace(w.botNS)
		list, err := client.List(w.Context(), metav1.ListOptions{})
		require.NoError(w, err)
		for _, record := range list.Items {
			record.SetManagedFields(nil)
			encoded, err := record.MarshalJSON()
			require.NoError(w, err)
			records = append(records, encoded)
		}
	}
	return records
}

func (w *world) storedScaler(app sandbox.App) recordedScaler {
	resource := w.box.Dynamic.Resource(schema.GroupVersionResource{Group: keda.Group, Version: "v1alpha1", Resource: "scaledobjects"})
	object, err := resource.Namespace(w.ns).Get(w.Context(), app.Name, metav1.GetOptions{})
	require.NoError(w, err)
	replicas, err := w.workload(app).Replicas(w.Context())
	require.NoError(w, err)
	pods, err := w.box.Client.CoreV1().Pods(w.ns).List(w.Context(), metav1.ListOptions{LabelSelector: "app=" + app.Name})
	require.NoError(w, err)

	managerOf := func(field string) string {
		entries := object.GetManagedFields()
		i := slices.IndexFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
			return strings.Contains(entry.FieldsV1.String(), `"f:`+field+`"`)
		})
		require.GreaterOrEqual(w, i, 0, "%s has no field manager", field)
		return entries[i].Manager
	}
	stored := recordedScaler{
		Name: app.Name, UID: string(object.GetUID()), Replicas: replicas, Min: app.Min, Max: app.Max, CPU: app.CPU, Pods: len(pods.Items),
		Annotations: byManager[string]{}, Bounds: byManager[int32]{},
	}
	for key, value := range object.GetAnnotations() {
		stored.Annotations.set(managerOf(key), key, value)
	}
	scaler := w.scaler(keda.ScaledObject, app.Name)
	if scaler.Min() != app.Min {
		stored.Bounds.set(managerOf("minReplicaCount"), "minReplicaCount", scaler.Min())
	}
	if scaler.Max() != app.Max {
		stored.Bounds.set(managerOf("maxReplicaCount"), "maxReplicaCount", scaler.Max())
	}
	return stored
}

func (fields byManager[T]) set(manager, field string, value T) {
	if fields[manager] == nil {
		fields[manager] = map[string]T{}
	}
	fields[manager][field] = value
}

func (w *world) save(path string, recorded recording) {
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	require.NoError(w, encoder.Encode(recorded))
	// A message may name the config file, which lies in a temporary folder.
	portable := strings.ReplaceAll(content.String(), w.box.Dir, "/etc/kedabot")
	require.NoError(w, os.WriteFile(path, []byte(portable), 0o600))
}
