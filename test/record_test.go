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
)

// situation brings a running bot to a state that is worth pinning. It never edits a record, so that only the release has written them.
type situation struct {
	apps []sandbox.App
	// alerts routes alerts to the channel, and validator runs the example validator.
	alerts, validator bool
	play              func(*world)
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
	}
}

func (w *world) record(situation situation) recording {
	recorded := recording{Namespace: w.ns, Channel: w.ops}
	if situation.alerts {
		w.alerting("")
		recorded.Config = w.options.Config
	}
	if situation.validator {
		recorded.Validator = w.serveExampleValidator()
		w.addValidator("platform", `url: "http://`+recorded.Validator+`", timeout: 5s`)
	}
	w.deploy(situation.apps...)
	w.start()
	situation.play(w)
	w.settled()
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

	byManager := map[string]map[string]string{}
	for key, value := range object.GetAnnotations() {
		entries := object.GetManagedFields()
		i := slices.IndexFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
			return strings.Contains(entry.FieldsV1.String(), `"f:`+key+`"`)
		})
		require.GreaterOrEqual(w, i, 0, "%s has no field manager", key)
		manager := entries[i].Manager
		if byManager[manager] == nil {
			byManager[manager] = map[string]string{}
		}
		byManager[manager][key] = value
	}
	return recordedScaler{
		Name: app.Name, UID: string(object.GetUID()), Replicas: replicas, Min: app.Min, Max: app.Max, CPU: app.CPU, Annotations: byManager,
	}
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
