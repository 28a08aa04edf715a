// Package manifest reads Kubernetes manifests, as people and tools write them, into snapshots for the rules.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Place is where an object or a problem is. Line is 0 for a whole file.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Problem is input that was not read, and why.
type Problem struct {
	Place
	Cause string
}

// fault is a problem at a line of a file.
type fault struct {
	line  int
	cause string
}

func (f *fault) Error() string { return f.cause }

func problemAt(place Place, err error) Problem {
	if at, ok := errors.AsType[*fault](err); ok {
		place.Line = at.line
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return Problem{place, err.Error()}
}

// ours matches text that may hold an object that we check, or a rival of one.
var ours = regexp.MustCompile(`keda\.(?:sh|k8s\.io)/v|kind"?: *["']?(?i:Scaled?(?:Object|Job)|HorizontalPodAutoscaler|\w*TriggerAuthentication)`)

// Read adds the objects of one stream. What cannot be read becomes a Problem, and the rest still counts.
func (s *Set) Read(name string, stream io.Reader) {
	kinds, problems := s.kinds, len(s.Problems)
	if s.read(name, stream, true); s.kinds == kinds && len(s.Problems) == problems {
		s.Problems = append(s.Problems, Problem{Place{File: name}, "it holds no document of Kubernetes: did the command before this one fail?"})
	}
}

// read skips a broken file that holds nothing that we check, unless it was named on the command line.
func (s *Set) read(name string, stream io.Reader, named bool) {
	text, err := readText(stream)
	var documents []document
	if err == nil {
		documents, err = split(text)
	}
	var problems []Problem
	if err != nil {
		problems = append(problems, problemAt(Place{File: name}, err))
	}
	for _, doc := range documents {
		doc.file = name
		encoded, err := s.toJSON(&doc)
		if err == nil {
			err = s.addAll(doc.root(encoded), metav1.TypeMeta{}, 0)
		}
		if err != nil {
			problems = append(problems, problemAt(Place{name, doc.line}, err))
		}
	}
	if len(problems) > 0 && !named && text != nil && !ours.Match(text) {
		problems[0].Cause = "it cannot be read, and holds no autoscaler: " + problems[0].Cause
		s.passOver(problems[0], bytes.Contains(text, []byte("kind:")))
	} else {
		s.Files, s.Problems = s.Files+1, append(s.Problems, problems...)
	}
}

func readText(stream io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(stream, maxFile+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFile {
		return nil, fmt.Errorf("it is larger than %d MiB", maxFile>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return text, err
}

// Omission is input that is left out on purpose.
type Omission struct {
	Problem
	// Routine is true if nothing is lost by that, so that it is only counted.
	Routine bool
	// Chart is true for the templates of one.
	Chart bool
}

// passOver records input that is skipped, and whether it may hold a workload or an authentication.
func (s *Set) passOver(what Problem, hides bool) {
	s.PassedOver, s.Partial = append(s.PassedOver, Omission{Problem: what, Routine: !hides}), s.Partial || hides
}
