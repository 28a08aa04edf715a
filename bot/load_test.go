package bot

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

func TestAnOwnerHearsOnceOfALoadThatHasDoubled(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.cluster.SetLoad(70)
		r.send(oncall, "pause cart at 4 for 30m")
		time.Sleep(10 * time.Minute)
		r.neverSaw("outgrown")
		assert.LessOrEqual(r, r.cluster.LoadReads(), 11, "once a minute")

		r.cluster.SetLoad(120)
		time.Sleep(25 * time.Minute)
		require.Len(r, r.showing("outgrown"), 1)
		assert.Equal(r, []string{oncall}, r.saw("outgrown", "The load calls for 12; it is held at 4.").Notified)
		r.click(lead, r.saw("time is up", "The load calls for 12; it is held at 4."), "Why?")
		r.saw("Held at 4 by a pause, while the load calls for 12")
		r.send(oncall, "resume cart --dry-run")
		r.saw("Dry run", "The load calls for 12; it is held at 4.")
	})
}

func TestTheLoadOfAHoldAtZeroIsReadOnlyOnRequest(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.send(oncall, "pause cart at 0 for 5m")
		time.Sleep(10 * time.Minute)
		r.saw("time is up")
		assert.Zero(r, r.cluster.LoadReads())
		r.send(oncall, "why cart")
		r.send(lead, "why cart")
		assert.Equal(r, 1, r.cluster.LoadReads())
	})
}

func TestReadingTheLoadCanBeTurnedOff(t *testing.T) {
	play(t, "readLoad: false", one(), func(r *rig) {
		r.send(oncall, "freeze cart for 5m")
		time.Sleep(10 * time.Minute)
		r.send(oncall, "why cart")
		r.saw("Held at 5 by a pause", "readLoad is off")
		r.send(oncall, "resume cart")
		assert.Zero(r, r.cluster.LoadReads())
	})
}

func TestAChartThatIsRefusedComesAsText(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		time.Sleep(40 * time.Minute)
		r.scale("cart", 14)
		time.Sleep(30 * time.Minute)
		r.send(oncall, "why cart")
		var chart *fakeslack.Chart
		for _, block := range r.saw("5 → 14").Blocks {
			if block.Chart != nil {
				chart = block.Chart
			}
		}
		require.NotNil(r, chart)
		assert.Len(r, chart.Series[0].Data, 20)

		r.slack.Edit(func(workspace *fakeslack.Workspace) { workspace.NoCharts = true })
		r.send(oncall, "why cart")
		r.saw("Replicas in the last 1h: `▃▃▃▃▃▃▃▃▃███████████`, from 5 to 14")
	})
}

func TestAResumeFromAboveTheMaximumAsksFirst(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.agree(oncall, "pause cart at 30")
		r.send(oncall, "resume cart")
		r.saw("Please confirm the resume", "drop from 30 to its maxReplicaCount of 20")
		r.assertHolds("cart", "at 30")
	})
}
