package authz

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"
)

func TestRefusalsOfferTheRolesThatWeShip(t *testing.T) {
	manifests, err := os.ReadFile("../deploy/manifests/rbac.yaml")
	require.NoError(t, err)
	shipped := map[string][]string{}
	for document := range strings.SplitSeq(string(manifests), "\n---\n") {
		var role rbacv1.ClusterRole
		require.NoError(t, yaml.Unmarshal([]byte(document), &role))
		if role.Kind == "ClusterRole" {
			shipped[role.Name] = role.Rules[0].Verbs
		}
	}
	for _, role := range roles() {
		assert.Equal(t, shipped[role.name], role.verbs, role.name)
	}
}
