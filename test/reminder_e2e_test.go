//go:build e2e

package test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
)

func TestNoReminderForAPauseThatHasEnded(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"resumed", "lifted", "deleted", "unseen", "witness"} {
		w.deploy(sandbox.App{Name: name, Replicas: 2, Min: 1, Max: 4})
	}
	w.start()
	changes := map[string]message{}
	for _, name := range []string{"resumed", "lifted", "deleted", "unseen"} {
		changes[name] = w.change("freeze "+name+" for 15s", name+"` is holding")
		switch name {
		case "resumed":
			w.change("resume resumed", "is resumed")
		case "lifted":
			w.annotate("lifted", keda.Paused, "null")
			w.becomes(changes[name], "lifted outside kedabot")
			w.posted("lifted` is no longer paused")
			w.eventually("our annotations to go", func() bool { return len(w.scaler(keda.ScaledObject, "lifted").Annotations) == 0 })
		case "deleted":
			require.NoError(t, w.keda().Scalers(keda.ScaledObject, w.ns).Delete(t.Context(), "deleted", metav1.DeleteOptions{}))
			w.becomes(changes[name], "The object was deleted")
			w.posted("deleted` was deleted or re-created", "nothing scales its workload")
		case "unseen":
			w.bot.Stop()
			w.annotate("unseen", keda.Paused, `"false"`)
			w.start()
			w.becomes(changes[name], "lifted outside kedabot")
			w.posted("unseen` is no longer paused", "`kubectl-annotate`")
		}
	}

	// This one is due after the others, so by its reminder theirs would have come.
	w.change("freeze witness for 16s", "holding")
	w.posted("time is up", "witness")
	assert.Len(t, w.pauses(), 1)
	assert.Equal(t, "paused=false", w.holds("unseen"), "what someone else wrote stays")
}
