package intent_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/keda"
)

func cart() api.ObjectRef {
	return api.ObjectRef{Cluster: api.LocalCluster, Kind: keda.ScaledObject, Namespace: "shop", Name: "cart"}
}

// samples has one request of each kind that writes annotations.
func samples() []intent.Intent {
	frozen, owned := &api.Hold{Mode: api.ModeCurrent}, &api.Terms{Owner: api.Person{User: "U2"}, Notify: []string{"U3"}}
	holding, resuming := []api.Target{{Object: cart(), Hold: frozen}}, []api.Target{{Object: cart()}}
	restoring := []api.Target{{Object: cart(), Hold: frozen, Terms: owned}}
	terms := api.Terms{Reason: "why", For: &metav1.Duration{Duration: time.Hour}, Notify: []string{"U3"}, AutoResume: api.AutoResumeSafe}
	return []intent.Intent{
		{Kind: intent.Pause, Terms: terms, Targets: holding, Batch: true, Skipped: []api.Skip{{Why: api.SkipRefused}}, Unreached: []string{"eu"}},
		{Kind: intent.Resume, Targets: resuming},
		{Kind: intent.Adopt, Terms: terms, Targets: holding},
		{Kind: intent.Lift, Of: []string{"op-1"}, Targets: resuming, Batch: true},
		{Kind: intent.HoldAgain, Of: []string{"op-1"}, Targets: restoring},
		{Kind: intent.ChangeHold, Of: []string{"op-1"}, Terms: terms, Targets: holding},
		{Kind: intent.Undo, Of: []string{"op-1", "op-2"}, Targets: restoring, Batch: true},
		{Kind: intent.UndoResume, Targets: restoring, Batch: true},
		{Kind: intent.Expire, Of: []string{"op-1"}, Terms: api.Terms{Window: "w-1"}, Targets: restoring},
		{Kind: intent.OpenWindow, Terms: api.Terms{Window: "w-1"}, Targets: holding},
	}
}

func stored(t *testing.T, spec api.OperationSpec) intent.Intent {
	t.Helper()
	data, err := json.Marshal(&api.Operation{Spec: spec})
	require.NoError(t, err)
	var op api.Operation
	require.NoError(t, json.Unmarshal(data, &op))
	return intent.Of(&op)
}

func TestEveryKindSurvivesStorage(t *testing.T) {
	for _, request := range samples() {
		request.By = api.Person{User: "U1", Channel: "C1"}
		spec := request.Spec()
		assert.Equal(t, request, stored(t, spec))
		spec.Intent = ""
		assert.Equal(t, request, stored(t, spec), "the flags alone say the same")
	}
	for _, kind := range []intent.Kind{
		intent.Silence, intent.Unsilence, intent.AddWindow, intent.SkipWindow, intent.RemoveWindow, intent.SetTolerance, intent.RemoveHPA,
	} {
		request := intent.Intent{Kind: kind, Edit: &api.Edit{Scope: cart().Scope(), Summary: "did it"}}
		assert.Equal(t, request, stored(t, request.Spec()))
	}
}

func TestTheTargetsOfAnEditAreStoredInsideIt(t *testing.T) {
	found := api.FoundPause{Hold: api.Hold{Mode: api.ModeCurrent}, Operation: "op-1", Terms: api.Terms{Owner: api.Person{User: "U1"}}}
	for _, kind := range []intent.Kind{intent.Extend, intent.TakeOver} {
		request := intent.Intent{Kind: kind, Edit: &api.Edit{}, Targets: []api.Target{intent.Amending(cart(), found, api.Terms{Reason: "new"})}}
		spec := request.Spec()
		assert.Empty(t, spec.Targets)
		assert.Equal(t, []api.ObjectRef{cart()}, spec.Edit.Objects)
		assert.Equal(t, request.Targets, stored(t, spec).Targets)
		assert.Equal(t, spec, stored(t, spec).Spec())
	}
}

func TestARecordThatIsNoKnownRequest(t *testing.T) {
	assert.False(t, stored(t, api.OperationSpec{Action: api.ActionPost}).Kind.Known())
	assert.False(t, stored(t, api.OperationSpec{Action: api.ActionPause, Intent: "FromTheFuture"}).Kind.Known())
}

func TestWhatRulesARequestOut(t *testing.T) {
	frozen, owner := api.Hold{Mode: api.ModeCurrent}, api.Terms{Owner: api.Person{User: "U1"}}
	found := []*api.FoundPause{
		nil,
		{Hold: frozen, Operation: "op-1", Terms: owner},
		{Hold: frozen, Operation: "op-1", Terms: owner, Outside: true},
		{Hold: frozen, Operation: "op-newer", Terms: owner},
		{Hold: frozen, Outside: true},
	}
	ended, changed := intent.ErrEnded, intent.ErrChanged
	// The columns: not paused; that pause; that pause, changed outside; a newer pause; a pause made outside.
	for kind, want := range map[intent.Kind][]error{
		intent.Pause:      {nil, nil, nil, nil, nil},
		intent.Resume:     {intent.ErrNotPaused, nil, nil, nil, nil},
		intent.Adopt:      {ended, ended, ended, ended, nil},
		intent.Lift:       {ended, nil, nil, ended, ended},
		intent.HoldAgain:  {nil, nil, nil, nil, nil},
		intent.ChangeHold: {ended, nil, nil, ended, ended},
		intent.Undo:       {ended, nil, changed, ended, ended},
		intent.Expire:     {ended, nil, changed, ended, ended},
	} {
		for i, pause := range found {
			var set []api.FoundPause
			if pause != nil {
				set = append(set, *pause)
			}
			_, got := kind.Rules().Ends(intent.Intent{Kind: kind, Of: []string{"op-1"}}, api.Target{Hold: &frozen}, set)
			assert.Equal(t, want[i], got, "%s, column %d", kind, i)
		}
	}
}
