package journal

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/config"
)

func TestPrunable(t *testing.T) {
	now := time.Now()
	record := func(name string, age time.Duration, phase api.Phase, action api.Action, messages ...api.Message) *api.Operation {
		return &api.Operation{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       api.OperationSpec{Action: action, AskedAt: metav1.NewTime(now.Add(-age))},
			Status:     api.OperationStatus{Phase: phase, Messages: messages},
		}
	}
	const day = 24 * time.Hour
	endedLately := record("an old pause that ended lately", 90*day, api.PhaseDone, api.ActionPause)
	endedLately.Status.Results = []api.Result{{Ending: &api.Ending{At: metav1.NewTime(now.Add(-time.Hour))}}}
	ended := []*api.Operation{
		endedLately,
		record("the second change", 5*time.Hour, api.PhaseDone, api.ActionPause),
		record("the third change", 6*time.Hour, api.PhaseDone, api.ActionPause),
		record("owed", 7*time.Hour, api.PhaseDone, api.ActionPause),
		record("the first question", time.Minute, api.PhaseClosed, api.ActionPause),
		record("the second question", 2*time.Minute, api.PhaseClosed, api.ActionPause),
		record("a question that may be delivered again", 10*time.Minute, api.PhaseClosed, api.ActionPause),
		record("the fourth question", time.Hour, api.PhaseClosed, api.ActionPause),
		record("a digest", 2*time.Hour, api.PhaseDone, api.ActionPost),
		record("an old digest", 2*day, api.PhaseDone, api.ActionPost),
		record("an open health message", 90*day, api.PhaseDone, api.ActionPost, api.Message{Purpose: api.PurposeHealth}),
	}
	budget := config.History{MaxAge: config.Duration{Duration: 30 * day}, MaxRecords: 2}
	doomed, next := prunable(ended, budget, func(op *api.Operation) bool { return op.Name == "owed" }, now)
	var names []string
	for _, op := range doomed {
		names = append(names, op.Name)
	}
	assert.ElementsMatch(t, []string{"the third change", "the fourth question", "an old digest"}, names)
	assert.Equal(t, 5*time.Minute, next)
}

func TestWhatRunsUnattendedDoesNotPushOutPeoplesChanges(t *testing.T) {
	now, person := time.Now(), api.Person{User: "U1"}
	record := func(age time.Duration, request intent.Intent) *api.Operation {
		op := &api.Operation{Spec: request.Spec(), Status: api.OperationStatus{Phase: api.PhaseDone}}
		op.Spec.AskedAt = metav1.NewTime(now.Add(-age))
		return op
	}
	for name, routine := range map[string]intent.Intent{
		"a pipeline's pause":            {Kind: intent.Follow, By: api.Person{Name: "ci"}},
		"a pipeline's automatic resume": {Kind: intent.Expire, By: api.Person{Name: "ci"}},
		"a window's start":              {Kind: intent.OpenWindow, By: person},
		"a window's end":                {Kind: intent.Expire, By: person},
	} {
		older := record(2*time.Hour, routine)
		ended := []*api.Operation{record(time.Hour, routine), older, record(3*time.Hour, intent.Intent{Kind: intent.Pause, By: person})}
		budget := config.History{MaxAge: config.Duration{Duration: 24 * time.Hour}, MaxRecords: 1}
		doomed, _ := prunable(ended, budget, func(*api.Operation) bool { return false }, now)
		assert.Equal(t, []*api.Operation{older}, doomed, name)
	}
}
