package send

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// scopesUsed finds every call on slack-go's client, and looks up what Slack's reference says that it needs.
func scopesUsed(t *testing.T) []string {
	t.Helper()
	channels := []string{"channels:read", "groups:read"}
	needs := map[string][]string{
		"AuthTestContext": nil, "PublishViewContext": nil, "OpenViewContext": nil,
		"PostMessageContext": {"chat:write"}, "UpdateMessageContext": {"chat:write"}, "PostEphemeralContext": {"chat:write"},
		"GetUserInfoContext": {"users:read"}, "GetUserGroupsContext": {"usergroups:read"},
		"GetUsersInConversationContext": channels,
	}
	used := []string{"commands"}
	paths, err := filepath.Glob("*.go")
	require.NoError(t, err)
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			if method, ok := node.(*ast.SelectorExpr); ok {
				if client, ok := method.X.(*ast.SelectorExpr); ok && client.Sel.Name == "api" {
					require.Contains(t, needs, method.Sel.Name, "look up its scope, and add it here and to the manifests")
					used = append(used, needs[method.Sel.Name]...)
				}
			}
		}
	}
	slices.Sort(used)
	return slices.Compact(used)
}

func TestTheManifestsHaveExactlyTheScopesThatWeUse(t *testing.T) {
	used := scopesUsed(t)
	assert.Equal(t, used, slices.Sorted(maps.Keys(Scopes())))
	for _, name := range []string{"http.yaml", "socket-mode.yaml"} {
		content, err := os.ReadFile("../../../deploy/slack/" + name)
		require.NoError(t, err)
		var manifest struct {
			OAuth    struct{ Scopes struct{ Bot []string } } `json:"oauth_config"`
			Features struct {
				Home map[string]bool `json:"app_home"`
			}
			Settings struct {
				Subscriptions struct {
					Events []string `json:"bot_events"`
				} `json:"event_subscriptions"`
			}
		}
		require.NoError(t, yaml.Unmarshal(content, &manifest))
		assert.ElementsMatch(t, slices.AppendSeq(slices.Clone(used), maps.Keys(LaterScopes())), manifest.OAuth.Scopes.Bot, name)
		assert.ElementsMatch(t, []string{"app_mention", "app_home_opened", "message.im"}, manifest.Settings.Subscriptions.Events, name)
		assert.Equal(t, map[string]bool{"home_tab_enabled": true, "messages_tab_enabled": true, "messages_tab_read_only_enabled": false},
			manifest.Features.Home, name)
	}
}
