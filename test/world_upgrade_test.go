package test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
)

// upgraded is a world in which today's binary has taken over from a released one.
type upgraded struct {
	*world
	// messages are as the release left them, even after today's binary has edited them.
	messages []message
}

// afterUpgrade runs a scenario on each release's recording of a situation, as if that had been made age ago.
func afterUpgrade(t *testing.T, situation string, age time.Duration, scenario func(upgraded)) {
	t.Helper()
	t.Parallel()
	paths, err := filepath.Glob(filepath.Join(releases, "*", situation+".json"))
	require.NoError(t, err)
	require.NotEmpty(t, paths, "no release has a recording of %s", situation)
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			w := newWorld(t)
			messages := w.load(path, age)
			w.start()
			scenario(upgraded{world: w, messages: messages})
		})
	}
}

// old returns the one message of the release that shows the phrases, with the buttons that it had then.
func (w upgraded) old(phrases ...string) message {
	w.Helper()
	found := slices.DeleteFunc(slices.Clone(w.messages), func(m message) bool { return !shows(m, phrases) })
	require.Len(w, found, 1, "old messages with %q", phrases)
	return found[0]
}

// load puts a recording into the cluster and Slack, and returns its messages. The digests in "shows" cover the
// names and times that it replaces, so the bot may edit an old message once when it starts.
func (w *world) load(path string, age time.Duration) []message {
	w.Helper()
	content, err := os.ReadFile(path)
	require.NoError(w, err)
	var original, moved recording
	require.NoError(w, json.Unmarshal(content, &original))

	here := w.prepareFor(original)
	shift := time.Since(original.At).Truncate(time.Second) - age
	move := func(text string) string {
		return w.shiftTimes(w.rehash(here.Replace(text), original.Records, here), shift)
	}
	require.NoError(w, json.Unmarshal([]byte(w.repack(move(string(content)), move)), &moved))

	w.options.Config = moved.Config
	for _, scaler := range moved.ScaledObjects {
		w.restoreHold(scaler)
	}
	for _, record := range moved.Records {
		w.restoreRecord(record)
		w.requirePosted(record, moved.Messages)
	}
	for _, posted := range moved.Messages {
		w.slack.Restore(posted)
		w.accounted[posted.TS] = posted.Shown()
	}
	return moved.Messages
}

// prepareFor creates what a recording is about, and returns what turns its names and UIDs into those of this world.
func (w *world) prepareFor(original recording) *strings.Replacer {
	w.Helper()
	pairs := []string{original.Namespace, w.ns, original.Channel, w.ops}
	if original.Validator != "" {
		pairs = append(pairs, original.Validator, w.serveExampleValidator())
	}
	for _, scaler := range original.ScaledObjects {
		app := sandbox.App{Name: scaler.Name, Replicas: scaler.Replicas, Min: scaler.Min, Max: scaler.Max, CPU: scaler.CPU}
		w.deploy(app)
		if scaler.Pods > 0 {
			w.runPods(app, scaler.Pods)
		}
		pairs = append(pairs, scaler.UID, string(w.scaler(keda.ScaledObject, scaler.Name).UID))
	}
	return strings.NewReplacer(pairs...)
}

// recordOutline is the little that the loader reads of a record.
type recordOutline struct {
	Kind     string
	Metadata struct{ Name string }
	Spec     struct {
		Object, Other, Scope struct{ Cluster, Kind, Namespace, Name string }
		Rule, Action         string
		By                   struct{ Channel string }
	}
	Status struct {
		Messages, Posts []struct{ Channel, TS string }
	}
}

func (w *world) outline(record json.RawMessage) (outline recordOutline) {
	w.Helper()
	require.NoError(w, json.Unmarshal(record, &outline))
	return outline
}

// hashedFrom returns the text whose hash is in a record's name, if the bot finds the record by working that name out.
// It repeats the product's rules on purpose: they are a stored format, and a change to them must fail the scenarios.
func (r recordOutline) hashedFrom() string {
	object, other, scope := r.Spec.Object, r.Spec.Other, r.Spec.Scope
	switch {
	case r.Kind == "Alert":
		return strings.Join([]string{object.Cluster, r.Spec.Rule, object.Kind, object.Namespace, object.Name, other.Kind, other.Name}, "/")
	case r.Kind == "Silence":
		return strings.Join([]string{scope.Cluster, scope.Namespace, scope.Kind, scope.Name, r.Spec.Rule}, "/")
	case r.Spec.Action == "post":
		return "trouble/config/" + r.Spec.By.Channel
	}
	return ""
}

// rehash gives records, and the buttons that name them, the names that the release would have chosen in this world.
func (w *world) rehash(text string, records []json.RawMessage, here *strings.Replacer) string {
	w.Helper()
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return hex.EncodeToString(sum[:10])
	}
	for _, record := range records {
		outline := w.outline(record)
		if from := outline.hashedFrom(); from != "" {
			require.Contains(w, outline.Metadata.Name, hash(from), "the release did not name it from %s", from)
			text = strings.ReplaceAll(text, hash(from), hash(here.Replace(from)))
		}
	}
	return text
}

// shiftTimes moves every timestamp, and the Unix times in a message's TS, in Slack's date markup and in a reminder's "shows".
func (w *world) shiftTimes(text string, by time.Duration) string {
	w.Helper()
	text = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`).ReplaceAllStringFunc(text, func(stamp string) string {
		at, err := time.Parse(time.RFC3339, stamp)
		require.NoError(w, err)
		// Whole seconds move, so a fraction stays as it was written.
		const toTheSecond = "2006-01-02T15:04:05"
		return at.Add(by).Format(toTheSecond) + stamp[len(toTheSecond):]
	})
	return regexp.MustCompile(`["^@]\d{10}\b`).ReplaceAllStringFunc(text, func(match string) string {
		seconds, err := strconv.ParseInt(match[1:], 10, 64)
		require.NoError(w, err)
		return fmt.Sprint(match[:1], time.Unix(seconds, 0).Add(by).Unix())
	})
}

// repack edits the text inside each spec.packed.
func (w *world) repack(text string, edit func(string) string) string {
	w.Helper()
	return packedField.ReplaceAllStringFunc(text, func(field string) string {
		var packed []byte
		require.NoError(w, json.Unmarshal([]byte(packedField.FindStringSubmatch(field)[1]), &packed))
		reader, err := gzip.NewReader(bytes.NewReader(packed))
		require.NoError(w, err)
		plain, err := io.ReadAll(reader)
		require.NoError(w, err)
		var edited bytes.Buffer
		writer := gzip.NewWriter(&edited)
		_, err = io.WriteString(writer, edit(string(plain)))
		require.NoError(w, errors.Join(err, writer.Close()))
		return `"packed": "` + base64.StdEncoding.EncodeToString(edited.Bytes()) + `"`
	})
}

func (w *world) restoreHold(scaler recordedScaler) {
	w.Helper()
	for manager, annotations := range scaler.Annotations {
		encoded, err := json.Marshal(annotations)
		require.NoError(w, err)
		w.patchAs(manager, scaler.Name, `{"metadata":{"annotations":`+string(encoded)+`}}`)
	}
	for manager, bounds := range scaler.Bounds {
		encoded, err := json.Marshal(bounds)
		require.NoError(w, err)
		w.patchAs(manager, scaler.Name, `{"spec":`+string(encoded)+`}`)
	}
	if w.holds(scaler.Name) != "" {
		w.eventually("KEDA to pause "+scaler.Name, func() bool {
			return w.scaler(keda.ScaledObject, scaler.Name).Is(keda.ConditionPaused)
		})
	}
}

// restoreRecord stores a record, and checks that today's CRD has kept all of it.
func (w *world) restoreRecord(record json.RawMessage) {
	w.Helper()
	var want unstructured.Unstructured
	require.NoError(w, want.UnmarshalJSON(record))
	want.SetUID("")
	want.SetResourceVersion("")
	client := w.rawRecords(want.GetKind())
	got, err := client.Create(w.Context(), &want, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	require.NoError(w, err)
	if want.GetKind() == "Validator" { // its status is a subresource
		got.Object["status"] = want.Object["status"]
		got, err = client.UpdateStatus(w.Context(), got, metav1.UpdateOptions{FieldValidation: metav1.FieldValidationStrict})
		require.NoError(w, err)
	}
	require.Equal(w, want.Object["spec"], got.Object["spec"], "the spec of %s", want.GetName())
	require.Equal(w, want.Object["status"], got.Object["status"], "the status of %s", want.GetName())
}

// requirePosted checks that each message that a record names is there, so that a click on it carries that channel and TS.
func (w *world) requirePosted(record json.RawMessage, messages []message) {
	w.Helper()
	outline := w.outline(record)
	for _, named := range slices.Concat(outline.Status.Messages, outline.Status.Posts) {
		there := slices.ContainsFunc(messages, func(m message) bool { return m.Channel == named.Channel && m.TS == named.TS })
		require.True(w, there, "%s names the message %v", outline.Metadata.Name, named)
	}
}

func (w *world) rawRecords(kind string) dynamic.ResourceInterface {
	resource := schema.GroupVersionResource{Group: "kedabot.dev", Version: "v1alpha1", Resource: strings.ToLower(kind) + "s"}
	return w.box.Dynamic.Resource(resource).Namespace(w.botNS)
}

func (w *world) awaitRecords(kind string, count int) {
	w.Helper()
	w.eventually(fmt.Sprintf("%d records of the kind %s", count, kind), func() bool {
		list, err := w.rawRecords(kind).List(w.Context(), metav1.ListOptions{})
		require.NoError(w, err)
		return len(list.Items) == count
	})
}
