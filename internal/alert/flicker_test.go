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
		waits = flickering(waits, nil)
		time.Sleep(30 * time.Second)
		waits = flickering(waits, nil)
		assert.Equal(t, began, waits["status"].start())
		assert.Equal(t, time.Now(), waits["spec"].start(), "what a person has mended is mended")
		time.Sleep(31 * time.Second)
		assert.Equal(t, time.Now(), waits["status"].start())
		assert.Empty(t, flickering(waits, nil))
	})
}
