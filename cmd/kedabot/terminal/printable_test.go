package terminal_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/cmd/kedabot/terminal"
)

func TestTextAndJSON(t *testing.T) {
	const harmless = "é 日本 עברית \U0001f469\u200d\U0001f4bb <a> \"b\" \\n \\"
	for text, want := range map[string]string{
		"a\r\nb\tc\vd\fe": "a b c d e", "a\u0085b\u2028c\u2029d": "a b c d", "\x1b[2J\x07\x00\x7f": "�[2J���", "\u009b2J": "�2J", "\x9b2J": "�2J",
		"\u202e\u202a\u2066\u2069\u200e\u200f\u061c": "�������", harmless: harmless,
	} {
		assert.Equal(t, want+"\n"+want+"\n", terminal.Lines(text, text))
		var decoded map[string][]string
		require.NoError(t, json.Unmarshal([]byte(terminal.JSON(map[string][]string{text: {text, ""}})), &decoded))
		assert.Equal(t, map[string][]string{want: {want, ""}}, decoded)
	}
}

func TestAnErrorKeepsOnlyTheLinesThatWereJoined(t *testing.T) {
	forged, plain := errors.New("a\nb"), errors.New("c")
	for want, err := range map[string]error{
		"a b\n":            forged,
		"a b: c\n":         fmt.Errorf("%w: %w", forged, plain),
		"a b\nc\n":         errors.Join(forged, plain),
		"c\nx y: a b\nc\n": errors.Join(plain, fmt.Errorf("%s: %w", "x\ny", errors.Join(forged, plain))),
	} {
		assert.Equal(t, want, terminal.ErrorLines(err))
	}
}
