package deploy_test

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/kedabot/kedabot/deploy"
	"github.com/kedabot/kedabot/internal/config"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestTheKustomizationListsEveryManifest(t *testing.T) {
	var kustomization struct{ Resources []string }
	require.NoError(t, yaml.Unmarshal([]byte(read(t, "kustomization.yaml")), &kustomization))
	crds, _ := filepath.Glob("chart/crds/*")
	manifests, _ := filepath.Glob("manifests/*")
	assert.ElementsMatch(t, append(crds, manifests...), kustomization.Resources)
	assert.Equal(t, len(crds), strings.Count(deploy.CRDs(), "Prune=false"), "pruning a CRD would delete its records")
}

func TestTheDocsExplainEveryRight(t *testing.T) {
	docs := read(t, "../docs/permissions.md")
	for document := range strings.SplitSeq(read(t, "manifests/rbac.yaml"), "\n---\n") {
		var role rbacv1.Role
		require.NoError(t, yaml.Unmarshal([]byte(document), &role))
		for _, rule := range role.Rules {
			for _, resource := range rule.Resources {
				assert.Contains(t, docs, "`"+resource+"`")
			}
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../docs/*.md")
	atRoot, _ := filepath.Glob("../*.md")
	asAnchors := strings.NewReplacer("# ", "#", " ", "-", ".", "", "'", "", "`", "")
	for _, page := range append(pages, atRoot...) {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(#[\w-]+)?\)`).FindAllStringSubmatch(read(t, page), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page)))
			text, anchor := read(t, target), link[2]
			assert.True(t, anchor == "" || strings.Contains(asAnchors.Replace(strings.ToLower(text)), anchor+"\n"), "%s: %s", page, link[0])
		}
	}
}

func TestTheChartTakesEverySetting(t *testing.T) {
	type schema struct{ Properties map[string]schema }
	var values schema
	require.NoError(t, yaml.Unmarshal([]byte(read(t, "chart/values.schema.json")), &values))
	for field := range reflect.TypeFor[config.File]().Fields() {
		if setting := field.Tag.Get("yaml"); setting != "alertsOnly" { // a value of its own, since it changes the rights too
			assert.Contains(t, values.Properties["config"].Properties, setting)
		}
	}
}
