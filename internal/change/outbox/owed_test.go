package outbox

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
)

var (
	author    = api.Person{User: "author", Channel: "ops"}
	neighbour = api.Person{User: "neighbour", Channel: "ops"}
	stranger  = api.Person{User: "stranger", Channel: "elsewhere"}

	announced = api.Message{Purpose: api.PurposeChange, To: author.User, Channel: author.Channel}

	pending  = api.Result{State: api.StatePending}
	failed   = api.Result{State: api.StateFailed, Failure: &api.Failure{}}
	holding  = api.Result{State: api.StateConfirmed}
	stalled  = api.Result{State: api.StateStalled}
	draining = api.Result{State: api.StateConfirmed, Drain: &api.Drain{Pods: 1, Awaited: true}}
	drained  = api.Result{State: api.StateConfirmed, Drain: &api.Drain{Done: true, Awaited: true}}
	drifted  = api.Result{State: api.StateConfirmed, Drift: &api.Drift{}}
	lost     = api.Result{State: api.StateConfirmed, Ending: &api.Ending{Cause: api.CauseOutside}}
)

// started is the author's request, with a copy of target for each result.
func started(request intent.Intent, target api.Target, results ...api.Result) *api.Operation {
	request.By, request.Batch = author, len(results) > 1
	for range results {
		request.Targets = append(request.Targets, target)
	}
	op := &api.Operation{Spec: request.Spec(), Status: api.Begun(api.PhaseRunning)}
	op.Status.Results = results
	return op.DeepCopy()
}

func frozen() api.Target { return api.Target{Hold: &api.Hold{Mode: api.ModeCurrent}} }

func pause(results ...api.Result) *api.Operation {
	return started(intent.Intent{Kind: intent.Pause}, frozen(), results...)
}

func resume(target api.Target, result api.Result) *api.Operation {
	return started(intent.Intent{Kind: intent.Resume}, target, result)
}

func window(result api.Result) *api.Operation {
	return started(intent.Intent{Kind: intent.OpenWindow, Terms: api.Terms{Window: "w-1"}}, frozen(), result)
}

func pauseBy(owner api.Person) *api.FoundPause {
	return &api.FoundPause{Terms: api.Terms{Owner: owner}}
}

func takeOver(from api.Person, states ...api.EditState) *api.Operation {
	request := intent.Intent{Kind: intent.TakeOver, By: author, Edit: &api.Edit{}}
	for range states {
		request.Targets = append(request.Targets, intent.Amending(api.ObjectRef{}, *pauseBy(from), api.Terms{Owner: author}))
	}
	return &api.Operation{Spec: request.Spec(), Status: api.OperationStatus{Edits: states}}
}

func after(op *api.Operation, messages ...api.Message) *api.Operation {
	op.Status.Messages = messages
	return op
}

func TestOwed(t *testing.T) {
	takenOver := drifted
	takenOver.Terms = &api.Terms{Owner: stranger}
	told := api.Result{State: api.StateConfirmed, Drift: &api.Drift{Told: true}}
	lifted := api.Result{State: api.StateConfirmed, Ending: &api.Ending{Cause: api.CauseResumed, By: &neighbour}}
	endsTwo := api.Target{Ends: pauseBy(author), AlsoEnds: []api.FoundPause{*pauseBy(stranger)}}

	for name, c := range map[string]struct {
		op   *api.Operation
		want []string
	}{
		"nothing is said of a write that may be on its way": {pause(pending), nil},
		"a change is announced":                             {pause(holding), []string{"change author [0]"}},
		"only once":                                         {after(pause(holding), announced), nil},
		"before anything else":                              {pause(drifted), []string{"change author [0]"}},
		"a batch in one message":                            {pause(holding, failed, pending), []string{"change author [0 1]"}},
		"a failure":                                         {pause(failed), []string{"failure author [0]"}},
		"a window reports its own failure":                  {window(failed), nil},
		"stalled members together": {
			after(pause(stalled, holding, stalled), announced), []string{"stalled author [0 2]"},
		},
		"the all-clear waits for the last member": {after(pause(drained, draining), announced), nil},
		"and then comes":       {after(pause(drained, drained), announced), []string{"drained author [0 1]"}},
		"but not for a window": {after(window(drained), announced), nil},
		"drift goes to each present owner": {
			after(pause(drifted, takenOver, told), announced), []string{"drift author [0]", "drift stranger [1]"},
		},
		"a pause that was lifted outside": {after(pause(lost), announced), []string{"lost author [0]"}},
		"a pause that a person resumed":   {after(pause(lifted), announced), nil},
		"a resume that was overtaken":     {after(resume(api.Target{}, lost), announced), nil},
		"an owner in the same channel":    {after(resume(api.Target{Ends: pauseBy(neighbour)}, holding), announced), nil},
		"an owner in another channel": {
			after(resume(api.Target{Ends: pauseBy(stranger)}, holding), announced), []string{"overruled stranger [0]"},
		},
		"the owner of a second hold":      {after(resume(endsTwo, holding), announced), []string{"overruled stranger [0]"}},
		"an edit waits for all its parts": {takeOver(neighbour, api.EditMade, api.EditPending), nil},
		"an edit that was made":           {takeOver(neighbour, api.EditMade), []string{"change author []"}},
		"an edit that was made in part": {
			takeOver(neighbour, api.EditMade, api.EditFailed), []string{"failure author []", "change author []"},
		},
		"an edit whose outcome is unknown": {takeOver(neighbour, api.EditUnknown), []string{"failure author []"}},
		"a take-over from another channel": {after(takeOver(stranger, api.EditMade), announced), []string{"overruled stranger []"}},
		"a kind from a later release":      {started(intent.Intent{Kind: "Later"}, frozen(), holding), nil},
	} {
		var got []string
		for _, notice := range owed(c.op) {
			got = append(got, fmt.Sprintf("%s %s %v", notice.Purpose, notice.To.User, notice.Targets))
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestAMessageIsAnsweredOnceNoMemberNeedsIt(t *testing.T) {
	reminder := api.Message{Purpose: api.PurposeReminder, Shows: api.Terms{Owner: author}.Key()}
	drift := api.Message{Purpose: api.PurposeDrift}
	extended := holding
	extended.Terms = &api.Terms{Owner: author, Until: new(metav1.NewTime(time.Unix(1, 0)))}

	for name, c := range map[string]struct {
		op      *api.Operation
		message api.Message
		want    bool
	}{
		"a reminder of a pause that goes on": {pause(holding), reminder, false},
		"of one that is disturbed":           {pause(drifted), reminder, false},
		"of one that has ended":              {pause(lost), reminder, true},
		"of one that was extended":           {pause(extended), reminder, true},
		"of a batch with one member left":    {pause(extended, lost, holding), reminder, false},
		"drift that lasts":                   {pause(holding, drifted), drift, false},
		"drift that is over":                 {pause(holding, lost), drift, true},
	} {
		assert.Equal(t, c.want, shouldShow(c.op, c.message) == answered, name)
	}
}

func TestOnlyWhatAMessageShowsCallsForAnEdit(t *testing.T) {
	op := pause(drifted)
	shown := Digest(op)
	op.Status.Results[0].Drift.Told = true
	op.Status.Results[0].ChangedAt = new(metav1.Now())
	assert.Equal(t, shown, Digest(op))
	op.Status.Results[0].Replicas = new(int32(9))
	assert.NotEqual(t, shown, Digest(op))
}
