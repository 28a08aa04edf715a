package view_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

func TestReleasedButtonsParse(t *testing.T) {
	paths, err := filepath.Glob("../../../test/testdata/releases/*/*.json")
	require.NoError(t, err)
	var verbs []view.Verb
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		var recording struct{ Messages []fakeslack.Content }
		require.NoError(t, json.Unmarshal(content, &recording), path)
		for _, message := range recording.Messages {
			for _, button := range message.Buttons() {
				action, ok := view.ParseAction(button.Value)
				require.True(t, ok, "%s: %s", path, button.Value)
				assert.Equal(t, button.Value, action.Value(), path)
				verbs = append(verbs, action.Verb)
			}
		}
	}
	// Any word parses as a verb, so this is what notices one that was renamed.
	assert.Subset(t, verbs, []view.Verb{
		view.Resume, view.Extend, view.TakeOver, view.Undo, view.Confirm, view.Cancel, view.Silence, view.Unsilence, view.Recheck,
		view.WarmUp, view.Explain, view.Accept,
	})
}
