package hold

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/internal/keda"
)

func TestTheNearestPause(t *testing.T) {
	const running, own = 8, 20
	for limit, want := range map[string]string{
		"min=5":          "freeze --only scale-in",
		"min=12":         "pause at 12",
		"max=10":         "freeze --only scale-out",
		"max=5":          "pause at 5",
		"max=30":         "pause at 30",
		"min=2, max=5":   "pause at 5",
		"min=2, max=12":  "pause at 8",
		"min=10, max=12": "pause at 10",
	} {
		verb, how, _ := nearestPause(keda.LimitOf(entry{keda.Limit: limit}), new(int32(running)), own)
		assert.Equal(t, want, verb+" "+how, limit)
	}
}
