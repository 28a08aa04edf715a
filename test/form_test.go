package test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/sandbox"
)

func (w *world) suggest(typed string) map[string]string {
	w.Helper()
	options, err := w.slack.Suggest(w.Context(), w.form(oncall), "target", typed)
	require.NoError(w, err)
	values := map[string]string{}
	for _, option := range options {
		values[option.Text.Text] = option.Value
	}
	return values
}

// With two instances on sockets, the stand-in sends each step to the other one.
func TestThePauseForm(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"socket", "http"} {
		t.Run(transport, func(t *testing.T) {
			w := newWorld(t)
			w.deploy(checkout())
			w.neighbour().deploy(sandbox.App{Name: "checkout-secret", Replicas: 1, Min: 1, Max: 2})
			w.grant(groupOf(w.nobody), "resume, freeze", "")
			w.options.HTTP = transport == "http"
			w.start()
			w.addInstance()

			w.sendAs(oncall, w.nobody, "pause")
			assert.Empty(t, w.suggest("secret"))
			options := w.suggest("CHECK")
			require.Len(t, options, 1)
			values := map[string]string{"target": options[w.ns+"/checkout"], "mode": "replicas", "count": "few", "for": "ever", "auto-resume": "yes"}
			assert.Equal(t, map[string]string{
				"count": "Give a whole number, like 0 or 3.", "auto-resume": "A hold for ever has no time to resume at.",
				"mode": "That needs the verb pause, which you do not have here.",
			}, w.submit(oncall, values))
			w.slack.CloseForm(oncall)

			w.click(oncall, w.ask("", "Nothing that you may see is paused"), "Pause something…")
			values["count"], values["for"], values["reason"] = "3", "2h", "migration"
			assert.Empty(t, w.submit(oncall, values))
			assert.Equal(t, w.ops, w.posted("holding at 3", "for 2h", "auto-resume", "migration").Channel)
			w.click(oncall, w.ask("", "1 paused", "paused at 3"), "Resume")
			w.posted("is resumed")
		})
	}
}
