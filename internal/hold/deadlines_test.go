package hold

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
)

// minute is a moment of a test's own day.
func minute(n int) *metav1.Time {
	return new(metav1.NewTime(time.Date(2000, time.January, 1, 0, n, 0, 0, time.UTC)))
}

func TestTasks(t *testing.T) {
	settings := config.Reminders{
		Repeat: config.Duration{Duration: time.Hour}, EscalateAfter: 2, WarnBefore: config.Duration{Duration: 5 * time.Minute},
	}
	resume, remind, warn := task{}, task{purpose: api.PurposeReminder}, task{purpose: api.PurposeWarning}
	plain := api.Terms{Until: minute(60)}
	automatic := api.Terms{Until: minute(60), AutoResume: api.AutoResumeSafe}

	for name, c := range map[string]struct {
		terms  api.Terms
		status api.PauseStatus
		now    int
		want   map[task]int
	}{
		"for ever":                     {want: map[task]int{}},
		"a reminder at the deadline":   {terms: plain, want: map[task]int{remind: 60}},
		"only one after a long outage": {terms: plain, now: 9000, want: map[task]int{remind: 60}},
		"the second counts from the first": {
			terms: plain, status: api.PauseStatus{Reminders: 1, RemindedAt: minute(100)}, want: map[task]int{remind: 160},
		},
		"the gap doubles": {
			terms: plain, status: api.PauseStatus{Reminders: 2, RemindedAt: minute(120)}, want: map[task]int{remind: 240},
		},
		"the third goes to the routes too, but not twice to the owner's channel": {
			terms: plain, status: api.PauseStatus{Reminders: 3, RemindedAt: minute(240)},
			want: map[task]int{remind: 480, {api.PurposeEscalation, "alerts"}: 240},
		},
		"a route is told once": {
			terms: plain, status: api.PauseStatus{Reminders: 3, RemindedAt: minute(240), EscalatedTo: []string{"alerts"}},
			want: map[task]int{remind: 480},
		},
		"a warning before an automatic resume": {terms: automatic, want: map[task]int{warn: 55, resume: 60}},
		"only one":                             {terms: automatic, status: api.PauseStatus{Warned: true}, want: map[task]int{resume: 60}},
		"none once it is too late":             {terms: automatic, now: 60, want: map[task]int{resume: 60}},
		"halfway through a short extension": {
			terms: automatic, status: api.PauseStatus{ExtendedAt: minute(56)}, want: map[task]int{warn: 58, resume: 60},
		},
		"a blocked resume reminds, and is tried again": {
			terms: automatic, status: api.PauseStatus{Obstacle: &api.Obstacle{RetryAt: minute(61)}}, want: map[task]int{remind: 60, resume: 61},
		},
		"a resume that a person must decide only reminds": {
			terms: automatic, status: api.PauseStatus{Obstacle: &api.Obstacle{}}, want: map[task]int{remind: 60},
		},
	} {
		record := &api.Pause{Spec: api.PauseSpec{Terms: c.terms, Since: *minute(0)}, Status: c.status}
		record.Spec.Owner = api.Person{User: "U1", Channel: "ops"}
		got := map[task]int{}
		for task, at := range tasks(record, settings, []string{"ops", "alerts"}, minute(c.now).Time) {
			got[task] = int(at.Sub(minute(0).Time).Minutes())
		}
		assert.Equal(t, c.want, got, name)
	}
}
