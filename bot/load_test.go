package bot

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

func TestAnOwnerHearsOnceOfALoadThatHasDoubled(t *testing.T) {
	for command, noun := range map[string]string{"limit cart max 5": "limit", "freeze cart --only scale-out": "pause"} {
		t.Run(noun, func(t *testing.T) {
			play(t, "allowLimits: true", one(), func(r *rig) {
				r.send(oncall, command+" for 30m")
				r.cluster.Measure("cart", 90)
				time.Sleep(10 * time.Minute)
				r.neverSaw("outgrown")

				r.cluster.Measure("cart", 120)
				time.Sleep(25 * time.Minute)
				require.Len(r, r.showing("outgrown"), 1)
				assert.Equal(r, []string{oncall}, r.saw("outgrown your "+noun, "The load calls for 12; it is held at 5.").Notified)
				r.saw("time is up", "The load calls for 12; it is held at 5.")
				assert.Zero(r, r.cluster.LoadReads(), "the HPA's status tells it")
			})
		})
	}
}

func TestAHoldThatLetsItGrowIsNeverOutgrown(t *testing.T) {
	for _, command := range []string{"limit cart min 5", "limit cart max 15", "freeze cart --only scale-in"} {
		t.Run(command, func(t *testing.T) {
			play(t, "allowLimits: true", one(), func(r *rig) {
				r.send(oncall, command+" for 5m")
				r.cluster.Measure("cart", 120)
				time.Sleep(10 * time.Minute)
				r.saw("time is up")
				r.neverSaw("the load")
			})
		})
	}
}

func TestAFallbackIsNotTakenForTheLoad(t *testing.T) {
	play(t, "allowLimits: true", one(), func(r *rig) {
		r.send(oncall, "limit cart max 5 for 5m")
		fallback := func(status string) {
			r.cluster.SetRules(fakecluster.Rules{Ignores: one()})
			r.cluster.Patch("scaledobjects", "cart", "keda", `{"status":{"conditions":[{"type":"Fallback","status":"`+status+`"}]}}`)
		}
		fallback("True")
		r.cluster.Measure("cart", 120)
		time.Sleep(10 * time.Minute)
		r.saw("time is up")
		r.neverSaw("the load")

		fallback("False")
		time.Sleep(aWhile)
		r.saw("outgrown")
	})
}

func TestKEDAIsNeverAskedAboutAFullyPausedObject(t *testing.T) {
	for _, command := range []string{"pause cart at 0", "pause cart at 4", "freeze cart"} {
		t.Run(command, func(t *testing.T) {
			play(t, "", one(), func(r *rig) {
				r.send(oncall, command+" for 5m")
				time.Sleep(10 * time.Minute)
				r.click(lead, r.saw("time is up"), "Why?")
				r.saw("by a pause", "KEDA measures nothing during such a pause", "--only scale-in, or a limit, keeps it measured")
				r.send(oncall, "status cart")
				r.send(oncall, "resume cart --dry-run")
				assert.Zero(r, r.cluster.LoadReads())

				r.send(oncall, "resume cart") // once its HPA is back, that asks whether the source works
				r.assertHolds("cart", "free")
				assert.Equal(r, 1, r.cluster.LoadReads())
			})
		})
	}
}

func TestReadingTheLoadCanBeTurnedOff(t *testing.T) {
	play(t, "readLoad: false", one(), func(r *rig) {
		r.cluster.Measure("cart", 50)
		r.send(oncall, "why cart")
		r.saw("`kafka` is about 50")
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
