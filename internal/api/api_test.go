package api_test

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kedabot/kedabot/internal/api"
)

func roundTrip(t *testing.T, op *api.Operation) (size int) {
	t.Helper()
	data, err := json.Marshal(op)
	require.NoError(t, err)
	var read api.Operation
	require.NoError(t, json.Unmarshal(data, &read))
	require.Empty(t, read.Damage())
	require.True(t, reflect.DeepEqual(op.Spec, read.Spec) && reflect.DeepEqual(op.Status.Results, read.Status.Results),
		"it has changed on the way")
	return len(data)
}

// The worst that the limits allow: every name and every reason is as long as it may be, random, and its own.
func TestTheLargestOperationFits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(length int, from, to rune) string {
		runes := make([]rune, length)
		for i := range runes {
			runes[i] = from + random.Int32N(to-from)
		}
		return string(runes)
	}
	terms := func() *api.Terms {
		return &api.Terms{
			Owner: api.Person{User: "U1", Channel: "C1"}, Reason: text(500, 0x20000, 0x2a000), Notify: slices.Repeat([]string{"U0123456789"}, 10),
		}
	}
	op := &api.Operation{Status: api.Begun(api.PhaseRunning)}
	for range api.MaxTargets {
		ended := terms()
		op.Spec.Targets = append(op.Spec.Targets, api.Target{
			Object: api.ObjectRef{Namespace: text(63, 'a', 'z'), Name: text(253, 'a', 'z'), UID: types.UID(text(36, '0', '9'))},
			Before: map[string]string{api.AnnotationReason: ended.Reason},
			Ends:   &api.FoundPause{Terms: *ended, Written: map[string]string{api.AnnotationReason: ended.Reason}},
		})
		op.Status.Results = append(op.Status.Results, api.Result{State: api.StatePending})
	}
	require.NoError(t, op.Fit())
	for i, target := range op.Spec.Targets {
		op.Status.Results[i].Problems = []string{"Deployment " + target.Object.Name + " is at 7, not 0."}
	}
	assert.Less(t, roundTrip(t, op), 3<<19)

	for i := range op.Spec.Targets {
		op.Spec.Targets[i].Stays = []api.FoundPause{{Terms: *terms()}}
	}
	require.ErrorIs(t, op.Fit(), api.ErrTooLarge, "nothing is cut to make room")
}

func TestASmallOperationStaysReadable(t *testing.T) {
	op := &api.Operation{Spec: api.OperationSpec{Targets: []api.Target{{Object: api.ObjectRef{Name: "cart"}}}}}
	roundTrip(t, op)
	data, err := json.Marshal(op)
	require.NoError(t, err)
	assert.Contains(t, string(data), `"name":"cart"`)
}

func TestADamagedRecordSpoilsNoOther(t *testing.T) {
	for damage, fields := range map[string]string{
		`unknown unit "d"`:    `"spec":{"for":"1d"}`,
		"no replicas":         `"spec":{"targets":[{"hold":{"mode":"replicas"}}]}`,
		"no startedAt":        `"status":{"phase":"Done"}`,
		"one result for each": `"spec":{"targets":[{}]},"status":{"startedAt":"2026-01-01T00:00:00Z"}`,
		"no writtenAt":        `"spec":{"targets":[{}]},"status":{"startedAt":"2026-01-01T00:00:00Z","results":[{"state":"Confirmed"}]}`,
		"read spec.packed: ":  `"spec":{"packed":"AAAA"}`,
	} {
		var list api.OperationList
		require.NoError(t, json.Unmarshal([]byte(`{"items":[{`+fields+`,"metadata":{"name":"odd"}},{"spec":{"reason":"fine"}}]}`), &list))
		odd := list.Items[0].DeepCopy()
		assert.Contains(t, odd.Damage(), damage)
		assert.Equal(t, "odd", odd.Name)
		assert.Zero(t, odd.Spec)
		assert.Empty(t, list.Items[1].Damage())
		assert.Equal(t, "fine", list.Items[1].Spec.Reason)
	}
}
