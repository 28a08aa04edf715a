package view_test

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/bot/internal/view"
)

var typeOrStyle = regexp.MustCompile(`"(?:type|style)":"\w+"`)

func TestTheSamplesUseEveryBlockThatAViewDoes(t *testing.T) {
	var sampled []string
	for _, sample := range view.Samples() {
		_, encoded, err := sample.Encode()
		require.NoError(t, err, sample.Name)
		sampled = append(sampled, typeOrStyle.FindAllString(string(encoded), -1)...)
	}
	for _, message := range (hostile{rand.New(rand.NewPCG(1, 0))}).messages() {
		encoded, err := json.Marshal(message.Blocks)
		require.NoError(t, err)
		assert.Subset(t, sampled, typeOrStyle.FindAllString(string(encoded), -1))
	}
}
