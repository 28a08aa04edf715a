package test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/sandbox"
	"github.com/kedabot/kedabot/internal/sandbox/process"
)

func (w *world) addValidator(name, spec string) {
	w.Helper()
	require.NoError(w, w.box.Apply(w.Context(), w.botNS,
		"{apiVersion: kedabot.dev/v1alpha1, kind: Validator, metadata: {name: "+name+"}, spec: {"+spec+"}}"))
}

func (w *world) awaitValidator(name, reason string) {
	w.Helper()
	w.eventually(name+" to be "+reason, func() bool {
		record, err := w.records().Validators.Get(w.Context(), name, metav1.GetOptions{})
		require.NoError(w, err)
		ready := meta.FindStatusCondition(record.Status.Conditions, "Ready")
		return ready != nil && ready.Reason == reason && (ready.Status == metav1.ConditionTrue) == (reason == "Answering")
	})
}

func (w *world) runExampleValidator(address string) *process.Process {
	w.Helper()
	running, err := process.Start(filepath.Join(w.TempDir(), "log"), nil, filepath.Join(box.Dir, "validator"), "-listen", address)
	require.NoError(w, err)
	w.Cleanup(running.Kill)
	require.NoError(w, running.Await(w.Context(), process.Listening(address)))
	return running
}

func TestTheExampleValidator(t *testing.T) {
	t.Parallel()
	for _, scheme := range []string{"http", "grpc"} {
		t.Run(scheme, func(t *testing.T) {
			w := newWorld(t)
			w.deploy(checkout())
			free, err := process.FreeAddresses(t.Context(), 1)
			require.NoError(t, err)
			example := w.runExampleValidator(free[0])
			w.alerting("")
			w.start()
			w.addValidator("platform", `url: "`+scheme+"://"+free[0]+`"`)
			w.awaitValidator("platform", "Answering")
			alert := w.posted("platform/owner-missing", "no owner label")
			w.awaitNoted(1)
			w.ask("check checkout", "1 finding", "platform/owner-missing")

			// Even a restart, or a fix, resolves nothing while it is down.
			example.Kill()
			w.patch("checkout", `{"metadata":{"labels":{"owner":"payments"}}}`)
			w.awaitValidator("platform", "CallFailed")
			failing := w.posted("The validator `platform` is failing")
			w.bot.Stop()
			w.start()
			w.ask("check checkout", "cannot judge `platform/*`")
			w.deploy(capped("witness")) // its alert settles later than the other would have resolved
			w.posted("Will never scale out", "witness")
			assert.NotContains(t, w.becomes(alert).Shown(), "Resolved")

			w.runExampleValidator(free[0])
			w.awaitValidator("platform", "Answering")
			w.becomes(failing, "Resolved")
			w.becomes(alert, "Resolved")
			w.posted("platform/owner-missing", "witness")
		})
	}
}

func TestValidatorsInAdmission(t *testing.T) {
	w := newWorld(t)
	w.deploy(checkout())
	free, err := process.FreeAddresses(t.Context(), 1)
	require.NoError(t, err)
	w.runExampleValidator(free[0])
	var calls atomic.Int32
	stuck := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	t.Cleanup(stuck.Close)
	w.guarded("{mode: deny}")
	w.addValidator("platform", `url: "grpc://`+free[0]+`"`)
	w.addValidator("stuck", `url: "`+stuck.URL+`", timeout: 200ms`)
	w.awaitValidator("platform", "Answering")
	w.awaitValidator("stuck", "TimedOut")

	before := calls.Load()
	for range 20 {
		_, err = w.try(sandbox.ScaledJob("jobs", 5), metav1.DryRunAll)
		require.ErrorContains(t, err, "platform/owner-missing")
	}
	assert.Less(t, calls.Load()-before, int32(10), "only probes reach it")
	w.patch("checkout", `{"spec":{"maxReplicaCount":30}}`) // it had no owner before, either
	w.bot.Stop()
}
