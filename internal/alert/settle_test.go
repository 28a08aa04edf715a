package alert

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
)

func TestJudge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const settle = 30 * time.Second
		in := func(state api.AlertState, ago time.Duration) *api.Alert {
			return &api.Alert{Status: api.AlertStatus{State: state, Since: metav1.NewTime(time.Now().Add(-ago))}}
		}
		for name, c := range map[string]struct {
			alert    *api.Alert
			seen     observation
			differed time.Duration
			want     outcome
		}{
			"new":                    {nil, observation{found: true}, time.Second, outcome{differs: true, wait: 29 * time.Second}},
			"settled":                {nil, observation{found: true}, settle, outcome{state: api.AlertOpen, wait: time.Hour}},
			"ignored from the start": {nil, observation{found: true, ignored: true}, settle, outcome{}},
			"just gone":              {in(api.AlertOpen, 0), observation{}, 0, outcome{differs: true, wait: settle}},
			"gone for good":          {in(api.AlertOpen, 0), observation{}, settle, outcome{state: api.AlertResolved, wait: time.Hour}},
			"stale during a pause":   {in(api.AlertOpen, 0), observation{undecided: true}, time.Hour, outcome{}},
			"back": {
				in(api.AlertResolved, time.Minute), observation{found: true}, settle, outcome{state: api.AlertOpen, wait: time.Hour},
			},
			"kept to reopen":     {in(api.AlertResolved, 59*time.Minute), observation{}, 0, outcome{wait: time.Minute}},
			"closed for an hour": {in(api.AlertResolved, time.Hour), observation{}, 0, outcome{prune: true}},
		} {
			assert.Equal(t, c.want, judge(c.alert, c.seen, c.differed, settle), name)
		}
	})
}

func TestStatusRulesSettleForMinutes(t *testing.T) {
	settings := config.Alerts{
		Settle: config.Delay{Duration: time.Second}, Rules: map[config.RuleName]config.Rule{"at-max": {Settle: &config.Delay{}}},
	}
	assert.Equal(t, time.Second, settleFor(settings, "hpa-conflict"))
	assert.Equal(t, 2*time.Minute, settleFor(settings, "not-ready"))
	assert.Zero(t, settleFor(settings, "at-max"))
}

func TestADigestIsLateByAnHourAtMost(t *testing.T) {
	file, err := config.Parse("", []byte("alerts: {digest: {schedule: '0 9 * * *', timeZone: Asia/Tokyo}}"), nil)
	require.NoError(t, err)
	nine := time.Date(2030, time.May, 1, 0, 0, 0, 0, time.UTC)
	assert.True(t, nine.Equal(lastDue(file.Alerts.Digest, nine.Add(59*time.Minute))))
	assert.Zero(t, lastDue(file.Alerts.Digest, nine.Add(61*time.Minute)))
	assert.Zero(t, lastDue(file.Alerts.Digest, nine.Add(-time.Second)))
}
