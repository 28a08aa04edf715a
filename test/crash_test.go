//go:build e2e

package test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func intercepted(t *testing.T) (*world, *proxy) {
	t.Helper()
	w := newWorld(t)
	w.deploy(checkout())
	p := w.intercept()
	w.start()
	return w, p
}

func TestKilledAtEachStepOfAPause(t *testing.T) {
	t.Parallel()
	for after, wire := range map[string]tripwire{
		"the record": {method: http.MethodPost, resource: "operations"},
		"the patch":  {method: http.MethodPatch, resource: "scaledobjects"},
		"the Pause":  {method: http.MethodPost, resource: "pauses"},
		"the result": {method: http.MethodPut, resource: "operations"},
		"the post":   {method: http.MethodPut, resource: "operations", skip: 1, before: true},
		"the mark":   {method: http.MethodPut, resource: "operations", skip: 1},
	} {
		t.Run("after "+after, func(t *testing.T) {
			w, p := intercepted(t)
			request := w.command(oncall, w.ops, "pause checkout at 3 for 5s")
			w.crash(p, wire, func() { w.deliver(request) })
			if after == "the post" {
				w.posted("requested") // the one duplicate that a crash can cause
			}
			w.start()
			w.deliver(request)
			w.posted("holding at 3")
			w.posted("time is up")
			assert.Equal(t, "paused-replicas=3", w.holds("checkout"))
			assert.Len(t, w.operations(), 1)
			assert.Len(t, w.pauses(), 1)
			assert.Len(t, w.events("PausedFromSlack"), 1)
		})
	}
}

func TestKilledAtEachStepOfAReminder(t *testing.T) {
	t.Parallel()
	for after, wire := range map[string]tripwire{
		"the post": {method: http.MethodPut, resource: "pauses", before: true},
		"the mark": {method: http.MethodPut, resource: "pauses"},
	} {
		t.Run("after "+after, func(t *testing.T) {
			w, p := intercepted(t)
			w.change("freeze checkout", "holding at 7")
			w.crash(p, wire, func() { w.dueAt(time.Now()) })
			w.start()
			reminder := w.posted("time is up")
			if after == "the post" {
				w.posted("time is up")
			}
			w.click(oncall, reminder, "Resume")
			w.posted("is resumed")
		})
	}
}

func TestKilledAtEachStepOfAnAutomaticResume(t *testing.T) {
	t.Parallel()
	for after, wire := range map[string]tripwire{
		"the claim":  {method: http.MethodPut, resource: "pauses"},
		"the record": {method: http.MethodPost, resource: "operations"},
		"the patch":  {method: http.MethodPatch, resource: "scaledobjects"},
		"the end":    {method: http.MethodDelete, resource: "pauses"},
	} {
		t.Run("after "+after, func(t *testing.T) {
			w, p := intercepted(t)
			change := w.change("freeze checkout --auto-resume", "holding at 7")
			w.crash(p, wire, func() { w.dueAt(time.Now()) })
			w.start()
			w.posted("is resumed", "Automatically")
			w.becomes(change, "I lifted it automatically")
			assert.Empty(t, w.holds("checkout"))
			assert.Empty(t, w.pauses())
		})
	}
}
