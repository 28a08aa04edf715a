package keda

import (
	_ "embed" // for the tables
	"strconv"
	"strings"
)

// fields has a section for each kind, with a line for each field: PATH TYPE [required] [enum=A,B] [min=N].
//
//go:embed fields.txt
var fields string

// Field is one field of a CRD.
type Field struct {
	// Type is object, array, map (of strings), string, integer, boolean or quantity.
	Type string
	// Unchecked is true of an object or array whose inside the table leaves out.
	Unchecked, Required bool
	Enum                []string
	Min                 *int64
}

// Fields returns a kind's fields by their paths, such as "spec.triggers[].type".
func Fields(kind string) map[string]Field {
	_, rest, _ := strings.Cut(fields, "["+strings.TrimPrefix(kind, "Cluster")+"]\n")
	section, _, _ := strings.Cut(rest, "\n[")
	all := map[string]Field{}
	for line := range strings.Lines(section) {
		words := strings.Fields(line)
		var field Field
		field.Type, field.Unchecked = strings.CutPrefix(words[1], "unchecked-")
		for _, word := range words[2:] {
			switch key, value, _ := strings.Cut(word, "="); key {
			case "required":
				field.Required = true
			case "enum":
				field.Enum = strings.Split(value, ",")
			case "min":
				least, _ := strconv.ParseInt(value, 10, 64) // the generator wrote it
				field.Min = &least
			}
		}
		all[words[0]] = field
	}
	return all
}
