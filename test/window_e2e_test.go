//go:build e2e

package test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOverlappingWindows(t *testing.T) {
	w := running(t)
	w.storeWindow("w-long", "checkout", 3, time.Now(), time.Hour)
	w.posted("holding at 3")
	handOver := time.Now().Add(10 * time.Second).Truncate(time.Second)
	w.storeWindow("w-short", "checkout", 5, handOver.Add(-10*time.Second), 10*time.Second)
	w.storeWindow("w-next", "checkout", 6, handOver, 6*time.Second)
	w.posted("holding at 5")
	w.posted("holding at 6")
	w.posted("The window `w-short` is over")
	w.posted("holding at 3", "leaves in place the pause at 3 by the window `w-long`")
	assert.InDelta(t, 60, time.Until(w.pauses()[0].Spec.Until.Time).Minutes(), 2)
}

func TestAWindowEndsEvenWithoutItsRights(t *testing.T) {
	w := running(t)
	w.change("schedule add checkout at 3 from now for 12s", "It starts now")
	assert.Empty(t, w.posted("holding at 3", "By the window").Notified)
	require.NoError(t, w.box.Client.RbacV1().RoleBindings(w.ns).Delete(t.Context(),
		"kedabot-operator-"+strings.ToLower(w.ops), metav1.DeleteOptions{}))
	w.posted("is resumed", "is over")
	w.eventually("the one-off to go", func() bool { return len(w.schedules()) == 0 })

	w.storeWindow("w-later", "checkout", 0, time.Now(), time.Hour)
	w.posted("did not start", "may no longer do this")
	assert.Empty(t, w.holds("checkout"))
}
