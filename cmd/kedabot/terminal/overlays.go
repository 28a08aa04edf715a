package terminal

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var nameLike = regexp.MustCompile(`[a-z0-9][a-z0-9-]*`)

// gist is the same for a finding in each build that has only given its objects other names or another namespace.
func (f Finding) gist() string {
	prefix, suffix, _ := strings.Cut(f.Name, cmp.Or(f.origin.Name, f.Name))
	message := nameLike.ReplaceAllStringFunc(f.Message, func(word string) string {
		if word == f.Namespace {
			return ""
		}
		if inner, has := strings.CutPrefix(word, prefix); has && strings.HasSuffix(inner, suffix) {
			return strings.TrimSuffix(inner, suffix)
		}
		return word
	})
	return fmt.Sprintln(f.Rule, f.Severity, f.File, f.Line, message)
}

// sharedOnce keeps one of the findings that overlays share, and says which builds have each.
func sharedOnce(findings []Finding) (kept []Finding) {
	const mostNamed = 5
	builds, fixes := map[string][]string{}, map[string][]string{}
	for _, finding := range findings {
		if finding.origin.Build == "" || builds[finding.gist()] == nil {
			kept = append(kept, finding)
		}
		if gist := finding.gist(); finding.origin.Build != "" && !slices.Contains(builds[gist], finding.origin.Build) {
			builds[gist] = append(builds[gist], finding.origin.Build)
			fixes[gist] = append(fixes[gist], finding.Fix)
		}
	}
	for i := range kept {
		folders := builds[kept[i].gist()]
		// What mends one overlay would break another, if it is written into their base.
		if len(slices.Compact(fixes[kept[i].gist()])) > 1 {
			kept[i].Fix = strings.ReplaceAll(kept[i].Fix, "."+kept[i].Namespace+".", ".NAMESPACE.") + " That differs by overlay, so set it in each."
		}
		if len(folders) > mostNamed {
			folders = append(folders[:mostNamed:mostNamed], fmt.Sprint(len(folders)-mostNamed, " more"))
		}
		if len(folders) > 1 || len(folders) == 1 && folders[0] != filepath.Dir(kept[i].File) {
			kept[i].Message += " As built from " + strings.Join(folders, ", ") + "."
		}
	}
	return kept
}
