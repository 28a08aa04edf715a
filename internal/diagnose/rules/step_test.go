package rules

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestARunHidesNoStepWithACauseOfItsOwn(t *testing.T) {
	now := time.Now()
	step := func(from, to int32, cause StepCause) Step {
		return Step{At: now, Until: now, From: from, To: to, Cause: cause}
	}
	assert.Len(t, Runs([]Step{step(6, 5, MetricFell), step(5, 2, MetricFell)}), 1)
	assert.Len(t, Runs([]Step{step(6, 5, MetricFell), step(5, 0, WentIdle)}), 2)
	assert.Len(t, Runs([]Step{step(2, 3, MetricRose), step(3, 6, ByFallback)}), 2)
}
