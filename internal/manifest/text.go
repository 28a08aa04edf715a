package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// asUTF8 undoes what editors and PowerShell do to a file: byte order marks, UTF-16 and carriage returns.
func asUTF8(data []byte) ([]byte, error) {
	var fallback transform.Transformer = transform.Nop
	// Without a mark, UTF-16 shows by the zero byte in its first character.
	if len(data) >= 2 && (data[0] == 0) != (data[1] == 0) {
		order := unicode.LittleEndian
		if data[0] == 0 {
			order = unicode.BigEndian
		}
		fallback = unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder()
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(fallback), data)
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it is not text in UTF-8 or UTF-16")
	}
	// Another code page can only matter in a comment or a description, and files joined with cat keep their marks.
	data = bytes.ToValidUTF8(data, []byte("\uFFFD"))
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "").Replace(string(data))), nil
}

// document is one part of a stream. Each is parsed alone, so that a broken one hides no other.
type document struct {
	text []byte
	// before is how many lines precede it.
	before int
}

func split(data []byte) []document {
	if documents, ok := splitJSON(data); ok {
		return documents
	}
	var documents []document
	start, offset, before, lines := 0, 0, 0, 0
	for line := range bytes.Lines(data) {
		if marks(line, "---") || marks(line, "...") || bytes.HasPrefix(line, []byte("%YAML")) {
			documents = append(documents, document{data[start:offset], before})
			start, before = offset, lines
			if line[0] != '-' {
				start, before = offset+len(line), lines+1
			}
		}
		offset, lines = offset+len(line), lines+1
		if len(documents) > maxDocuments {
			break
		}
	}
	return append(documents, document{data[start:], before})
}

func marks(line []byte, marker string) bool {
	rest, found := bytes.CutPrefix(line, []byte(marker))
	return found && (len(rest) == 0 || rest[0] == '\n' || rest[0] == ' ' || rest[0] == '\t')
}

// splitJSON separates values that follow each other with no marker, as jq prints them.
func splitJSON(data []byte) (documents []document, ok bool) {
	if first := bytes.TrimSpace(data); len(first) == 0 || first[0] != '{' && first[0] != '[' {
		return nil, false
	}
	start, before := 0, 0
	// The YAML library refuses JSON's tabs, escaped slashes and surrogate pairs. No rule reads an emoji.
	tame := strings.NewReplacer("\t", " ", `\\`, `\\`, `\/`, "/", `\ud`, `\u4`, `\uD`, `\u4`)
	for decoder := json.NewDecoder(bytes.NewReader(data)); len(documents) <= maxDocuments; {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return documents, errors.Is(err, io.EOF)
		}
		end := int(decoder.InputOffset())
		text := tame.Replace(string(data[start:end]))
		documents = append(documents, document{[]byte(text), before})
		start, before = end, before+bytes.Count(data[start:end], []byte("\n"))
	}
	return documents, true
}
