//go:build e2e

package test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/sandbox"
)

// KEDA's own webhook and operator are the second opinion on the rules.
func TestTheCasesAgainstKEDA(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("../internal/rules/testdata/*/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for i, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			namespace := fmt.Sprintf("case-%d", i)
			require.NoError(t, box.Apply(t.Context(), "", sandbox.Namespace(namespace)))

			// The webhook reads from a cache, so each object gets a moment to reach it.
			var denied error
			for document := range strings.SplitSeq(string(content), "\n---\n") {
				denied = errors.Join(denied, box.Apply(t.Context(), namespace, document))
				time.Sleep(400 * time.Millisecond)
			}

			stdout, stderr, _ := runCheck(t, "", nil, "--complete", "--keda-version", box.KEDAVersion.String(), "-o", "json", path)
			require.Empty(t, stderr)
			found := findingsIn(t, stdout)
			if denied != nil {
				assert.NotEmpty(t, found, "denied with no finding: %v", denied)
			} else {
				assert.NotContains(t, stdout, "blocks pausing", "it was admitted")
			}
		})
	}
}
