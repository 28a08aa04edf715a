package api_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/internal/api"
)

func TestStage(t *testing.T) {
	ending, drift := &api.Ending{}, &api.Drift{}
	for _, c := range []struct {
		result  api.Result
		resume  bool
		want    api.Stage
		inForce bool
	}{
		{result: api.Result{State: api.StatePending}, want: api.StagePending},
		{result: api.Result{State: api.StatePending, Ending: ending}, want: api.StagePending},
		{result: api.Result{State: api.StateFailed, Failure: &api.Failure{}}, want: api.StageFailed},
		{result: api.Result{State: api.StateFailed, Failure: &api.Failure{Unclear: true}}, want: api.StageUnknown},
		{result: api.Result{State: api.StateRequested}, want: api.StageRequested, inForce: true},
		{result: api.Result{State: api.StateStalled}, want: api.StageStalled, inForce: true},
		{result: api.Result{State: api.StateConfirmed, Drain: &api.Drain{Pods: 1}}, want: api.StageDraining, inForce: true},
		{result: api.Result{State: api.StateConfirmed, Drain: &api.Drain{Done: true}}, want: api.StageHolding, inForce: true},
		{result: api.Result{State: api.StateConfirmed}, want: api.StageHolding, inForce: true},
		{result: api.Result{State: api.StateConfirmed}, resume: true, want: api.StageResumed, inForce: true},
		{result: api.Result{State: api.StateStalled, Drift: drift}, want: api.StageDrifted, inForce: true},
		{result: api.Result{State: api.StateConfirmed, Drift: drift, Ending: ending}, want: api.StageEnded},
	} {
		op := &api.Operation{Spec: api.OperationSpec{Targets: []api.Target{{}}}, Status: api.OperationStatus{Results: []api.Result{c.result}}}
		if !c.resume {
			op.Spec.Targets[0].Hold = &api.Hold{Mode: api.ModeCurrent}
		}
		assert.Equal(t, c.want, op.Stage(0), "%+v", c.result)
		assert.Equal(t, c.inForce, op.Stage(0).InForce(), "%+v", c.result)
	}
}
