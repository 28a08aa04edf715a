//go:build e2e

package test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
)

func TestABurstBecomesADigest(t *testing.T) {
	w := newWorldApart(t, sandbox.Options{})
	w.alerting("  rules: {pause-blocked: {enabled: false}}")
	const count = 500
	var creating errgroup.Group
	creating.SetLimit(8)
	for i := range count {
		// Paused, so that KEDA has little to do.
		creating.Go(func() error {
			return w.box.Apply(t.Context(), w.ns, strings.Replace(sandbox.ScaledJob(fmt.Sprintf("job-%03d", i), 1),
				"}\nspec", `, annotations: {autoscaling.keda.sh/paused: "no"}}`+"\nspec", 1))
		})
	}
	require.NoError(t, creating.Wait())
	w.start()

	w.awaitNoted(count)
	messages := w.slack.Messages()
	assert.LessOrEqual(t, len(messages), 20)
	for _, message := range messages {
		w.becomes(message)
	}
	for i := range count {
		assert.Equal(t, 1, strings.Count(w.transcript(), fmt.Sprintf("/job-%03d`", i)))
	}
	assert.Equal(t, len(messages), w.slack.Calls("chat.postMessage"), "Slack never had to say 429")

	w.bot.Kill()
	w.start()
	require.NoError(t, w.tryPatch(keda.ScaledJob, "job-250", `{"metadata":{"annotations":{"`+keda.Paused+`":"true"}}}`))
	w.eventually("its line to be edited", func() bool { return strings.Contains(w.transcript(), "job-250` ✅ resolved") })
}
