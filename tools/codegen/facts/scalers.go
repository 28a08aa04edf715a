package main

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type parameter struct {
	Name, Default, Deprecated string
	Optional                  bool
	Allowed                   []string `json:"allowedValue"`
	Metadata                  bool     `json:"metadataVariableReadable"`
	Env                       bool     `json:"envVariableReadable"`
	Auth                      bool     `json:"triggerAuthenticationVariableReadable"`
}

// declaration is what the schema leaves out: a parameter's Go type, and that several names are one parameter.
type declaration struct {
	goType string
	names  []string
}

var (
	taggedField = regexp.MustCompile("(?m)^\\s*\\w+\\s+\\*?(\\S+)\\s+`keda:\"name=([^,\"]+)")
	removedIn   = regexp.MustCompile(`removed in v(\d+\.\d+)`)
)

func scalers(source string) ([]string, error) {
	var schema struct {
		Scalers []struct {
			Type       string
			Parameters []parameter
		}
	}
	content, err := os.ReadFile(filepath.Join(source, "schema/generated/scalers-schema.json"))
	if err == nil {
		err = json.Unmarshal(content, &schema)
	}
	if err != nil {
		return nil, err
	}
	files, err := declarations(source)
	var lines []string
	for _, scaler := range schema.Scalers {
		words, declared := []string{scaler.Type}, likeliest(files, scaler.Parameters)
		for _, p := range scaler.Parameters {
			if word := describe(p, declared[p.Name]); !slices.Contains(words, word) {
				words = append(words, word)
			}
		}
		lines = append(lines, strings.Join(words, " "))
	}
	slices.Sort(lines)
	return lines, err
}

func declarations(source string) (files []map[string]declaration, _ error) {
	paths, err := filepath.Glob(filepath.Join(source, "pkg/scalers/*.go"))
	if err != nil {
		return nil, err
	}
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		declared := map[string]declaration{}
		for _, field := range taggedField.FindAllStringSubmatch(string(content), -1) {
			names := strings.Split(strings.TrimSpace(field[2]), ";")
			for _, name := range names {
				declared[name] = declaration{field[1], names}
			}
		}
		files = append(files, declared)
	}
	return files, nil
}

// likeliest finds a scaler's declarations in the file that has most of its parameters. Some share the rest with a second file.
func likeliest(files []map[string]declaration, parameters []parameter) map[string]declaration {
	found := map[string]declaration{}
	score := func(file map[string]declaration) int {
		score := -len(file)
		for _, p := range parameters {
			if file[p.Name].names != nil && found[p.Name].names == nil {
				score += 100
			}
		}
		return score
	}
	for range 2 {
		next := maps.Clone(slices.MaxFunc(files, func(a, b map[string]declaration) int { return score(a) - score(b) }))
		maps.Copy(next, found)
		found = next
	}
	return found
}

// describe writes the format that internal/keda documents.
func describe(p parameter, declared declaration) string {
	name := p.Name
	if declared.names != nil {
		name = strings.Join(declared.names, "|")
	}
	preset, _ := strconv.ParseFloat(p.Default, 64) // zero for a default that is no number
	word := name + ":" + flag(p.Metadata, "m") + flag(p.Env, "e") + flag(p.Auth, "a") +
		flag(!p.Optional && p.Default == "" && p.Deprecated == "", "r") + flag(preset > 0, "d") +
		flag(slices.Contains([]string{"int", "int32", "int64", "uint32", "uint64"}, declared.goType), "i") +
		flag(declared.goType == "float64", "f") + flag(declared.goType == "bool", "b")
	if release := removedIn.FindStringSubmatch(p.Deprecated); release != nil {
		return word + "::" + release[1]
	}
	return word + flag(p.Allowed != nil, ":"+strings.Join(p.Allowed, ","))
}
