package api_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/api"
)

// reencode reads a record into a T, which must know its every field, and writes it again.
func reencode[T any](t *testing.T, stored []byte) []byte {
	t.Helper()
	var record T
	decoder := json.NewDecoder(bytes.NewReader(stored))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(&record), "%s", stored)
	encoded, err := json.Marshal(&record)
	require.NoError(t, err)
	return encoded
}

func TestReleasedRecordsLoseNothing(t *testing.T) {
	kinds := map[string]func(*testing.T, []byte) []byte{
		"Operation": reencode[api.Operation], "Pause": reencode[api.Pause], "Alert": reencode[api.Alert],
		"Silence": reencode[api.Silence], "Schedule": reencode[api.Schedule], "Validator": reencode[api.Validator],
	}
	paths, err := filepath.Glob("../../test/testdata/releases/*/*.json")
	require.NoError(t, err)
	seen := map[string]bool{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		var recording struct{ Records []json.RawMessage }
		require.NoError(t, json.Unmarshal(content, &recording), path)
		for _, stored := range recording.Records {
			var header struct{ Kind string }
			require.NoError(t, json.Unmarshal(stored, &header), path)
			require.Contains(t, kinds, header.Kind, path)
			assert.JSONEq(t, string(stored), string(kinds[header.Kind](t, stored)), path)
			seen[header.Kind] = true
		}
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(kinds)), slices.Collect(maps.Keys(seen)), "every kind has a recording")
}
