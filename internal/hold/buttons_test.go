package hold

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
)

func names(records []*api.Pause) (joined string) {
	for _, record := range records {
		joined += record.Spec.Object.Name
	}
	return joined
}

// The batch paused a, b and c. Since then, b has been extended.
func TestShownBy(t *testing.T) {
	first, extended := api.Terms{Until: minute(1)}, api.Terms{Until: minute(120)}
	made := &api.Operation{Status: api.OperationStatus{Messages: []api.Message{
		{Purpose: api.PurposeChange, Channel: "ops", TS: "change"},
		{Purpose: api.PurposeReminder, Channel: "ops", TS: "reminder", Shows: first.Key()},
		{Purpose: api.PurposeDrift, Channel: "ops", TS: "drift"},
	}}}
	var records []*api.Pause
	for _, name := range []string{"a", "b", "c"} {
		object := api.ObjectRef{Name: name}
		records = append(records, &api.Pause{Spec: api.PauseSpec{Object: object, Terms: first}})
		made.Spec.Targets = append(made.Spec.Targets, api.Target{Object: object, Hold: &api.Hold{}})
		made.Status.Results = append(made.Status.Results, api.Result{State: api.StateConfirmed})
	}
	records[1].Spec.Terms = extended
	made.Status.Results[2].Drift = &api.Drift{}

	for name, c := range map[string]struct {
		click         Click
		made          *api.Operation
		same, changed string
	}{
		"the batch's own message":         {Click{TS: "change"}, made, "abc", ""},
		"one member":                      {Click{Shown: intent.Shown{Members: []int{2}}}, made, "c", ""},
		"members, of which one changed":   {Click{Shown: intent.Shown{Members: []int{0, 1}, Terms: first.Key()}}, made, "a", "b"},
		"only the one that changed":       {Click{Shown: intent.Shown{Members: []int{1}, Terms: first.Key()}}, made, "", "b"},
		"a v1 button on a reminder":       {Click{TS: "reminder"}, made, "ac", ""},
		"a v1 button on word of drift":    {Click{TS: "drift"}, made, "c", ""},
		"a v1 button on an unknown post":  {Click{TS: "forgotten"}, made, "", "abc"},
		"no record, but terms":            {Click{Shown: intent.Shown{Terms: extended.Key()}}, nil, "b", ""},
		"no record to tell members apart": {Click{Shown: intent.Shown{Members: []int{0}}}, nil, "", ""},
	} {
		same, changed := shownBy(c.click, "ops", c.made, records)
		assert.Equal(t, c.same, names(same), name)
		assert.Equal(t, c.changed, names(changed), name)
	}
}
