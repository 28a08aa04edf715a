package command

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/api"
)

func TestManyWaysToGiveBounds(t *testing.T) {
	for want, texts := range map[string][]string{
		"min=20": {"limit a min 20", "limit a at least 20", "limit a to at least 20 pods", "limit a --min=20", "pause a floor 20"},
		"max=5": {
			"limit a max 5", "limit a at most 5", "limit a max=5", "limit a cap 5", "cap a at 5", "cap a to 5", "limit a to 5",
			"pause a max 5", "limit a up to 5 replicas because between 1 and 2", "LIMIT a MAX 5 2h",
		},
		"min=0, max=5": {"limit a min 0 max 5", "limit a max=5, min=0", "limit a between 0 and 5", "limit a 0-5", "limit a at least 0 and at most 5"},
	} {
		for _, text := range texts {
			args, err := parse(text)
			require.NoError(t, err, text)
			assert.Equal(t, want, api.Bounds{Min: args.Min, Max: args.Max}.String(), text)
			assert.Equal(t, "a", args.Target.Name, text)
			assert.Empty(t, args.More, text)
		}
	}
}

func TestAWordForABoundCanBeAName(t *testing.T) {
	args, err := parse("limit max min 2")
	require.NoError(t, err)
	assert.Equal(t, "max", args.Target.Name)
	assert.Nil(t, args.Max)
}

func TestMistakesInBounds(t *testing.T) {
	for text, want := range map[string]string{
		"limit a":             "Give a bound",
		"limit a max 0":       "pause it `at 0`",
		"limit a min 9 max 3": "The minimum is above the maximum",
		"limit a min 1.5":     "`1.5` is not a replica count",
		"limit a max -1":      "`-1` is not a replica count",
		"pause a at 3 max 5":  "cannot go with `at`",
		"resume a 12":         "write `at 12`",
		"resume a at some":    "`at previous`",
	} {
		_, err := parse(text)
		assert.ErrorContains(t, err, want, text)
	}
}
