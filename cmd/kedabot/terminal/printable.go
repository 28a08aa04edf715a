package terminal

// All that the commands print passes through this file, at the last moment. That keeps other people's text from
// commanding a terminal, forging a line, or reordering one.

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

var (
	breaks     = regexp.MustCompile(`[\t-\r\x{85}\x{2028}\x{2029}]+`)
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

// OneLine turns line breaks and tabs into a space. Any other control character, a direction mark
// or a byte that is not UTF-8 becomes U+FFFD.
func OneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, breaks.ReplaceAllString(text, " "))
}

// Lines gives each text one line.
func Lines(texts ...string) string {
	var out strings.Builder
	for _, text := range texts {
		out.WriteString(OneLine(text) + "\n")
	}
	return out.String()
}

// ErrorLines gives an error one line, or one for each that errors.Join has put in it.
func ErrorLines(err error) string {
	var several interface{ Unwrap() []error }
	if errors.As(err, &several) {
		parts := several.Unwrap()
		if lead, joined := strings.CutSuffix(err.Error(), fmt.Sprint(errors.Join(parts...))); joined {
			lines := make([]string, len(parts))
			for i, part := range parts {
				lines[i] = ErrorLines(part)
			}
			return OneLine(lead) + strings.Join(lines, "")
		}
	}
	return Lines(err.Error())
}

// JSON encodes a document of strings, numbers and times, with each string as a OneLine. Escapes would not do: jq -r undoes them.
func JSON[T any](document T) string {
	return jsonString.ReplaceAllStringFunc(encode(document), func(literal string) string {
		var text string
		_ = json.Unmarshal([]byte(literal), &text) // it has just been encoded
		return strings.TrimSuffix(encode(OneLine(text)), "\n")
	})
}

func encode[T any](document T) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(document) // such a document always encodes
	return out.String()
}
