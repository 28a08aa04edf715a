package api_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

// unpack takes spec.packed out of a record, since another release of Go may compress the same JSON differently.
func unpack(t *testing.T, record []byte) (rest, packed string) {
	t.Helper()
	var outline struct{ Spec struct{ Packed []byte } }
	require.NoError(t, json.Unmarshal(record, &outline))
	if outline.Spec.Packed == nil {
		return string(record), "null"
	}
	reader, err := gzip.NewReader(bytes.NewReader(outline.Spec.Packed))
	require.NoError(t, err)
	plain, err := io.ReadAll(reader)
	require.NoError(t, err)
	return strings.Replace(string(record), base64.StdEncoding.EncodeToString(outline.Spec.Packed), "", 1), string(plain)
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
			got, gotPacked := unpack(t, kinds[header.Kind](t, stored))
			want, wantPacked := unpack(t, stored)
			assert.JSONEq(t, want, got, path)
			assert.JSONEq(t, wantPacked, gotPacked, path)
			seen[header.Kind] = true
		}
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(kinds)), slices.Collect(maps.Keys(seen)), "every kind has a recording")
}
