package journal

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/internal/api"
)

func TestASilenceThatPartlyFailedHasARowForEachPart(t *testing.T) {
	silence := func(name string) api.SilenceSpec {
		return api.SilenceSpec{Scope: api.Scope{Namespace: "shop", Name: name}}
	}
	op := &api.Operation{Status: api.Begun(api.PhaseDone)}
	op.Spec.Edit = &api.Edit{Silences: []api.SilenceSpec{silence("a"), silence("b"), silence("c")}}
	op.Status.Edits = []api.EditState{api.EditMade, api.EditFailed, api.EditMade}
	rows := func(entries []Entry) (rows []string) {
		for _, entry := range entries {
			rows = append(rows, fmt.Sprint(entry.Object.Name, " ", entry.Outcome, " +", entry.More))
		}
		return rows
	}
	entries := Entries([]*api.Operation{op}, func(api.ObjectRef) bool { return true })
	assert.Equal(t, []string{"a made +0", "b failed +0", "c made +0"}, rows(entries))
	assert.Equal(t, []string{"a made +1", "b failed +0"}, rows(Condensed(entries)))
}
