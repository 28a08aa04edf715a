package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// document is one part of a stream. Each is parsed alone, so that a broken one hides no other.
type document struct {
	text []byte
	file string
	// line is that of its first byte.
	line int
	// gaps is true if a variable stands for some of its lines.
	gaps bool
}

// rendered reports whether a document is a tool's output. A template may be piped in too, and then mostly has an action in its name.
func (d *document) rendered(actionInName bool) bool {
	return d.fromHelm() || d.file == "-" && !actionInName
}

func (d *document) fromHelm() bool { return bytes.Contains(d.text, []byte("# Source: ")) }

// lineOfAction is that of its first template action, or else its own.
func (d *document) lineOfAction() int {
	return d.line + lines(d.text[:max(bytes.Index(d.text, []byte("{{")), 0)])
}

func lines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// split cuts a stream where kubectl does. With an error, it returns the documents before that.
func split(text []byte) (documents []document, _ error) {
	for line, reader := 1, utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))); len(documents) <= maxDocuments; {
		part, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return documents, &fault{line, "broken YAML in this document: " + err.Error()}
		}
		if bytes.Contains(part, []byte("\r---")) {
			return documents, &fault{line, "its lines end in a bare carriage return, so kubectl would apply only its first document"}
		}
		documents = append(documents, values(document{text: part, line: line})...)
		line += lines(part) + 1 // the reader has taken the separator
	}
	return nil, fmt.Errorf("it has more than %d documents", maxDocuments)
}

// values separates JSON values that follow each other, as jq prints them. Anything else is one document.
func values(whole document) (documents []document) {
	start, line := int64(0), whole.line
	for decoder := json.NewDecoder(bytes.NewReader(whole.text)); len(documents) <= maxDocuments; {
		if err := decoder.Decode(new(json.RawMessage)); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return []document{whole}
		}
		text := whole.text[start:decoder.InputOffset()]
		value := bytes.TrimSpace(text)
		documents = append(documents, document{text: value, line: line + lines(text) - lines(value)})
		start, line = decoder.InputOffset(), line+lines(text)
	}
	return documents
}

const unrendered = "this is an unrendered template; render it first, as in: helm template . | kedabot check -"

var (
	// bareAction is outside any quotes: at the start of a line or a value.
	bareAction     = regexp.MustCompile(`(?m)^[ \t]*(?:- +)?(?:[\w./"-]+: +\{?)*\{[{%]`)
	variableLine   = regexp.MustCompile(`(?m)^[ \t]*\$\{\w+[^{}\n]*\}[ \t]*$`)
	bracedVariable = regexp.MustCompile(`\$\{(\w+)[^{}\n]*\}`)
	reportedLine   = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
)

func (s *Set) toJSON(doc *document) ([]byte, error) {
	if err := checkEntries(doc); err != nil || json.Valid(doc.text) {
		return doc.text, err
	}
	encoded, err := s.convert(doc)
	if err != nil && bracedVariable.Match(doc.text) && !bareAction.Match(doc.text) {
		// A variable may stand for whole lines. And inside {…} or […], the braces of ${NAME} are YAML's own.
		doc.gaps = variableLine.Match(doc.text)
		doc.text = bracedVariable.ReplaceAll(variableLine.ReplaceAll(doc.text, nil), []byte("$$($1)"))
		encoded, err = s.convert(doc)
	}
	if _, located := errors.AsType[*fault](err); err == nil || located {
		return encoded, err
	}
	if at := bareAction.FindIndex(doc.text); at != nil && doc.fromHelm() {
		return nil, &fault{doc.line + lines(doc.text[:at[0]]), "a template's double braces are left in Helm's output, and break the YAML"}
	} else if at != nil {
		return nil, &fault{doc.line + lines(doc.text[:at[0]]), unrendered}
	}
	parts := reportedLine.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1]) // the library leaves out the first line
	cause := quotesValue.ReplaceAllString(parts[2], "$1")
	return nil, &fault{doc.line + max(line-1, 0), fmt.Sprintf("broken YAML at or just after this line: %.200s", cause)}
}

// quotesValue matches the library's complaints that repeat a value, such as a password that begins with "*" and has no quotes.
var quotesValue = regexp.MustCompile(`(?s)(unknown anchor|invalid map key|unsupported map key|cannot decode !!\w+).*`)

func (s *Set) convert(doc *document) ([]byte, error) {
	if err := s.checkAliases(doc); err != nil {
		return nil, err
	}
	return yaml.YAMLToJSON(doc.text)
}
