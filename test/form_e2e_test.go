//go:build e2e

package test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheFormWithTheLongestNames(t *testing.T) {
	w := withoutKEDAsWebhook(t)
	long := strings.Repeat("a", 250)
	for i := range 60 {
		w.apply(scaledObject(fmt.Sprintf("%s%03d", long, i), "nothing", cpuOnly))
	}
	w.start()
	w.send("pause")
	assert.Len(t, w.suggest(""), 50)
	options := slices.Collect(maps.Values(w.suggest("a042")))
	require.Len(t, options, 1)
	assert.Empty(t, w.submit(oncall, map[string]string{"target": options[0]}))
	w.click(oncall, w.replied("Please confirm", long+"042"), "Pause anyway")
	w.posted(long + "042")
	assert.Equal(t, "paused=true", w.holds(long+"042"))
	w.ask("freeze aaa*", "freeze of 59", "Page 1 of 3")
}
