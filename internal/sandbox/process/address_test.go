package process

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnAddressIsGivenOnceAndNeverByTheKernel(t *testing.T) {
	var ports []int
	for range 200 {
		addresses, err := FreeAddresses(t.Context(), 3)
		require.NoError(t, err)
		for _, address := range addresses {
			port, err := strconv.Atoi(Port(address))
			require.NoError(t, err)
			ports = append(ports, port)
		}
	}
	slices.Sort(ports)
	assert.Less(t, slices.Max(ports), 32768, "where Linux's ephemeral ports begin")
	assert.Len(t, slices.Compact(ports), 600)
}
