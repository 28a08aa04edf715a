package view_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/bot/internal/view"
)

func TestCopiesOfAMessageKeepTheirOwnAdditions(t *testing.T) {
	// With three blocks, a slice that grows by doubling has room for a fourth.
	common := func() view.Message { return view.Note("one").Then(view.Note("two")).Then(view.Note("three")) }
	shared := common()
	east := view.WithUnreached(shared, []string{"east"})
	west := view.WithUnreached(shared, []string{"west"})

	assert.Equal(t, view.WithUnreached(common(), []string{"east"}), east)
	assert.Equal(t, view.WithUnreached(common(), []string{"west"}), west)
	assert.Equal(t, common(), shared)
}
