package alert

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAFindingThatFlickersKeepsItsWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		waits := map[string]wait{"status": {since: began, grace: time.Minute}, "spec": {since: began}}
		time.Sleep(time.Minute)
		waits, _ = flickering(waits, nil)
		time.Sleep(30 * time.Second)
		waits, _ = flickering(waits, nil)
		assert.Equal(t, began, waits["status"].start())
		assert.Equal(t, time.Now(), waits["spec"].start(), "what a person has mended is mended")
		time.Sleep(31 * time.Second)
		assert.Equal(t, time.Now(), waits["status"].start())
	})
}

func TestTheWaitOfAFindingThatStaysAwayIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		waits, again := flickering(map[string]wait{"status": {since: time.Now(), grace: time.Minute}}, nil)
		assert.Len(t, waits, 1)
		time.Sleep(again)
		waits, again = flickering(waits, nil)
		assert.Empty(t, waits)
		assert.Zero(t, again)
	})
}
