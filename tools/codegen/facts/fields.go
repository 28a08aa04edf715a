package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

type schema struct {
	Type                 string
	Properties           map[string]schema
	Items                *schema
	AdditionalProperties *schema
	Required, Enum       []string
	Minimum              *int
	Default              any
}

// unchecked matches the parts of a Job that are left to Kubernetes' own validators.
var unchecked = regexp.MustCompile(`\.template\.metadata$|\.containers\[\]\.\w+$|\.template\.spec\.\w+$|jobTargetRef\.(selector|\w+Policy)$`)

func fields(source string) (lines []string, _ error) {
	for _, kind := range []string{"ScaledObject", "ScaledJob", "TriggerAuthentication"} {
		var definition struct {
			Spec struct {
				Versions []struct {
					Schema struct{ OpenAPIV3Schema schema }
				}
			}
		}
		content, err := os.ReadFile(filepath.Join(source, "config/crd/bases/keda.sh_"+strings.ToLower(kind)+"s.yaml"))
		if err == nil {
			err = yaml.Unmarshal(content, &definition)
		}
		if err != nil {
			return nil, err
		}
		lines = append(lines, "["+kind+"]")
		lines = append(lines, flatten("spec", definition.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"], true)...)
	}
	return lines, nil
}

// flatten writes the format that internal/keda documents.
func flatten(path string, field schema, required bool) []string {
	kind := field.Type
	switch {
	case kind == "":
		kind = "quantity"
	case (kind == "object" || kind == "array") && unchecked.MatchString(path) && !strings.HasSuffix(path, ".containers"):
		kind = "unchecked-" + kind
	case field.AdditionalProperties != nil:
		kind = "map"
	}
	line := path + " " + kind + flag(required && field.Default == nil, " required") +
		flag(field.Enum != nil, " enum="+strings.Join(field.Enum, ","))
	if field.Minimum != nil {
		line += fmt.Sprint(" min=", *field.Minimum)
	}
	lines := []string{line}
	if kind == "array" {
		return append(lines, flatten(path+"[]", *field.Items, false)...)
	}
	for _, name := range slices.Sorted(maps.Keys(field.Properties)) {
		if kind == "object" {
			lines = append(lines, flatten(path+"."+name, field.Properties[name], slices.Contains(field.Required, name))...)
		}
	}
	return lines
}
